//! Messages as Block Kit: one section, and a row of buttons under a prompt.

use assent_adapter::{Button, MessageId, Outbound, Part, Place, Verdict, markdown::escape_html};
use slack_morphism::prelude::*;

use crate::dialect;

/// What `chat.update` takes as `text`, counted in bytes to be safe.
const FALLBACK_LIMIT: usize = 4000;

pub fn post(place: &Place, message: Outbound<'_>) -> SlackApiChatPostMessageRequest {
    SlackApiChatPostMessageRequest::new(place.room.as_str().into(), content(message))
        .opt_thread_ts(place.topic.as_ref().map(|thread| thread.as_str().into()))
        .with_unfurl_links(false)
        .with_unfurl_media(false)
}

/// Unlike a post, an update looks for names and links in its text unless told not to.
pub fn update(place: &Place, message: &MessageId, part: &Part) -> SlackApiChatUpdateRequest {
    let content = content(Outbound {
        part,
        buttons: None,
    });
    SlackApiChatUpdateRequest::new(place.room.as_str().into(), content, message.as_str().into())
        .with_parse("none".into())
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
    let mut blocks = vec![
        SlackSectionBlock::new()
            .with_text(text)
            .with_expand(true)
            .into(),
    ];
    blocks.extend(
        buttons
            .map(|action| SlackActionsBlock::new(Button::both(action).map(button).into()).into()),
    );
    SlackMessageContent::new()
        .with_text(fallback(&part.plain))
        .with_blocks(blocks)
}

fn button(choice: Button<'_>) -> SlackActionBlockElement {
    SlackBlockButtonElement::new(SlackBlockPlainText::from(choice.label()).into())
        .with_action_id(choice.label().to_lowercase().into())
        .with_value(choice.data())
        .opt_style((choice.verdict == Verdict::Yes).then_some(SlackBlockButtonStyle::Primary))
        .into()
}

/// For notifications, which show no blocks.
fn fallback(plain: &str) -> String {
    let mut text = escape_html(plain);
    text.truncate(text.floor_char_boundary(FALLBACK_LIMIT));
    text
}
