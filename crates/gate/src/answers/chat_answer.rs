//! A YES or NO from chat, as the gate is handed it.

use assent_adapter::{MessageId, MessageOrder, ReplyToken};
use assent_core::{
    delivery::{Conversation, sent_prompts::SentPrompt},
    tenancy::identity::Identity,
};
use jiff::Timestamp;

use super::reply::ParsedAnswer;

/// A YES or NO that was given in chat, with all that bears on whether it counts.
pub struct ChatAnswer<'a> {
    pub reply: ParsedAnswer,
    pub conversation: &'a Conversation,
    /// The members that its sender's account is linked to at this moment.
    pub identity: &'a Identity,
    /// The platform that it was given on.
    pub via: &'a str,
    pub form: AnswerForm<'a>,
    /// The message mentions the bot.
    pub mentioned: bool,
    pub arrived_at: Timestamp,
    /// The message's position in its room, if the platform gives one.
    pub order: Option<MessageOrder>,
    pub reply_token: Option<&'a ReplyToken>,
    /// When the model last spoke here. It is needed only if
    /// [`Waiting::has_other_than_own`](crate::Waiting::has_other_than_own).
    pub model_spoke_at: Option<Timestamp>,
    /// Before this time, the bot may have missed what was said in the room.
    pub listening_since: Option<Timestamp>,
}

/// How an answer was given.
#[derive(Clone, Copy)]
pub enum AnswerForm<'a> {
    /// By a button or a reaction on this message. Only a prompt that was shown can have one.
    Pressed(Option<&'a MessageId>),
    /// As a reply that quotes this message.
    Quoting(&'a MessageId),
    /// In the platform's thread under this message, which is a prompt.
    InThreadUnder(&'a MessageId),
    /// As an ordinary message.
    Typed,
}

impl ChatAnswer<'_> {
    /// Whether it is later than the question by our clock, and not earlier by the platform's order.
    pub(crate) fn came_after(&self, question: &SentPrompt) -> bool {
        let orders = self.order.zip(question.sent.order);
        self.arrived_at > question.began_at
            && orders.is_none_or(|(answer, question)| answer >= question)
    }

    /// Whether it was said in a group with nothing to show that it is for the bot: no button, id,
    /// quote or mention.
    pub(crate) fn is_bare_in_group(&self) -> bool {
        let points_at_nothing =
            matches!(self.form, AnswerForm::InThreadUnder(_) | AnswerForm::Typed);
        let is_bare = points_at_nothing && self.reply.action.is_none();
        is_bare && !self.mentioned && !self.conversation.direct
    }
}
