//! The bots that are running on this node.

use std::{collections::HashMap, sync::Arc, time::Duration};

use assent_adapter::{Adapter, Error as AdapterError, ErrorKind, Health, Platform};
use assent_base::{clock::Clock, metrics};
use assent_store::Store;
use jiff::Timestamp;
use parking_lot::RwLock;
use tokio::sync::{Semaphore, watch};

use super::{
    Conversation,
    bots::Bot,
    pacing::{Pacer, Rate},
};
use crate::tenancy::BotId;

/// How many messages may go to one room back to back, so that a reply and its prompt arrive
/// together.
const ROOM_BURST: u32 = 3;
/// Status messages get one slot in this many, so that there is always one free for the rest.
const STATUS_SHARE: u32 = 3;
/// A log is read into memory to be sent, and many runs may end at once.
const LOG_UPLOADS_AT_ONCE: usize = 4;

/// A stored bot, with the adapter that speaks to its platform.
pub struct RunningBot {
    pub bot: Bot,
    pub platform: Arc<dyn Platform>,
    pub adapter: Arc<dyn Adapter>,
    pub started_at: Timestamp,
    /// The limit for the whole bot. With 0, nothing is paced.
    pub(super) sends_per_second: u32,
    pub(super) health: watch::Sender<Health>,
}

impl RunningBot {
    /// The least time between two messages to this conversation's room.
    pub(super) fn room_gap(&self, to: &Conversation) -> Duration {
        let capabilities = self.adapter.capabilities();
        if to.direct {
            capabilities.direct_gap
        } else {
            capabilities.group_gap
        }
    }

    /// Makes one call to the platform, with a time limit, and records its outcome.
    pub(super) async fn call<T>(
        &self,
        clock: &Clock,
        limit: Duration,
        call: impl Future<Output = Result<T, AdapterError>>,
    ) -> Result<T, AdapterError> {
        let outcome = match clock.timeout(limit, call).await {
            Some(outcome) => outcome,
            None => Err(AdapterError::new(
                ErrorKind::Unknown,
                "the platform did not answer in time",
            )),
        };
        self.record_send(&outcome);
        outcome
    }

    /// Counts a send in the metrics, and updates the bot's health by its outcome.
    fn record_send<T>(&self, outcome: &Result<T, AdapterError>) {
        match outcome {
            Ok(_) => metrics::SENDS.add([&self.bot.platform]),
            Err(error) => {
                metrics::SEND_FAILURES.add([&self.bot.platform, metric_label(error.kind)])
            }
        }
        self.health.send_if_modified(|health| {
            *health = match (outcome, &*health) {
                (Err(error), _) if error.kind == ErrorKind::BadSettings => {
                    Health::BadCredentials(error.to_string())
                }
                (Err(error), _) if error.kind == ErrorKind::QuotaSpent => {
                    Health::QuotaSpent(error.to_string())
                }
                (Ok(_), Health::QuotaSpent(_)) if !self.adapter.is_quota_still_spent() => {
                    Health::Connected
                }
                _ => return false,
            };
            true
        });
    }
}

fn metric_label(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::TryLater(_) => "try_later",
        ErrorKind::ServerError => "server_error",
        ErrorKind::Refused => "refused",
        ErrorKind::QuotaSpent => "quota_spent",
        ErrorKind::BadSettings | ErrorKind::MissingSetting(_) => "bad_credentials",
        ErrorKind::Unknown | ErrorKind::Forged | ErrorKind::NotStored => "unknown",
    }
}

/// The bots that are running on this node. It is cheap to clone, and is empty in a process that
/// runs none.
#[derive(Clone)]
pub struct RunningBots {
    running: Arc<RwLock<HashMap<BotId, Arc<RunningBot>>>>,
    pacer: Arc<Pacer>,
    pub(super) log_uploads: Arc<Semaphore>,
}

impl RunningBots {
    pub fn new(store: &Store) -> Self {
        Self {
            running: Arc::default(),
            pacer: Arc::new(Pacer::new(store)),
            log_uploads: Arc::new(Semaphore::new(LOG_UPLOADS_AT_ONCE)),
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
    pub(super) fn register(&self, running: Arc<RunningBot>) -> Registration {
        let bot = running.bot.id;
        self.running.write().insert(bot, running);
        Registration {
            running_bots: self.clone(),
            bot,
        }
    }

    /// Waits until the platform's pace allows one more message to this conversation. Once `urgent`
    /// completes, the message goes ahead of other conversations' replies.
    pub(super) async fn pace(
        &self,
        running: &RunningBot,
        to: &Conversation,
        urgent: impl Future<Output = ()>,
    ) {
        self.pacer.wait(&rates(running, to), urgent).await;
    }

    /// Like [`pace`](Self::pace), within the share that status messages have.
    pub(super) async fn pace_status(&self, running: &RunningBot, to: &Conversation) {
        let shares = rates(running, to).into_iter().map(|rate| Rate {
            key: format!("status:{}", rate.key),
            gap: rate.gap * STATUS_SHARE,
            burst: 1,
        });
        let all: Vec<_> = shares.chain(rates(running, to)).collect();
        self.pacer.wait(&all, std::future::pending()).await;
    }
}

/// The rates of the room and of the whole bot, or none if the bot is not paced.
fn rates(running: &RunningBot, to: &Conversation) -> Vec<Rate> {
    let Some(gap) = Duration::from_secs(1).checked_div(running.sends_per_second) else {
        return Vec::new();
    };
    let room = Rate {
        key: to.room_key(),
        gap: running.room_gap(to),
        burst: ROOM_BURST,
    };
    let bot = Rate {
        key: format!("bot:{}", running.bot.id),
        gap,
        burst: 1,
    };
    vec![room, bot]
}

/// Keeps a bot among the [`RunningBots`] until it is dropped.
pub(super) struct Registration {
    running_bots: RunningBots,
    bot: BotId,
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.running_bots.running.write().remove(&self.bot);
    }
}
