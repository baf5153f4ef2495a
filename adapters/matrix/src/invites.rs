//! Accepts invites. This runs beside the sync, because joining a room on another homeserver can
//! take minutes.

use std::{collections::HashMap, convert::Infallible, time::Duration};

use matrix_sdk::{Client, ruma::OwnedRoomId};
use tokio::{sync::Notify, time::Instant};

use crate::errors;

/// A join can fail just after its invite, while the two homeservers still disagree.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const MAX_PAUSE: Duration = Duration::from_secs(3600);

struct Retry {
    pause: Duration,
    at: Instant,
}

/// Joins every room that the bot is invited to. It looks again whenever `synced` is notified.
pub async fn accept(client: &Client, synced: &Notify) -> Infallible {
    let mut retries: HashMap<OwnedRoomId, Retry> = HashMap::new();
    loop {
        let invited = client.invited_rooms();
        retries.retain(|id, _| invited.iter().any(|room| room.room_id() == id));
        for room in invited {
            let retry = retries.get(room.room_id());
            if retry.is_some_and(|retry| retry.at > Instant::now()) {
                continue;
            }
            let pause = retry.map_or(FIRST_PAUSE, |retry| MAX_PAUSE.min(retry.pause * 2));
            if let Err(error) = room.join().await {
                let error = errors::sdk(error);
                tracing::warn!(room = %room.room_id(), %error, "could not accept an invite");
            }
            retries.insert(
                room.room_id().to_owned(),
                Retry {
                    pause,
                    at: Instant::now() + pause,
                },
            );
        }
        tokio::select! {
            () = synced.notified() => {}
            () = tokio::time::sleep(FIRST_PAUSE), if !retries.is_empty() => {}
        }
    }
}
