//! LINE's message objects: text, a prompt with its buttons, and files.

use assent_adapter::{
    BatchItem, Button, Buttons, Envelope, Error, ErrorKind, File, Outbound, Place, Result, Verdict,
    markdown::utf16_len,
};
use serde_json::{Value, json};

use crate::token;

/// LINE takes no uploads, so this bounds only what the gateway is asked to serve.
pub const UPLOAD_LIMIT: u64 = 50_000_000;
/// A picture is its own preview, and a preview may be no larger.
const MAX_PICTURE_BYTES: usize = 1_000_000;
/// A longer prompt stays text. LINE does not promise to show all of a tall bubble.
const MAX_BUBBLE_UNITS: usize = 2000;
/// At two UTF-16 units each, this many fit the 1,500 of `altText`.
const MAX_ALT_TEXT_CHARS: usize = 750;

/// How much of what LINE offers a message uses.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// A prompt is a Flex bubble, and an answer in a group quotes its question.
    Full,
    /// Text with quick replies, for when the full form is refused.
    Basic,
}

/// A direct chat has its person's id, and only those start with a U.
pub fn is_direct(place: &Place) -> bool {
    place.room.as_str().starts_with('U')
}

/// The message objects of one request.
pub fn write(envelope: Envelope<'_>, items: &[BatchItem<'_>], form: Form) -> Result<Vec<Value>> {
    let mut messages = Vec::new();
    for item in items {
        messages.push(match item {
            BatchItem::Message(message) => words(envelope.place, *message, form),
            BatchItem::File(upload) => file(upload)?,
        });
    }
    // Only a text message can quote.
    let first_text = messages.iter_mut().find(|it| it["type"] == "text");
    if form == Form::Full
        && let Some(text) = first_text
        && let Some(quote) = envelope.token_to_quote().and_then(token::for_quote)
    {
        text["quoteToken"] = quote.into();
    }
    Ok(messages)
}

fn words(place: &Place, message: Outbound<'_>, form: Form) -> Value {
    let text = &message.part.markup;
    let Some(buttons) = message.buttons.map(Buttons::both) else {
        return json!({ "type": "text", "text": text });
    };
    if form == Form::Full && utf16_len(text) <= MAX_BUBBLE_UNITS {
        return bubble(place, text, buttons);
    }
    let items = buttons.map(|button| json!({ "type": "action", "action": action(place, button) }));
    json!({ "type": "text", "text": text, "quickReply": { "items": items } })
}

/// Unlike quick replies, a bubble's buttons show on desktops too, and outlast the next message.
fn bubble(place: &Place, text: &str, buttons: [(Button<'_>, &str); 2]) -> Value {
    let buttons = buttons.map(|(button, label)| {
        let style = match button.verdict {
            Verdict::Yes => "primary",
            Verdict::No => "secondary",
        };
        json!({ "type": "button", "style": style, "action": action(place, (button, label)) })
    });
    json!({
        "type": "flex",
        "altText": text.chars().take(MAX_ALT_TEXT_CHARS).collect::<String>(),
        "contents": {
            "type": "bubble",
            "size": "giga",
            "body": {
                "type": "box",
                "layout": "vertical",
                // Without `wrap`, all but the first line is cut off.
                "contents": [{ "type": "text", "text": text, "wrap": true }],
            },
            "footer": {
                "type": "box",
                "layout": "horizontal",
                "spacing": "md",
                "contents": buttons,
            },
        },
    })
}

fn action(place: &Place, (button, label): (Button<'_>, &str)) -> Value {
    if is_direct(place) {
        json!({
            "type": "postback",
            "label": label,
            "data": button.data(),
            "displayText": label,
        })
    } else {
        // In a group a postback may not say who pressed it, but a message does.
        json!({ "type": "message", "label": label, "text": button.data() })
    }
}

/// A message that shows a picture, or links to any other file.
fn file(file: &File) -> Result<Value> {
    let refused = |cause: String| Err(Error::new(ErrorKind::Refused, cause));
    if file.bytes.len() as u64 > UPLOAD_LIMIT {
        return refused(format!(
            "a file for LINE may have at most {UPLOAD_LIMIT} bytes"
        ));
    }
    let Some(url) = &file.url else {
        return refused("LINE takes files only by address: set ASSENT_PUBLIC_URL".into());
    };
    let picture = matches!(file.media_type.as_str(), "image/jpeg" | "image/png");
    if picture && file.bytes.len() <= MAX_PICTURE_BYTES && url.scheme() == "https" {
        Ok(json!({ "type": "image", "originalContentUrl": url, "previewImageUrl": url }))
    } else {
        Ok(json!({ "type": "text", "text": format!("{}\n{url}", file.name) }))
    }
}
