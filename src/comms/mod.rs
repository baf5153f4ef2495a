//! One chat turn: who is this, is it a YES or a NO, is it a command, and otherwise what does the
//! agent say.
//!
//! [`intake`] stores an event before it is acknowledged, and [`turn`] handles it, one at a time for
//! each conversation. All that a turn does commits in one transaction with the end of its job, so a
//! turn that a crash cuts off starts again with nothing done.

mod addressing;
mod answers;
mod attachments;
pub mod commands;
mod connect;
mod converse;
mod crowd;
mod hints;
mod intake;
mod restored;
mod stop;
mod turn;

use std::sync::Arc;

use assent_agent::Agent;
use assent_base::{
    config::{Config, LimitsConfig},
    error::Result,
};
use assent_core::{
    delivery::{Outbox, RunningBots},
    files::Files,
    jobs::{Queue, Runner},
};
use assent_gate::{Gate, Resume};
use assent_media::Media;
use assent_store::{Limiter, Store};
pub use crowd::Crowd;
pub use restored::skip_queued_messages;
use url::Url;

#[derive(Clone)]
pub struct Comms {
    store: Store,
    queue: Queue,
    outbox: Outbox,
    running_bots: RunningBots,
    files: Files,
    media: Media,
    gate: Gate,
    agent: Arc<Agent>,
    limits: LimitsConfig,
    limiter: Arc<Limiter>,
    crowd: Arc<crowd::Crowd>,
    /// Where the console is.
    base_url: Url,
}

impl Comms {
    pub fn new(
        store: &Store,
        queue: &Queue,
        running_bots: &RunningBots,
        media: &Media,
        gate: &Gate,
        agent: Agent,
        config: &Config,
    ) -> Result<Self> {
        let limits = config.limits;
        Ok(Self {
            store: store.clone(),
            queue: queue.clone(),
            outbox: Outbox::new(queue),
            running_bots: running_bots.clone(),
            files: media.files().clone(),
            media: media.clone(),
            gate: gate.clone(),
            agent: Arc::new(agent),
            limits,
            limiter: Arc::new(Limiter::new(store)),
            crowd: Arc::new(crowd::Crowd::new(limits)),
            base_url: config.base_url()?,
        })
    }

    /// For turns outside chat, which count towards the same limits.
    pub fn crowd(&self) -> Arc<Crowd> {
        self.crowd.clone()
    }

    /// Lets this node take turns.
    pub fn register(&self, runner: &mut Runner) {
        runner.register::<intake::Received>(self.clone());
        runner.register::<Resume>(self.clone());
    }
}
