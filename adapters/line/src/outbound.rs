//! Sends messages. A reply is free, and a push counts against the month's quota.

use std::sync::atomic::{AtomicBool, Ordering};

use assent_adapter::{
    BatchItem, Envelope, ErrorKind, MessageId, MessageOrder, Place, Result, Sent,
};
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::{Method, RequestBuilder, StatusCode, header::DATE};
use serde::Deserialize;
use serde_json::{Value, json};
use uuid::{Builder, Uuid};

use crate::{
    api::{self, Api},
    errors,
    messages::{self, Form},
    token,
};

/// How many messages one reply or push holds.
pub const BATCH_LIMIT: usize = 5;
pub const LOADING_SECONDS: u64 = 10;

/// What the latest push told of the month's quota. A free reply tells nothing of it.
#[derive(Default)]
pub struct Quota {
    is_spent: AtomicBool,
}

impl Quota {
    pub fn is_spent(&self) -> bool {
        self.is_spent.load(Ordering::Relaxed)
    }

    fn note_push<T>(&self, outcome: &Result<T>) {
        let is_spent = match outcome {
            Ok(_) => false,
            Err(error) if error.kind == ErrorKind::QuotaSpent => true,
            Err(_) => return,
        };
        self.is_spent.store(is_spent, Ordering::Relaxed);
    }
}

/// Sends messages in one request, and returns a [`Sent`] for each.
pub async fn send(
    api: &Api,
    quota: &Quota,
    envelope: Envelope<'_>,
    items: &[BatchItem<'_>],
) -> Result<Vec<Sent>> {
    let full = messages::write(envelope, items, Form::Full)?;
    let basic = messages::write(envelope, items, Form::Basic)?;
    match reply_or_push(api, quota, envelope, &full).await {
        Err(error) if error.kind == ErrorKind::Refused && basic != full => {
            reply_or_push(api, quota, envelope, &basic).await
        }
        outcome => outcome,
    }
}

async fn reply_or_push(
    api: &Api,
    quota: &Quota,
    envelope: Envelope<'_>,
    messages: &[Value],
) -> Result<Vec<Sent>> {
    let key = Builder::from_random_bytes(envelope.key.to_be_bytes()).into_uuid();
    if let Some(token) = envelope.reply_token.map(token::for_reply) {
        let reply = json!({ "replyToken": token, "messages": messages });
        match deliver(api.post("message/reply", &reply), key, messages.len()).await {
            // The token has expired or been used. If a message itself is at fault, the push is
            // refused too, and costs no quota.
            Err(error) if error.kind == ErrorKind::Refused => {}
            outcome => return outcome,
        }
    }
    let push = json!({ "to": envelope.place.room, "messages": messages });
    let request = api
        .post("message/push", &push)
        .header("x-line-retry-key", key.to_string());
    let outcome = deliver(request, key, messages.len()).await;
    quota.note_push(&outcome);
    outcome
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

async fn deliver(request: RequestBuilder, key: Uuid, count: usize) -> Result<Vec<Sent>> {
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
    // The messages are accepted even if their ids are lost.
    let answer: SendResponse = api::read(response).await.unwrap_or_default();
    // That earlier try may have held fewer messages.
    let count = match answer.sent_messages.len() {
        accepted @ 1.. if status == StatusCode::CONFLICT => accepted.min(count),
        _ => count,
    };
    let ids = answer.sent_messages.into_iter().map(|sent| sent.id);
    let stand_ins = std::iter::repeat(MessageId::new(key));
    let order = date.map(|date| MessageOrder(date.as_millisecond()));
    let sent = ids.chain(stand_ins).map(|id| Sent { id, order });
    Ok(sent.take(count).collect())
}
