//! Hands a YES or NO to the gate, with all that the platform says of it. The gate judges it.

use assent_adapter::{Message, MessageId, Press};
use assent_agent::history;
use assent_base::error::Result;
use assent_core::{delivery::Conversation, jobs::Lease};
use assent_gate::{AnswerForm, ChatAnswer, Gate, ParsedAnswer};
use jiff::Timestamp;

use super::turn::ChatTurn;

/// A message's YES or NO, if it is typed, is its sender's own words, and is no edit.
pub fn reply_in(message: &Message) -> Option<ParsedAnswer> {
    if message.secondhand || message.edit.is_some() || !message.attachments.is_empty() {
        return None;
    }
    ParsedAnswer::parse(&message.text)
}

/// The message that this one replies to, if the platform names it.
pub fn quoted_id(message: &Message) -> Option<&MessageId> {
    message.reply_to.as_ref()?.id.as_ref()
}

/// A prompt under which a platform's thread was started.
pub struct PromptAbove {
    /// Where the prompt waits.
    conversation: Conversation,
    message: MessageId,
}

/// Finds the prompt that this thread hangs under, if one waits there for the thread's person.
pub async fn prompt_above(gate: &Gate, thread: &Conversation) -> Result<Option<PromptAbove>> {
    let topic = thread.place.as_ref().and_then(|place| place.topic.as_ref());
    let (Some(conversation), Some(topic)) = (thread.above(), topic) else {
        return Ok(None);
    };
    let message = MessageId::new(topic);
    let waiting = gate.waiting(conversation.thread()).await?;
    let is_prompt = gate.is_prompt(&waiting, &message).await?;
    Ok(is_prompt.then_some(PromptAbove {
        conversation,
        message,
    }))
}

/// Handles the press of a Yes or No button.
pub async fn pressed(
    turn: &ChatTurn<'_>,
    press: &Press,
    arrived_at: Timestamp,
    lease: &mut Lease,
) -> Result<()> {
    // A button whose id cannot be read must not pass for a press of the message that it is on.
    let Ok(action) = press.action.as_ref().map(|id| id.parse()).transpose() else {
        return Ok(());
    };
    let reply = ParsedAnswer::plain(press.verdict, action);
    let form = AnswerForm::Pressed(press.prompt.as_ref());
    hand_to_gate(turn, reply, form, None, arrived_at, lease).await?;
    Ok(())
}

/// Handles a typed YES or NO. Returns whether it answered anything: if not, it is an ordinary
/// message.
pub async fn typed(
    turn: &ChatTurn<'_>,
    reply: ParsedAnswer,
    message: &Message,
    arrived_at: Timestamp,
    lease: &mut Lease,
) -> Result<bool> {
    let quoted = quoted_id(message);
    // On some platforms the only way to reply to a prompt is to start a thread under it.
    if turn.waiting.is_empty()
        && let Some(prompt) = prompt_above(&turn.services.gate, turn.conversation).await?
    {
        let above = ChatTurn::begin(turn.services, &prompt.conversation, turn.reply_token).await?;
        let form = quoted.map_or(
            AnswerForm::InThreadUnder(&prompt.message),
            AnswerForm::Quoting,
        );
        return hand_to_gate(&above, reply, form, Some(message), arrived_at, lease).await;
    }
    let form = quoted.map_or(AnswerForm::Typed, AnswerForm::Quoting);
    hand_to_gate(turn, reply, form, Some(message), arrived_at, lease).await
}

async fn hand_to_gate(
    turn: &ChatTurn<'_>,
    reply: ParsedAnswer,
    form: AnswerForm<'_>,
    message: Option<&Message>,
    arrived_at: Timestamp,
    lease: &mut Lease,
) -> Result<bool> {
    let services = turn.services;
    let model_spoke_at = if turn.waiting.has_other_than_own() {
        history::last_turn_at(&services.store, &turn.conversation.thread()).await?
    } else {
        None
    };
    let may_have_missed_messages = !turn.bot.adapter.capabilities().catches_up;
    let answer = ChatAnswer {
        reply,
        conversation: turn.conversation,
        identity: &turn.identity,
        via: &turn.bot.bot.platform,
        form,
        mentioned: message.is_some_and(|message| message.mentioned),
        arrived_at,
        order: message.and_then(|message| message.order),
        reply_token: turn.reply_token,
        model_spoke_at,
        listening_since: may_have_missed_messages.then_some(turn.bot.started_at),
    };
    Box::pin(services.gate.answer_in_chat(&answer, &turn.waiting, lease)).await
}
