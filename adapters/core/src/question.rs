//! Answers that reply to their question, on platforms where a message's id is all that takes.

use crate::{
    ids::ReplyToken,
    inbound::{Content, Inbound},
};

/// Gives a message in a group its own id as its reply token. Several people may be waiting for an
/// answer there, which is not so in a direct chat.
pub fn with_question_as_token(mut event: Inbound) -> Inbound {
    if !event.direct
        && let Content::Message(message) = &event.content
    {
        event.reply_token = message.id.as_ref().map(|id| ReplyToken(id.to_string()));
    }
    event
}
