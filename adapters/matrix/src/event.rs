//! A room's event, as far as the bot reads it. Any member can put anything in `content`, so a field
//! of the wrong type counts as absent.

use matrix_sdk::{
    deserialized_responses::{TimelineEvent, VerificationLevel, VerificationState},
    ruma::{
        OwnedEventId, OwnedUserId, UserId,
        events::{AnySyncTimelineEvent, room::message::sanitize::remove_plain_reply_fallback},
        serde::Raw,
    },
};
use serde::Deserialize;
use serde_json::{Value, json};

/// In a prompt's content: the action that a reaction to it decides.
pub const ACTION_FIELD: &str = "assent.action";

#[derive(Deserialize)]
struct Header {
    event_id: OwnedEventId,
    sender: OwnedUserId,
    origin_server_ts: i64,
}

/// An event of a room, with the fields that every event has already read.
pub struct Event {
    pub id: OwnedEventId,
    pub sender: OwnedUserId,
    /// Milliseconds, by the clock of the sender's homeserver.
    pub time: i64,
    /// Whether it was encrypted, and not with a key that is known to be someone else's.
    pub sealed_by_sender: bool,
    pub raw: Raw<AnySyncTimelineEvent>,
    json: Value,
}

impl Event {
    pub fn read(event: &TimelineEvent) -> Option<Self> {
        let json: Value = event.raw().deserialize_as_unchecked().ok()?;
        let Header {
            event_id,
            sender,
            origin_server_ts,
        } = Header::deserialize(&json).ok()?;
        let replayed = VerificationState::Unverified(VerificationLevel::MismatchedSender);
        let sealed_by_sender = event
            .encryption_info()
            .is_some_and(|info| info.verification_state != replayed);
        Some(Self {
            id: event_id,
            sender,
            time: origin_server_ts,
            sealed_by_sender,
            raw: event.raw().clone(),
            json,
        })
    }

    pub fn content(&self) -> &Value {
        &self.json["content"]
    }

    pub fn is(&self, kind: &str) -> bool {
        self.json["type"] == kind && self.json.get("state_key").is_none()
    }

    pub fn is_reaction(&self) -> bool {
        self.is("m.reaction")
    }

    /// A message, or what may be one once it is decrypted. An edit is not, nor is one that has been
    /// deleted.
    pub fn is_message(&self) -> bool {
        let aside = self
            .related("m.replace")
            .or_else(|| self.related("m.annotation"));
        let has_body = (self.is("m.room.message") || self.is("m.sticker"))
            && self.content()["body"].is_string();
        aside.is_none() && (self.is_undecrypted() || has_body)
    }

    /// The message that this event edits.
    pub fn edit_target(&self) -> Option<OwnedEventId> {
        let may_be_message = self.is("m.room.message") || self.is_undecrypted();
        self.related("m.replace").filter(|_| may_be_message)
    }

    /// This edit's new content, as a message with the id, time and relations of `original`.
    pub fn applied_to(&self, original: &Self) -> Option<Self> {
        let mut content = self.content()["m.new_content"].as_object()?.clone();
        content.insert("m.relates_to".to_owned(), original.relation().clone());
        Some(Self {
            id: original.id.clone(),
            sender: self.sender.clone(),
            time: original.time,
            sealed_by_sender: self.sealed_by_sender,
            raw: self.raw.clone(),
            json: json!({ "type": "m.room.message", "content": content }),
        })
    }

    pub fn is_undecrypted(&self) -> bool {
        self.is("m.room.encrypted") && self.content().get("ciphertext").is_some()
    }

    fn relation(&self) -> &Value {
        &self.content()["m.relates_to"]
    }

    /// The event to which this one has that relation.
    pub fn related(&self, kind: &str) -> Option<OwnedEventId> {
        event_id(self.relation()).filter(|_| self.relation()["rel_type"] == kind)
    }

    pub fn thread(&self) -> Option<OwnedEventId> {
        self.related("m.thread")
    }

    pub fn reaction_key(&self) -> Option<&str> {
        self.relation()["key"].as_str()
    }

    /// In a thread, clients point each message at the one before. Only the first of those answers
    /// its target.
    pub fn reply_target(&self) -> Option<OwnedEventId> {
        let target = event_id(&self.relation()["m.in_reply_to"])?;
        (!self.is_reply_implied() || self.thread().as_ref() == Some(&target)).then_some(target)
    }

    /// Whether its client marked it as a reply only for the sake of clients that show no threads.
    /// Its writer quoted nothing.
    pub fn is_reply_implied(&self) -> bool {
        self.relation()["is_falling_back"] == true
    }

    /// Its text as first sent, without the quote that older clients put before a reply.
    pub fn body(&self) -> &str {
        let body = self.content()["body"].as_str().unwrap_or_default();
        if self.relation().get("m.in_reply_to").is_some() {
            remove_plain_reply_fallback(body)
        } else {
            body
        }
    }

    /// Its HTML as first sent, without that quote.
    pub fn html(&self) -> &str {
        let html = self.content()["formatted_body"]
            .as_str()
            .unwrap_or_default();
        html.rsplit_once("</mx-reply>").map_or(html, |(_, own)| own)
    }

    /// Its text as people see it now, if the homeserver sent the last edit along.
    pub fn latest_body(&self) -> &str {
        let edit = &self.json["unsigned"]["m.relations"]["m.replace"];
        let edited = edit["content"]["m.new_content"]["body"].as_str();
        edited
            .filter(|_| edit["sender"] == self.sender.as_str())
            .unwrap_or_else(|| self.body())
    }

    /// The user came into the room, as opposed to changing their name in it.
    pub fn joins(&self, user: &UserId) -> bool {
        self.membership(user)
            .is_some_and(|(before, after)| after == "join" && before != "join")
    }

    /// The user was invited, or joined uninvited. What came earlier was not said to them.
    pub fn adds_member(&self, user: &UserId) -> bool {
        let inside = |membership| matches!(membership, "invite" | "join");
        self.membership(user)
            .is_some_and(|(before, after)| inside(after) && !inside(before))
    }

    fn membership(&self, user: &UserId) -> Option<(&str, &str)> {
        let before = self.json["unsigned"]["prev_content"]["membership"]
            .as_str()
            .unwrap_or("leave");
        let is_theirs =
            self.json["type"] == "m.room.member" && self.json["state_key"] == user.as_str();
        Some((before, self.content()["membership"].as_str()?)).filter(|_| is_theirs)
    }
}

fn event_id(object: &Value) -> Option<OwnedEventId> {
    object["event_id"].as_str()?.try_into().ok()
}
