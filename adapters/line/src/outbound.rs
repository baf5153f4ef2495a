//! Sends messages. A reply is free, and a push counts against the month's quota.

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
    errors,
};

/// LINE takes no uploads, so this bounds only what the gateway is asked to serve.
pub const UPLOAD_LIMIT: u64 = 50_000_000;
/// A picture is its own preview, and a preview may be no larger.
const MAX_PICTURE_BYTES: usize = 1_000_000;
pub const LOADING_SECONDS: u64 = 10;

/// A direct chat has its person's id, and only those start with a U.
pub fn is_direct(place: &Place) -> bool {
    place.room.as_str().starts_with('U')
}

/// A text message. A prompt's buttons are quick replies, since a template would hold only 240
/// characters, and may hide some of those.
pub fn text(place: &Place, message: Outbound<'_>) -> Value {
    let mut text = json!({ "type": "text", "text": message.part.markup });
    if let Some(action) = message.buttons {
        let items = Button::both(action).map(|button| quick_reply(place, button));
        text["quickReply"] = json!({ "items": items });
    }
    text
}

fn quick_reply(place: &Place, button: Button<'_>) -> Value {
    let action = if is_direct(place) {
        json!({
            "type": "postback",
            "label": button.label(),
            "data": button.data(),
            "displayText": button.label(),
        })
    } else {
        // In a group a postback may not say who pressed it, but a message does.
        json!({ "type": "message", "label": button.label(), "text": button.data() })
    };
    json!({ "type": "action", "action": action })
}

/// A message that shows a picture, or links to any other file.
pub fn file(file: &File) -> Result<Value> {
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

/// Sends one message: as a reply if the envelope's token is still good, and otherwise as a push.
pub async fn send(api: &Api, envelope: Envelope<'_>, message: Value) -> Result<Sent> {
    let key = Builder::from_random_bytes(envelope.key.to_be_bytes()).into_uuid();
    if let Some(token) = envelope.reply_token {
        let reply = json!({ "replyToken": token, "messages": [message] });
        match deliver(api.post("message/reply", &reply), key).await {
            // The token has expired or been used. If the message itself is at fault, the push is
            // refused too, and costs no quota.
            Err(error) if error.kind == ErrorKind::Refused => {}
            outcome => return outcome,
        }
    }
    let push = json!({ "to": envelope.place.room, "messages": [message] });
    let request = api
        .post("message/push", &push)
        .header("x-line-retry-key", key.to_string());
    deliver(request, key).await
}

pub async fn show_loading(api: &Api, place: &Place) -> Result<()> {
    let body = json!({ "chatId": place.room, "loadingSeconds": LOADING_SECONDS });
    api.execute(Method::POST, "chat/loading/start", &body).await
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SendResponse {
    sent_messages: Vec<SentMessage>,
}

#[derive(Deserialize)]
struct SentMessage {
    id: MessageId,
}

async fn deliver(request: RequestBuilder, key: Uuid) -> Result<Sent> {
    let response = request.send().await.map_err(errors::network)?;
    let status = response.status();
    // A conflict says that an earlier try with this key was accepted.
    if !status.is_success() && status != StatusCode::CONFLICT {
        return Err(api::error_of(response).await);
    }
    // The `Date` header is LINE's only word on when the message was sent. It is rounded down, so a
    // real answer never seems to come before the message.
    let date = response
        .headers()
        .get(DATE)
        .and_then(|date| DateTimeParser::new().parse_timestamp(date).ok());
    // The message is accepted even if its receipt is lost.
    let sent = api::read::<SendResponse>(response)
        .await
        .unwrap_or_default()
        .sent_messages
        .pop();
    Ok(Sent {
        id: sent.map_or_else(|| MessageId::new(key), |sent| sent.id),
        order: date.map(|date| MessageOrder(date.as_millisecond())),
    })
}
