//! Takes a routine's webhook.
//!
//! - A request is checked in this order: its secret, the rate, and then its body. One that fails
//!   writes nothing.
//! - An event is on the disk, with the message that posts it, before it is acknowledged.
//!
//! `secret.rs` checks a request. `alerts.rs`, `github.rs` and `json.rs` read a body, with no I/O.
//! `intake.rs` stores what they found, and `storm.rs` counts what is too much to post.

mod alerts;
mod event;
mod github;
mod intake;
mod json;
mod secret;
pub(crate) mod storm;

use std::{sync::Arc, time::Duration};

use assent_adapter::Webhook;
use assent_base::error::Error;
use assent_core::{jobs::Queue, tenancy::orgs};
use assent_gate::REDACTED;
use assent_store::{Limiter, Store};
use event::Payload;
pub use intake::Accepted;
use intake::Intake;
pub(crate) use intake::Resolution;
use secrecy::{ExposeSecret, SecretString};

use crate::{
    manage,
    routine::{Format, RoutineId, Trigger},
    storage,
};

const MAX_REQUESTS_A_MINUTE: u32 = 6000;

/// Why a request was not taken. The words are for its sender's log.
#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error("no routine has this address")]
    NoSuchRoutine,
    #[error("give the routine's secret as a bearer token, or sign the body in X-Hub-Signature-256")]
    WrongSecret,
    #[error("a routine takes {MAX_REQUESTS_A_MINUTE} requests a minute at most")]
    TooMany,
    #[error("this is not what a webhook of the kind {0} sends: {1}")]
    Unreadable(Format, String),
    #[error("the routine's room has been removed")]
    NoRoom,
    #[error("the event could not be stored; send it again")]
    NotStored(#[from] Error),
}

/// Takes the webhooks of every routine. It is cheap to clone.
#[derive(Clone)]
pub struct Webhooks {
    store: Store,
    queue: Queue,
    limiter: Arc<Limiter>,
}

impl Webhooks {
    pub fn new(store: &Store, queue: &Queue) -> Self {
        Self {
            store: store.clone(),
            queue: queue.clone(),
            limiter: Arc::new(Limiter::new(store)),
        }
    }

    /// The path of a routine's webhook, below the gateway's address.
    pub fn path(id: RoutineId) -> String {
        format!("hooks/routines/{id}")
    }

    pub async fn receive(&self, id: &str, request: Webhook<'_>) -> Result<Accepted, Rejection> {
        let mut store = &self.store;
        let id: RoutineId = id.parse().map_err(|_| Rejection::NoSuchRoutine)?;
        let found = storage::secret(store, id).await?;
        let (org, secret) = found.ok_or(Rejection::NoSuchRoutine)?;
        if !secret::is_proved_by(request, &secret) {
            return Err(Rejection::WrongSecret);
        }
        let key = format!("routine:{id}");
        if self.limiter.count(&key, Duration::from_mins(1)).await > MAX_REQUESTS_A_MINUTE {
            return Err(Rejection::TooMany);
        }
        let found = storage::get(&mut store, org, id).await?;
        let routine = found.ok_or(Rejection::NoSuchRoutine)?;
        let Trigger::Webhook(format) = routine.definition.trigger else {
            return Err(Rejection::NoSuchRoutine);
        };
        let language = orgs::get(&mut store, org).await?.language;
        let payload = language
            .scope(|| read(format, &routine.name, request, &secret))
            .map_err(|cause| Rejection::Unreadable(format, cause.to_string()))?;

        let mut tx = store.begin().await?;
        orgs::lock(&mut tx, org).await?;
        // It may have been paused or removed while the body was read.
        let found = storage::get(&mut tx, org, id).await?;
        let routine = found.ok_or(Rejection::NoSuchRoutine)?;
        let Some(to) = routine.conversation(&mut tx).await? else {
            manage::pause_without_room(&mut tx, &self.queue, &routine).await?;
            tx.commit().await?;
            return Err(Rejection::NoRoom);
        };
        let intake = Intake {
            queue: &self.queue,
            routine: &routine,
            to: &to,
            language,
        };
        let accepted = intake.take(&mut tx, payload).await?;
        // A repeat waits for the disk too, since its first copy may not be there yet.
        tx.commit_durably().await?;
        Ok(accepted)
    }
}

fn read(
    format: Format,
    routine: &str,
    request: Webhook<'_>,
    secret: &SecretString,
) -> Result<Payload, Error> {
    // Some senders repeat their settings in the body.
    let body = String::from_utf8_lossy(request.body).replace(secret.expose_secret(), REDACTED);
    let body = body.trim_start_matches('\u{feff}');
    let header = |name: &str| secret::header(request, name);
    match format {
        Format::Alertmanager | Format::Grafana => alerts::read(body).map(Payload::Alerts),
        Format::Github => github::read(body, header("x-github-event"), header("x-github-delivery")),
        Format::Json => json::read(body, routine, header("idempotency-key")),
    }
}
