//! Sends and edits messages. Each is written in Block Kit, as one section, with a row of buttons if
//! it is a prompt.

use assent_adapter::{
    Button, MessageId, Outbound, Part, Place, Result, Sent, Verdict, markdown::escape_html,
};
use serde_json::json;
use slack_morphism::prelude::*;

use crate::{
    api::{Api, field},
    dialect, inbound,
};

/// The longest `text` that `chat.update` takes. It is counted here in bytes, to be safe.
const FALLBACK_LIMIT: usize = 4000;

/// Sends one message with `chat.postMessage`.
pub async fn send(api: &Api, place: &Place, message: Outbound<'_>) -> Result<Sent> {
    let request = SlackApiChatPostMessageRequest::new(place.room.as_str().into(), content(message))
        .opt_thread_ts(place.topic.as_ref().map(|thread| thread.as_str().into()))
        .with_unfurl_links(false)
        .with_unfurl_media(false);
    let answer = api.call("chat.postMessage", request).await?;
    let ts = field(&answer, "/ts")?;
    Ok(Sent {
        id: MessageId::new(ts),
        order: inbound::order(ts),
    })
}

pub async fn edit(api: &Api, place: &Place, message: &MessageId, part: &Part) -> Result<()> {
    let content = content(Outbound {
        part,
        buttons: None,
    });
    // Unlike a post, an update looks for names and links in its text unless it is told not to.
    let request = SlackApiChatUpdateRequest::new(
        place.room.as_str().into(),
        content,
        message.as_str().into(),
    )
    .with_parse("none".into());
    api.call("chat.update", request).await?;
    Ok(())
}

/// Slack shows a status only in threads, and clears it at the bot's next message there.
pub async fn typing(api: &Api, place: &Place) -> Result<()> {
    let Some(thread) = &place.topic else {
        return Ok(());
    };
    let status = json!({
        "channel_id": place.room,
        "thread_ts": thread,
        "status": "is thinking…",
    });
    api.call("assistant.threads.setStatus", status).await?;
    Ok(())
}

fn content(Outbound { part, buttons }: Outbound<'_>) -> SlackMessageContent {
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
    let mut blocks: Vec<SlackBlock> = vec![section.into()];
    if let Some(action) = buttons {
        let row = SlackActionsBlock::new(Button::both(action).map(button_element).into());
        blocks.push(row.into());
    }
    SlackMessageContent::new()
        .with_text(fallback(&part.plain))
        .with_blocks(blocks)
}

fn button_element(button: Button<'_>) -> SlackActionBlockElement {
    SlackBlockButtonElement::new(SlackBlockPlainText::from(button.label()).into())
        .with_action_id(button.label().to_lowercase().into())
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
