//! Whether an event is for the bot at all. In a group, most are not.

use std::time::Duration;

use assent_adapter::{Content, Inbound, Message};
use assent_agent::history;
use assent_base::error::Result;
use assent_core::delivery::{Conversation, RunningBot};
use assent_gate::ParsedAnswer;
use jiff::Timestamp;

use super::{
    answers, commands::Commands, connect, services::Services, team_commands::names_team_command,
};

/// An edit of an older message is ignored. This must be shorter than the time for which events are
/// remembered as seen, or the message could be answered twice.
const EDITS_COUNT_FOR: Duration = Duration::from_hours(24);

/// Whether it is an edit that cannot be the first version of its message to address the bot. In a
/// direct chat, the original did.
pub fn is_needless_edit(event: &Inbound, now: Timestamp) -> bool {
    let Content::Message(message) = &event.content else {
        return false;
    };
    message.edit.is_some_and(|edit| {
        let is_old = edit.first_sent_at < (now - EDITS_COUNT_FOR).as_second();
        event.direct || !message.mentioned || is_old
    })
}

/// Whether it is in a direct chat, or [addresses the bot](Message::addresses_the_bot).
pub fn is_said_to_the_bot(event: &Inbound) -> bool {
    let Content::Message(message) = &event.content else {
        return event.direct;
    };
    event.direct || message.addresses_the_bot()
}

/// Whether the bot should take a turn for this event. `reply` is the YES or NO that it reads as.
pub async fn is_for_the_bot(
    services: &Services,
    commands: &Commands,
    bot: &RunningBot,
    conversation: &Conversation,
    event: &Inbound,
    reply: Option<&ParsedAnswer>,
) -> Result<bool> {
    let is_addressed = match &event.content {
        Content::Chatter | Content::FromBot(_) => return Ok(false),
        Content::Press(press) if press.action.is_none() => {
            let waiting = services.gate.waiting(conversation.thread()).await?;
            let pressed = press.prompt.as_ref();
            let is_on_card = services.gate.is_on_card(conversation, pressed).await?;
            return Ok(!waiting.is_empty() || is_on_card);
        }
        Content::Press(_) | Content::Added => true,
        Content::Unreadable(_) => event.direct || is_talking(services, bot, conversation).await?,
        Content::Message(message) => {
            is_said_to_the_bot(event)
                || reply.is_some_and(|reply| reply.action.is_some())
                || commands.is_known(&message.text)
                || connect::is_command(&message.text)
                || Box::pin(names_team_command(
                    services,
                    commands,
                    bot,
                    conversation,
                    message,
                ))
                .await?
        }
    };
    if is_addressed {
        return Ok(true);
    }
    if let (Some(reply), Content::Message(message)) = (reply, &event.content)
        && has_something_to_answer(services, conversation, message, reply).await?
    {
        return Ok(true);
    }
    let is_for_someone_else =
        matches!(&event.content, Content::Message(message) if !message.mentions.is_empty());
    let could_follow_up = event.place.topic.is_some() && !is_for_someone_else;
    Ok(could_follow_up && is_talking(services, bot, conversation).await?)
}

/// Whether a YES or NO in a group, which is not addressed to the bot, could be meant for it.
async fn has_something_to_answer(
    services: &Services,
    conversation: &Conversation,
    message: &Message,
    reply: &ParsedAnswer,
) -> Result<bool> {
    let gate = &services.gate;
    if reply.stop.is_some() && !services.queue.is_empty(&conversation.inbox_lane()).await? {
        return Ok(true);
    }
    if reply.stop.is_some() && gate.has_standing(conversation).await? {
        return Ok(true);
    }
    let quoted = answers::quoted_id(message);
    if (quoted.is_some() || !reply.casual) && gate.is_on_card(conversation, quoted).await? {
        return Ok(true);
    }
    let waiting = gate.waiting(conversation.thread()).await?;
    if !reply.casual {
        return Ok(
            !waiting.is_empty() || answers::prompt_above(gate, conversation).await?.is_some()
        );
    }
    match quoted {
        Some(quoted) => gate.is_prompt(&waiting, quoted).await,
        None => Ok(false),
    }
}

/// Whether the bot answered this person here a short while ago, or is about to.
async fn is_talking(
    services: &Services,
    bot: &RunningBot,
    conversation: &Conversation,
) -> Result<bool> {
    let within = bot.adapter.capabilities().follow_up_within;
    let since = services.store.clock().ago(within);
    let last_turn = history::last_turn_at(&services.store, &conversation.thread()).await?;
    if last_turn.is_some_and(|at| at > since) {
        return Ok(true);
    }
    Ok(!services.queue.is_empty(&conversation.inbox_lane()).await?)
}
