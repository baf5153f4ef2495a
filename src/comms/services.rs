//! What every chat turn works with.

use std::sync::Arc;

use assent_agent::Agent;
use assent_base::config::LimitsConfig;
use assent_core::{
    delivery::{Outbox, RunningBots},
    files::Files,
    jobs::Queue,
};
use assent_gate::{Gate, pack::Inventory};
use assent_store::{Limiter, Store};
use url::Url;

use super::failures::TurnFailures;
use crate::removal::Removals;

/// The parts of a node that chat uses.
pub struct Services {
    pub store: Store,
    pub queue: Queue,
    pub outbox: Outbox,
    pub running_bots: RunningBots,
    pub files: Files,
    pub gate: Gate,
    pub inventory: Arc<Inventory>,
    pub agent: Arc<Agent>,
    pub removals: Removals,
    pub limits: LimitsConfig,
    pub limiter: Limiter,
    pub failures: TurnFailures,
    /// Where the console is.
    pub base_url: Url,
}
