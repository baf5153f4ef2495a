//! The bots that are running on this node.

use std::{collections::HashMap, sync::Arc, time::Duration};

use assent_adapter::{Adapter, Error as AdapterError, ErrorKind, Health, Platform};
use assent_base::metrics;
use assent_store::Store;
use jiff::Timestamp;
use parking_lot::RwLock;
use tokio::sync::watch;

use super::{
    Conversation,
    bots::Bot,
    pacing::{Pacer, Rate},
};
use crate::tenancy::BotId;

/// How many messages may go to one room back to back, so that a reply and its prompt arrive
/// together.
const ROOM_BURST: u32 = 3;

pub struct RunningBot {
    pub bot: Bot,
    pub platform: Arc<dyn Platform>,
    pub adapter: Arc<dyn Adapter>,
    pub started_at: Timestamp,
    /// `0`: no pacing at all.
    pub(super) sends_per_second: u32,
    pub(super) health: watch::Sender<Health>,
}

impl RunningBot {
    /// Lets the outcome of a send tell on the bot's health, and counts it.
    pub(super) fn note<T>(&self, outcome: &Result<T, AdapterError>) {
        match outcome {
            Ok(_) => metrics::SENDS.add([&self.bot.platform]),
            Err(error) => metrics::SEND_FAILURES.add([&self.bot.platform, word_for(error.kind)]),
        }
        self.health.send_if_modified(|health| {
            *health = match (outcome, &*health) {
                (Err(error), _) if error.kind == ErrorKind::BadSettings => {
                    Health::BadCredentials(error.to_string())
                }
                (Err(error), _) if error.kind == ErrorKind::QuotaSpent => {
                    Health::QuotaSpent(error.to_string())
                }
                (Ok(_), Health::QuotaSpent(_)) => Health::Connected,
                _ => return false,
            };
            true
        });
    }
}

fn word_for(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::TryLater(_) => "try_later",
        ErrorKind::ServerError => "server_error",
        ErrorKind::Refused => "refused",
        ErrorKind::QuotaSpent => "quota_spent",
        ErrorKind::BadSettings | ErrorKind::MissingSetting(_) => "bad_credentials",
        ErrorKind::Unknown | ErrorKind::Forged | ErrorKind::NotStored => "unknown",
    }
}

#[derive(Clone)]
pub struct RunningBots {
    running: Arc<RwLock<HashMap<BotId, Arc<RunningBot>>>>,
    pacer: Arc<Pacer>,
}

impl RunningBots {
    pub fn new(store: &Store) -> Self {
        Self {
            running: Arc::default(),
            pacer: Arc::new(Pacer::new(store)),
        }
    }

    pub fn get(&self, bot: BotId) -> Option<Arc<RunningBot>> {
        self.running.read().get(&bot).cloned()
    }

    pub fn named(&self, name: &str) -> Option<Arc<RunningBot>> {
        self.running
            .read()
            .values()
            .find(|running| running.bot.name == name)
            .cloned()
    }

    /// Lists a bot until the guard is dropped.
    pub(super) fn enlist(&self, running: Arc<RunningBot>) -> Enlisted {
        let bot = running.bot.id;
        self.running.write().insert(bot, running);
        Enlisted {
            running_bots: self.clone(),
            bot,
        }
    }

    /// Waits until the platform's pace allows one more message to this conversation. Once `urgent`
    /// completes, the message goes ahead of other conversations' chatter.
    pub(super) async fn pace(
        &self,
        running: &RunningBot,
        to: &Conversation,
        urgent: impl Future<Output = ()>,
    ) {
        let Some(gap) = Duration::from_secs(1).checked_div(running.sends_per_second) else {
            return;
        };
        let capabilities = running.adapter.capabilities();
        let room_gap = if to.direct {
            capabilities.direct_gap
        } else {
            capabilities.group_gap
        };
        let room = Rate {
            key: to.room_key(),
            gap: room_gap,
            burst: ROOM_BURST,
        };
        let bot = Rate {
            key: format!("bot:{}", running.bot.id),
            gap,
            burst: 1,
        };
        self.pacer.wait(&[room, bot], urgent).await;
    }
}

pub(super) struct Enlisted {
    running_bots: RunningBots,
    bot: BotId,
}

impl Drop for Enlisted {
    fn drop(&mut self) {
        self.running_bots.running.write().remove(&self.bot);
    }
}
