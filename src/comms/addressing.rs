//! Whether an event is for the bot at all. In a group, most are not.

use assent_adapter::{Content, Inbound, Message};
use assent_agent::history;
use assent_base::error::Result;
use assent_core::delivery::{Conversation, RunningBot};
use assent_gate::Reply;

use super::{Comms, commands, connect};

/// A message's YES or NO, if it is its sender's own, and typed. Whether it counts is for the gate
/// to say.
pub fn reply_in(message: &Message) -> Option<Reply> {
    Reply::parse(&message.text).filter(|_| !message.secondhand && message.attachments.is_empty())
}

/// Whether it is in a direct chat, mentions the bot, or replies to it.
pub fn is_said_to_the_bot(event: &Inbound) -> bool {
    let Content::Message(message) = &event.content else {
        return event.direct;
    };
    event.direct || message.mentioned || message.reply_to.as_ref().is_some_and(|quote| quote.ours)
}

impl Comms {
    pub(super) async fn is_for_the_bot(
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

    /// Whether a YES or NO in a group, which is not addressed to the bot, has something of the
    /// bot's to answer.
    async fn may_answer(
        &self,
        to: &Conversation,
        message: &Message,
        reply: &Reply,
    ) -> Result<bool> {
        if reply.stop.is_some() && !self.queue.is_empty(&to.inbox_lane()).await? {
            return Ok(true);
        }
        let waiting = self.gate.waiting(to.thread()).await?;
        match (
            reply.casual,
            message
                .reply_to
                .as_ref()
                .and_then(|quote| quote.id.as_ref()),
        ) {
            (true, Some(quoted)) => self.gate.is_prompt(&waiting, quoted).await,
            (true, None) => Ok(false),
            (false, _) => Ok(!waiting.is_empty() || self.prompt_above(to).await?.is_some()),
        }
    }

    async fn is_talking_to(&self, from: &RunningBot, to: &Conversation) -> Result<bool> {
        let since = self
            .store
            .clock()
            .ago(from.adapter.capabilities().follow_up_within);
        let last_turn = history::last_turn_at(&self.store, &to.thread()).await?;
        Ok(
            last_turn.is_some_and(|at| at > since)
                || !self.queue.is_empty(&to.inbox_lane()).await?,
        )
    }
}
