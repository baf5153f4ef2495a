//! The inbox: an event that is for the bot is stored, once, before its platform is told so. Chatter
//! is never stored.

use std::time::Duration;

use assent_adapter::{Content, Inbound};
use assent_base::{error::Result, metrics};
use assent_core::{
    delivery::{Conversation, Intake, Outgoing, RunningBot},
    jobs::Job,
    tenancy::Account,
};
use assent_gate::{Reply, Stopped};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Comms, addressing::reply_in, commands, stop::Interrupted};

const MINUTE: Duration = Duration::from_mins(1);
/// How many messages may wait their turn in one conversation.
const MAX_QUEUED: u32 = 200;

#[derive(Serialize, Deserialize)]
pub struct Received {
    pub conversation: Conversation,
    pub event: Inbound,
    pub arrived_at: Timestamp,
    /// It is a `stop`, which took this one's place.
    pub interrupted: Option<Interrupted>,
    /// It is a `stop`, which reached these actions.
    #[serde(default)]
    pub stopped: Vec<Stopped>,
}

impl Job for Received {
    const KIND: &'static str = "received";
}

/// Why a message is skipped. Its sender is told once a minute.
enum Refusal {
    Rate { is_first: bool },
    Backlog,
}

#[async_trait]
impl Intake for Comms {
    async fn receive(&self, from: &RunningBot, event: Inbound) -> Result<()> {
        let arrived_at = self.store.clock().now();
        if !event.direct && !matches!(event.content, Content::Press(_)) {
            self.gate
                .note_group_message(
                    from.bot.id,
                    &event.place,
                    event.sender.as_ref().map(|sender| &sender.id),
                )
                .await?;
        }
        // Whoever the platform will not name can be neither linked nor answered for.
        let Some(sender) = &event.sender else {
            return Ok(());
        };
        let account = Account {
            bot: from.bot.id,
            id: sender.id.clone(),
        };
        let conversation = Conversation {
            account,
            place: Some(event.place.clone()),
            direct: event.direct,
        };
        let reply = match &event.content {
            Content::Message(message) => reply_in(message),
            Content::Press(press) => Some(Reply::plain(press.verdict, None)),
            Content::Unreadable(_) | Content::Chatter => None,
        };
        let stop = reply.as_ref().and_then(|reply| reply.stop);
        let to_stop = match stop {
            Some(_) => self.actions_to_stop(&conversation, &event).await?,
            None => Vec::new(),
        };
        if to_stop.is_empty()
            && !self
                .is_for_the_bot(from, &conversation, &event, reply.as_ref())
                .await?
        {
            return Ok(());
        }

        let mut tx = self.store.begin().await?;
        let first_sight = tx.sql(
            "INSERT INTO seen_events (bot_id, event_id, seen_at) VALUES ($1, $2, $3) ON CONFLICT \
             DO NOTHING",
        );
        let is_new = first_sight
            .bind(from.bot.id)
            .bind(event.id.as_str())
            .bind(arrived_at)
            .run()
            .await?
            == 1;
        let mut received = Received {
            conversation,
            event,
            arrived_at,
            interrupted: None,
            stopped: Vec::new(),
        };
        let refusal = match stop {
            _ if !is_new => None,
            // Ahead of every limit: each `stop` that does something ends work that was itself
            // counted.
            Some(stop) if self.stop(&mut tx, &mut received, &to_stop, stop).await? => None,
            _ => self.admit(&mut tx, &received, reply.is_some()).await?,
        };
        // A repeat commits too: the first sight of it may be in the same group, and not yet safe.
        tx.commit_durably().await?;
        match refusal {
            Some(refusal) => self.refuse(from, &received, refusal).await,
            None => Ok(()),
        }
    }
}

impl Comms {
    /// Queues the event, or returns why not.
    async fn admit(
        &self,
        tx: &mut Tx,
        received: &Received,
        is_answer: bool,
    ) -> Result<Option<Refusal>> {
        let to = &received.conversation;
        let limit = self.limits.turns_per_minute;
        let is_brake = matches!(&received.event.content, Content::Message(message) if commands::is_brake(message));
        if limit > 0 {
            // These have a count of their own, so that someone who has hit the limit can still say
            // NO.
            let key = format!(
                "turns:{}:{}:{}",
                to.account.bot,
                is_answer || is_brake,
                to.account.id
            );
            let count = self.limiter.count(&key, MINUTE).await;
            if count > limit {
                return Ok(Some(Refusal::Rate {
                    is_first: count == limit + 1,
                }));
            }
        }
        let route = if is_brake {
            to.freeze_inbox()
        } else {
            to.inbox()
        };
        let is_queued = self.queue.offer(tx, route, received, MAX_QUEUED).await?;
        Ok((!is_queued).then_some(Refusal::Backlog))
    }

    /// In a transaction of its own: a turn locks the outbox's lane before the inbox's, and the
    /// reverse would deadlock.
    async fn refuse(&self, from: &RunningBot, received: &Received, refusal: Refusal) -> Result<()> {
        let to = &received.conversation;
        let (is_first, words) = match refusal {
            Refusal::Rate { is_first } => {
                metrics::REFUSED.add([&from.bot.platform, "rate"]);
                let limit = self.limits.turns_per_minute;
                (
                    is_first,
                    format!(
                        "That is over {limit} messages in a minute, so I am skipping yours until \
                         the minute is up."
                    ),
                )
            }
            Refusal::Backlog => {
                metrics::REFUSED.add([&from.bot.platform, "queue"]);
                let is_first = self
                    .limiter
                    .count(&format!("backlog:{}", to.thread()), MINUTE)
                    .await
                    == 1;
                (
                    is_first,
                    format!(
                        "{MAX_QUEUED} messages of yours are waiting here, so I am skipping new \
                         ones until I catch up."
                    ),
                )
            }
        };
        if !is_first {
            return Ok(());
        }
        let notice = Outgoing::Notice(format!("{words} Please send them again then."));
        let mut tx = self.store.begin().await?;
        self.outbox
            .answer(&mut tx, to, received.event.reply_token.as_ref(), notice)
            .await?;
        tx.commit().await
    }
}
