//! The inbox: an event that is for the bot is stored, once, before its platform is told so. Chatter is never stored.

use std::time::Duration;

use assent_adapter::{Content, Inbound, Message};
use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Comms, commands, connect, stop::Interrupted};
use crate::{
    agent::history,
    delivery::{Conversation, Intake, Outgoing, RunningBot},
    error::Result,
    gate::{Reply, Stopped},
    jobs::Job,
    metrics,
    store::{Reader, Tx},
    tenancy::Account,
};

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

/// A message's YES or NO, if it is its sender's own, and typed. Whether it counts is for the gate to say.
pub fn reply_in(message: &Message) -> Option<Reply> {
    Reply::parse(&message.text).filter(|_| !message.secondhand && message.attachments.is_empty())
}

/// Whether it is in a direct chat, mentions the bot, or replies to it.
pub fn is_said_to_the_bot(event: &Inbound) -> bool {
    let Content::Message(message) = &event.content else { return event.direct };
    event.direct || message.mentioned || message.reply_to.as_ref().is_some_and(|quote| quote.ours)
}

#[async_trait]
impl Intake for Comms {
    async fn receive(&self, from: &RunningBot, event: Inbound) -> Result<()> {
        let arrived_at = self.store.clock().now();
        if !event.direct && !matches!(event.content, Content::Press(_)) {
            self.gate.overhear(from.bot.id, &event.place, event.sender.as_ref().map(|sender| &sender.id)).await?;
        }
        // Whoever the platform will not name can be neither linked nor answered for.
        let Some(sender) = &event.sender else { return Ok(()) };
        let account = Account { bot: from.bot.id, id: sender.id.clone() };
        let conversation = Conversation { account, place: Some(event.place.clone()), direct: event.direct };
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
        if to_stop.is_empty() && !self.is_for_the_bot(from, &conversation, &event, reply.as_ref()).await? {
            return Ok(());
        }

        let mut tx = self.store.begin().await?;
        let first_sight =
            tx.sql("INSERT INTO seen_events (bot_id, event_id, seen_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
        if first_sight.bind(from.bot.id).bind(event.id.as_str()).bind(arrived_at).run().await? == 1 {
            let mut received = Received { conversation, event, arrived_at, interrupted: None, stopped: Vec::new() };
            // Ahead of every limit: each `stop` that does something ends work that was itself counted.
            let has_stopped = match stop {
                Some(stop) => self.stop(&mut tx, &mut received, &to_stop, stop).await?,
                None => false,
            };
            if !has_stopped && !self.admit(&mut tx, from, &received, reply.is_some()).await? {
                drop(tx);
                return self.refuse_for_backlog(from, &received).await;
            }
        }
        // A repeat commits too: the first sight of it may be in the same group, and not yet safe.
        tx.commit_durably().await
    }
}

impl Comms {
    async fn is_for_the_bot(
        &self,
        from: &RunningBot,
        to: &Conversation,
        event: &Inbound,
        reply: Option<&Reply>,
    ) -> Result<bool> {
        let is_addressed = match &event.content {
            Content::Press(press) if press.action.is_none() => {
                return Ok(!self.gate.waiting(to.thread()).await?.is_empty());
            }
            Content::Press(_) => true,
            Content::Chatter => return Ok(false),
            Content::Unreadable(_) if !event.direct => self.is_talking_to(from, to).await?,
            Content::Unreadable(_) => true,
            Content::Message(message) => {
                is_said_to_the_bot(event)
                    || reply.is_some_and(|reply| reply.action.is_some())
                    || commands::is_known(&message.text)
                    || connect::is_command(&message.text)
            }
        };
        if is_addressed {
            return Ok(true);
        }
        if let (Some(reply), Content::Message(message)) = (reply, &event.content)
            && self.may_answer(to, message, reply).await?
        {
            return Ok(true);
        }
        Ok(event.place.topic.is_some() && self.is_talking_to(from, to).await?)
    }

    /// Whether a YES or NO in a group, which is not addressed to the bot, has something of the bot's to answer.
    async fn may_answer(&self, to: &Conversation, message: &Message, reply: &Reply) -> Result<bool> {
        if reply.stop.is_some() && !self.queue.is_empty(&to.inbox_lane()).await? {
            return Ok(true);
        }
        let waiting = self.gate.waiting(to.thread()).await?;
        match (reply.casual, message.reply_to.as_ref().and_then(|quote| quote.id.as_ref())) {
            (true, Some(quoted)) => self.gate.is_prompt(&waiting, quoted).await,
            (true, None) => Ok(false),
            (false, _) => Ok(!waiting.is_empty() || self.prompt_above(to).await?.is_some()),
        }
    }

    async fn is_talking_to(&self, from: &RunningBot, to: &Conversation) -> Result<bool> {
        let since = self.store.clock().ago(from.adapter.capabilities().follow_up_within);
        let last_turn = history::last_turn_at(&self.store, &to.thread()).await?;
        Ok(last_turn.is_some_and(|at| at > since) || !self.queue.is_empty(&to.inbox_lane()).await?)
    }

    /// Returns `false` if the conversation's queue is full.
    async fn admit(&self, tx: &mut Tx, from: &RunningBot, received: &Received, is_answer: bool) -> Result<bool> {
        let (to, limit) = (&received.conversation, self.limits.turns_per_minute);
        let is_brake = matches!(&received.event.content, Content::Message(message) if commands::is_brake(message));
        if limit > 0 {
            // These have a count of their own, so that someone who has hit the limit can still say NO.
            let key = format!("turns:{}:{}:{}", to.account.bot, is_answer || is_brake, to.account.id);
            let count = self.limiter.count(&key, MINUTE).await;
            if count == limit + 1 {
                let words = format!(
                    "That is over {limit} messages in a minute, so I am skipping yours until the minute is up. Please send them again then."
                );
                self.outbox.answer(tx, to, received.event.reply_token.as_ref(), Outgoing::Notice(words)).await?;
            }
            if count > limit {
                metrics::REFUSED.add([&from.bot.platform, "rate"]);
                return Ok(true);
            }
        }
        let route = if is_brake { to.brake_inbox() } else { to.inbox() };
        self.queue.offer(tx, route, received, MAX_QUEUED).await
    }

    /// In a transaction of its own: a turn locks the outbox's lane before the inbox's, and the reverse would deadlock.
    async fn refuse_for_backlog(&self, from: &RunningBot, received: &Received) -> Result<()> {
        let to = &received.conversation;
        metrics::REFUSED.add([&from.bot.platform, "queue"]);
        if self.limiter.count(&format!("backlog:{}", to.thread()), MINUTE).await > 1 {
            return Ok(());
        }
        let words = format!(
            "{MAX_QUEUED} messages of yours are waiting here, so I am skipping new ones until I catch up. Please send them again then."
        );
        let mut tx = self.store.begin().await?;
        self.outbox.answer(&mut tx, to, received.event.reply_token.as_ref(), Outgoing::Notice(words)).await?;
        tx.commit().await
    }
}
