//! What a reply token holds: the message that is being answered, and who wrote it.

use assent_adapter::ReplyToken;
use serde_json::Value;

pub struct Question<'a> {
    pub ts: &'a str,
    pub user: &'a str,
    /// The workspace of the person who asked, which in a shared channel may not be the bot's.
    pub team: &'a str,
}

impl<'a> Question<'a> {
    /// Reads the message in an `event_callback`. That of an edit is one level down.
    pub fn from_payload(payload: &'a Value) -> Option<Self> {
        let event = &payload["event"];
        let message = event.get("message").unwrap_or(event);
        let teams = [&message["user_team"], &message["team"], &payload["team_id"]];
        Some(Self {
            ts: message["ts"].as_str()?,
            user: message["user"].as_str()?,
            team: teams.into_iter().find_map(Value::as_str)?,
        })
    }

    pub fn to_token(&self) -> ReplyToken {
        ReplyToken(format!("{} {} {}", self.ts, self.user, self.team))
    }

    pub fn from_token(token: &'a ReplyToken) -> Option<Self> {
        let mut words = token.0.split(' ');
        Some(Self {
            ts: words.next()?,
            user: words.next()?,
            team: words.next()?,
        })
    }
}
