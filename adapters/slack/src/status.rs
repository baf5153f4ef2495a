//! Shows that the bot is working. Which way an app may use depends on when and how it was set up,
//! so each has a fallback: the status that Slack first made for assistants.

use assent_adapter::{Error, ErrorKind, Place, ReplyToken, Result};
use serde_json::json;

use crate::{api::Api, token::Question};

const REACTION: &str = "eyes";

/// Shows the sign if `is_working`, and otherwise takes it away.
pub async fn set(
    api: &Api,
    place: &Place,
    token: Option<&ReplyToken>,
    is_working: bool,
) -> Result<()> {
    let (ts, outcome) = match (&place.topic, token.and_then(Question::from_token)) {
        (Some(thread), _) => {
            let ts = thread.as_str();
            (ts, set_session(api, place, ts, is_working).await)
        }
        (None, Some(Question { ts, .. })) => (ts, react(api, place, ts, is_working).await),
        (None, None) => return Ok(()),
    };
    match outcome {
        Err(error) if is_refusal(&error) => set_assistant_status(api, place, ts, is_working).await,
        outcome => outcome,
    }
}

/// An app that is no agent may be told that its kind of token is not allowed.
fn is_refusal(error: &Error) -> bool {
    matches!(error.kind, ErrorKind::Refused | ErrorKind::BadSettings)
}

/// A message does not end `processing`, which would otherwise last for an hour.
async fn set_session(api: &Api, place: &Place, thread: &str, is_working: bool) -> Result<()> {
    let status = if is_working { "processing" } else { "active" };
    let request = json!({ "channel_id": place.room, "thread_ts": thread, "status": status });
    api.call("agents.sessions.setStatus", request).await?;
    Ok(())
}

/// A status belongs to a thread, and the answer to a plain direct message is in none.
async fn react(api: &Api, place: &Place, question: &str, is_working: bool) -> Result<()> {
    let method = if is_working {
        "reactions.add"
    } else {
        "reactions.remove"
    };
    let request = json!({ "channel": place.room, "timestamp": question, "name": REACTION });
    match api.call(method, request).await {
        Err(error) if error.cause.ends_with("already_reacted") => Ok(()),
        outcome => outcome.map(drop),
    }
}

async fn set_assistant_status(api: &Api, place: &Place, ts: &str, is_working: bool) -> Result<()> {
    let status = if is_working { "is thinking…" } else { "" };
    let request = json!({ "channel_id": place.room, "thread_ts": ts, "status": status });
    api.call("assistant.threads.setStatus", request).await?;
    Ok(())
}
