//! Streams an unfinished answer into a thread. A stream can only grow, so it is a draft, which the
//! answer replaces once it has ended.

use assent_adapter::{Envelope, Error, ErrorKind, MessageId, Place, Result, Stream};
use serde_json::json;

use crate::{
    api::{Api, field},
    token::Question,
};

/// One call takes 12,000 characters. Only this much of an answer is streamed, counted in bytes.
const MAX_STREAMED_BYTES: usize = 11_000;
/// Goes before the `ts` in the id of a message that began as a stream.
const ID_PREFIX: &str = "stream:";

pub fn was_streamed(message: &MessageId) -> bool {
    message.as_str().starts_with(ID_PREFIX)
}

/// The `ts` of a message, whether or not it began as a stream.
pub fn ts(message: &MessageId) -> &str {
    message.as_str().trim_start_matches(ID_PREFIX)
}

pub async fn start(api: &Api, envelope: Envelope<'_>, markdown: &str) -> Result<Stream> {
    let Some(thread) = &envelope.place.topic else {
        let cause = "Slack streams only into threads";
        return Err(Error::new(ErrorKind::Refused, cause));
    };
    let question = envelope.reply_token.and_then(Question::from_token);
    let request = json!({
        "channel": envelope.place.room,
        "thread_ts": thread,
        "markdown_text": beginning(markdown),
        "recipient_user_id": question.as_ref().map(|question| question.user),
        "recipient_team_id": question.as_ref().map(|question| question.team),
    });
    let answer = api.call("chat.startStream", request).await?;
    Ok(Stream {
        id: MessageId::new(format!("{ID_PREFIX}{}", field(&answer, "/ts")?)),
        leaves_message: true,
    })
}

pub async fn update(
    api: &Api,
    place: &Place,
    stream: &Stream,
    shown: &str,
    markdown: &str,
) -> Result<()> {
    let markdown = beginning(markdown);
    let addition = match markdown.strip_prefix(beginning(shown)) {
        Some("") => return Ok(()),
        Some(rest) => rest.to_owned(),
        // The model has begun again, as it does after a tool's result.
        None => format!("\n\n{markdown}"),
    };
    let request = json!({ "channel": place.room, "ts": ts(&stream.id), "markdown_text": addition });
    api.call("chat.appendStream", request).await?;
    Ok(())
}

pub async fn end(api: &Api, place: &Place, stream: &Stream) -> Result<()> {
    let request = json!({ "channel": place.room, "ts": ts(&stream.id) });
    api.call("chat.stopStream", request).await?;
    Ok(())
}

fn beginning(markdown: &str) -> &str {
    &markdown[..markdown.floor_char_boundary(MAX_STREAMED_BYTES)]
}
