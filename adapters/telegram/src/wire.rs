//! The fields of the Bot API that assent reads. teloxide's own types buffer a message and try it
//! against dozens of shapes, which is slow, and lose it when any field that they know changes.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

#[derive(Deserialize)]
pub struct Me {
    pub id: i64,
    pub username: String,
    #[serde(default)]
    pub can_read_all_group_messages: bool,
}

#[derive(Deserialize)]
pub struct SentMessage {
    pub message_id: i32,
}

#[derive(Deserialize)]
pub struct StoredFile {
    pub file_path: String,
    pub file_size: Option<u64>,
}

#[derive(Deserialize)]
pub struct Update {
    pub update_id: i64,
    pub message: Option<Message>,
    pub edited_message: Option<Box<Message>>,
    pub callback_query: Option<CallbackQuery>,
}

#[derive(Deserialize)]
pub struct CallbackQuery {
    pub id: String,
    pub from: User,
    pub message: Option<Box<Message>>,
    pub data: Option<String>,
}

#[derive(Deserialize)]
pub struct Message {
    pub message_id: i32,
    /// When it was first sent, in seconds since 1970.
    #[serde(default)]
    pub date: i64,
    pub chat: Chat,
    pub from: Option<User>,
    pub sender_chat: Option<Chat>,
    pub message_thread_id: Option<i32>,
    #[serde(default)]
    pub is_topic_message: bool,

    #[serde(default, alias = "caption")]
    pub text: String,
    #[serde(default, alias = "caption_entities")]
    pub entities: Vec<Entity>,
    pub rich_message: Option<Value>,
    pub reply_to_message: Option<Box<Message>>,
    pub quote: Option<TextQuote>,

    pub forward_origin: Option<IgnoredAny>,
    pub via_bot: Option<IgnoredAny>,
    #[serde(default)]
    pub is_automatic_forward: bool,
    #[serde(default)]
    pub is_from_offline: bool,

    pub media_group_id: Option<String>,
    /// One picture in several sizes, smallest first.
    #[serde(default)]
    pub photo: Vec<File>,
    pub document: Option<File>,
    pub audio: Option<File>,
    pub voice: Option<File>,
    pub video: Option<File>,
    pub video_note: Option<File>,

    pub sticker: Option<IgnoredAny>,
    pub location: Option<IgnoredAny>,
    pub contact: Option<IgnoredAny>,
    pub poll: Option<IgnoredAny>,

    pub forum_topic_created: Option<IgnoredAny>,
    pub migrate_to_chat_id: Option<i64>,
    pub migrate_from_chat_id: Option<i64>,
}

#[derive(Deserialize)]
pub struct Chat {
    pub id: i64,
    #[serde(rename = "type")]
    pub kind: String,
    pub title: Option<String>,
}

#[derive(Deserialize)]
pub struct User {
    pub id: i64,
    pub is_bot: bool,
    pub first_name: String,
    pub last_name: Option<String>,
}

impl User {
    pub fn name(&self) -> String {
        match &self.last_name {
            Some(last_name) => format!("{} {last_name}", self.first_name),
            None => self.first_name.clone(),
        }
    }
}

/// A marked stretch of a message's text, in UTF-16 units.
#[derive(Deserialize)]
pub struct Entity {
    #[serde(rename = "type")]
    pub kind: String,
    pub offset: usize,
    pub length: usize,
    pub url: Option<String>,
    pub user: Option<User>,
}

#[derive(Deserialize)]
pub struct TextQuote {
    pub text: String,
}

#[derive(Deserialize)]
pub struct File {
    pub file_id: String,
    pub file_name: Option<String>,
    pub mime_type: Option<String>,
    pub file_size: Option<u64>,
}
