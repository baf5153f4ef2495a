//! Sends, edits and deletes messages. A model's text is a `markdown` block. What code writes is a
//! section, with a row of buttons if it is a prompt.

use assent_adapter::{
    Button, Buttons, Error, ErrorKind, MessageId, Outbound, Part, Place, Result, Sent, Text,
    Verdict, markdown::escape_html,
};
use linkify::LinkFinder;
use serde_json::{Value, json};
use slack_morphism::prelude::*;

use crate::{
    api::{Api, field},
    dialect, inbound, stream,
};

/// The longest `text` that `chat.update` takes. It is counted here in bytes, to be safe.
const FALLBACK_LIMIT: usize = 4000;

/// Sends one message with `chat.postMessage`.
pub async fn send(api: &Api, place: &Place, message: Outbound<'_>) -> Result<Sent> {
    let request = json!({
        "channel": place.room,
        "thread_ts": place.topic,
        "unfurl_links": false,
        "unfurl_media": false,
    });
    let answer = write(
        api,
        "chat.postMessage",
        request,
        message.part,
        message.buttons,
    )
    .await?;
    let ts = field(&answer, "/ts")?;
    Ok(Sent {
        id: MessageId::new(ts),
        order: inbound::order(ts),
    })
}

pub async fn edit(
    api: &Api,
    place: &Place,
    message: &MessageId,
    part: &Part,
    buttons: Option<Buttons<'_>>,
) -> Result<()> {
    // Only a post can turn unfurling off, so such an answer must go as a new message.
    if stream::was_streamed(message) && has_address(part) {
        let cause = "a link in a message that began as a stream might unfurl";
        return Err(Error::new(ErrorKind::Refused, cause));
    }
    // Unlike a post, an update looks for names and links in its text unless it is told not to.
    let request = json!({ "channel": place.room, "ts": stream::ts(message), "parse": "none" });
    write(api, "chat.update", request, part, buttons).await?;
    Ok(())
}

pub async fn delete(api: &Api, place: &Place, message: &MessageId) -> Result<()> {
    let request = json!({ "channel": place.room, "ts": stream::ts(message) });
    api.call("chat.delete", request).await?;
    Ok(())
}

/// Slack also makes a link of a bare domain.
fn has_address(part: &Part) -> bool {
    let mut finder = LinkFinder::new();
    finder.url_must_have_scheme(false);
    part.markup.contains("](") || finder.links(&part.plain).next().is_some()
}

/// Calls a method with a part as its content. A `markdown` block that is refused goes once more as
/// sections.
async fn write(
    api: &Api,
    method: &str,
    mut request: Value,
    part: &Part,
    buttons: Option<Buttons<'_>>,
) -> Result<Value> {
    let with_buttons = |mut blocks: Vec<Value>| {
        blocks.extend(buttons.map(button_row));
        Value::Array(blocks)
    };
    request["text"] = fallback(&part.plain).into();
    if part.is_verbatim {
        request["blocks"] = with_buttons(vec![section(part)]);
        return api.call(method, &request).await;
    }
    request["blocks"] = with_buttons(vec![json!({ "type": "markdown", "text": part.markup })]);
    match api.call(method, &request).await {
        Err(error) if error.kind == ErrorKind::Refused => {
            let parts = dialect::render(&Text::Markdown(part.markup.clone()));
            request["blocks"] = with_buttons(parts.iter().map(section).collect());
            api.call(method, &request).await
        }
        outcome => outcome,
    }
}

fn section(part: &Part) -> Value {
    let text = if dialect::needs_plain_text(part) {
        SlackBlockPlainText::new(part.markup.clone())
            .with_emoji(false)
            .into()
    } else {
        // Without `verbatim`, Slack turns a bare @here into a ping.
        SlackBlockMarkDownText::new(part.markup.clone())
            .with_verbatim(true)
            .into()
    };
    // Without `expand`, the end of a long prompt hides behind "see more".
    let section = SlackSectionBlock::new().with_text(text).with_expand(true);
    json!(SlackBlock::from(section))
}

fn button_row(buttons: Buttons<'_>) -> Value {
    let row = SlackActionsBlock::new(buttons.both().map(button_element).into());
    json!(SlackBlock::from(row))
}

fn button_element((button, label): (Button<'_>, &str)) -> SlackActionBlockElement {
    SlackBlockButtonElement::new(SlackBlockPlainText::from(label).into())
        .with_action_id(button.name().to_owned().into())
        .with_value(button.data())
        .opt_style((button.verdict == Verdict::Yes).then_some(SlackBlockButtonStyle::Primary))
        .into()
}

/// The message's text for notifications, which show no blocks.
fn fallback(plain: &str) -> String {
    let mut text = escape_html(plain);
    text.truncate(text.floor_char_boundary(FALLBACK_LIMIT));
    text
}
