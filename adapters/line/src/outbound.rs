//! The requests that put something in a chat. A reply is free; a push counts against the month's
//! quota.

use assent_adapter::{
    Button, Envelope, Error, ErrorKind, File, MessageId, MessageOrder, Outbound, Place, Result,
    Sent,
};
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::{Method, RequestBuilder, StatusCode, header::DATE};
use serde::Deserialize;
use serde_json::{Value, json};
use uuid::{Builder, Uuid};

use crate::{
    api::{self, Api},
    errors::{self, Refusal},
};

/// LINE takes no uploads, so this bounds only what the gateway is asked to serve.
pub const LARGEST_FILE: u64 = 50_000_000;
/// A picture is its own preview, and a preview may be no larger.
const LARGEST_PICTURE: usize = 1_000_000;
pub const LOADING_SECONDS: u64 = 10;

/// A direct chat has its person's id, and only those start with a U.
pub fn is_direct(place: &Place) -> bool {
    place.room.as_str().starts_with('U')
}

/// The buttons are quick replies. A template would hold only 240 characters, and may hide some of
/// those.
pub fn text(place: &Place, message: Outbound<'_>) -> Value {
    let button = |choice: Button| {
        let action = match is_direct(place) {
            true => {
                json!({ "type": "postback", "label": choice.label(), "data": choice.data(), "displayText": choice.label() })
            }
            // A postback in a group need not say who pressed it. A message does.
            false => json!({ "type": "message", "label": choice.label(), "text": choice.data() }),
        };
        json!({ "type": "action", "action": action })
    };
    let mut text = json!({ "type": "text", "text": message.part.markup });
    if let Some(action) = message.buttons {
        text["quickReply"] = json!({ "items": Button::both(action).map(button) });
    }
    text
}

pub fn file(file: &File) -> Result<Value> {
    let refused = |cause: String| Err(Error::new(ErrorKind::Refused, cause));
    if file.bytes.len() as u64 > LARGEST_FILE {
        return refused(format!(
            "a file for LINE may have at most {LARGEST_FILE} bytes"
        ));
    }
    let Some(url) = &file.url else {
        return refused("LINE takes files only by address: set ASSENT_PUBLIC_URL".into());
    };
    let picture = matches!(file.media_type.as_str(), "image/jpeg" | "image/png");
    Ok(
        match picture && file.bytes.len() <= LARGEST_PICTURE && url.scheme() == "https" {
            true => json!({ "type": "image", "originalContentUrl": url, "previewImageUrl": url }),
            false => json!({ "type": "text", "text": format!("{}\n{url}", file.name) }),
        },
    )
}

pub async fn send(api: &Api, envelope: Envelope<'_>, message: Value) -> Result<Sent> {
    let key = Builder::from_random_bytes(envelope.key.to_be_bytes()).into_uuid();
    if let Some(token) = envelope.reply_token {
        match deliver(
            api.post(
                "message/reply",
                &json!({ "replyToken": token, "messages": [message] }),
            ),
            key,
        )
        .await
        {
            // The token is stale or spent. A fault in the message itself is refused again, and
            // costs no quota.
            Err(error) if error.kind == ErrorKind::Refused => {}
            outcome => return outcome,
        }
    }
    let push = api.post(
        "message/push",
        &json!({ "to": envelope.place.room, "messages": [message] }),
    );
    deliver(push.header("x-line-retry-key", key.to_string()), key).await
}

pub async fn show_loading(api: &Api, place: &Place) -> Result<()> {
    let body = json!({ "chatId": place.room, "loadingSeconds": LOADING_SECONDS });
    api.tell(Method::POST, "chat/loading/start", &body).await
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Receipt {
    sent_messages: Vec<SentMessage>,
}

#[derive(Deserialize)]
struct SentMessage {
    id: MessageId,
}

async fn deliver(request: RequestBuilder, key: Uuid) -> Result<Sent> {
    let response = request.send().await.map_err(errors::unanswered)?;
    let status = response.status();
    // A conflict says that an earlier try with this key was accepted.
    if !status.is_success() && status != StatusCode::CONFLICT {
        return Err(api::read::<Refusal>(response)
            .await
            .unwrap_or_default()
            .into_error(status));
    }
    // The only word of when, by LINE's clock. It is rounded down, so a true answer never seems to
    // come before it.
    let date = response
        .headers()
        .get(DATE)
        .and_then(|date| DateTimeParser::new().parse_timestamp(date).ok());
    // The message is accepted even if its receipt is lost.
    let sent = api::read::<Receipt>(response)
        .await
        .unwrap_or_default()
        .sent_messages
        .pop();
    Ok(Sent {
        id: sent.map_or_else(|| MessageId::new(key), |sent| sent.id),
        order: date.map(|date| MessageOrder(date.as_millisecond())),
    })
}
