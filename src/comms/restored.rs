//! The messages that were waiting their turn when a backup was made.

use std::collections::HashSet;

use assent_base::error::Result;
use assent_core::{
    delivery::{Outbox, Outgoing},
    jobs::Queue,
};
use assent_store::Tx;

use super::intake::Received;

const SKIPPED: &str = "I was restored from a backup in which a message of yours was waiting. I \
                       may have acted on it already, so I skipped it. Send it again if you still \
                       need it.";

/// Empties the inbox, and says so once in each conversation.
pub async fn skip_queued_messages(tx: &mut Tx, queue: &Queue) -> Result<()> {
    let outbox = Outbox::new(queue);
    let mut told = HashSet::new();
    for Received { conversation, .. } in queue.take_all(tx, None).await? {
        if told.insert(conversation.thread()) {
            outbox
                .send(tx, &conversation, Outgoing::Receipt(SKIPPED.to_owned()))
                .await?;
        }
    }
    Ok(())
}
