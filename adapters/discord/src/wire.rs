//! The few fields that are read of Discord's objects. serenity's own models refuse a whole message
//! over one field that they do not know, and leave out the layouts that newer bots post alerts in.

use std::str::FromStr;

use assent_adapter::{Error, ErrorKind, MessageOrder, Result};
use serde::Deserialize;
use serde_json::Value;
use serenity::all::{
    ApplicationFlags, ApplicationId, ChannelId, ChannelType, GuildId, InteractionId,
    InteractionType, MessageId, MessageType, RoleId, UserId, WebhookId,
};

pub fn parse_id<T: FromStr>(id: &str) -> Result<T> {
    id.parse().map_err(|_| {
        Error::new(
            ErrorKind::Refused,
            format!("{id} is not an id of Discord's"),
        )
    })
}

/// Discord's ids, called snowflakes, grow with time.
pub fn order(snowflake: u64) -> Option<MessageOrder> {
    snowflake.try_into().ok().map(MessageOrder)
}

/// Any object of which only the id is read.
#[derive(Deserialize)]
pub struct WithId<T> {
    pub id: T,
}

#[derive(Deserialize)]
pub struct Application {
    pub id: ApplicationId,
    pub interactions_endpoint_url: Option<String>,
    flags: Option<ApplicationFlags>,
}

impl Application {
    pub fn reads_content(&self) -> bool {
        let either = ApplicationFlags::GATEWAY_MESSAGE_CONTENT
            | ApplicationFlags::GATEWAY_MESSAGE_CONTENT_LIMITED;
        self.flags.is_some_and(|flags| flags.intersects(either))
    }
}

#[derive(Deserialize)]
pub struct User {
    pub id: UserId,
    pub username: String,
    global_name: Option<String>,
    #[serde(default)]
    pub bot: bool,
    #[serde(default)]
    pub system: bool,
}

impl User {
    pub fn name(&self) -> String {
        self.global_name.as_ref().unwrap_or(&self.username).clone()
    }
}

#[derive(Clone, Deserialize)]
pub struct Role {
    pub id: RoleId,
    pub name: Option<String>,
    tags: Option<RoleTags>,
}

#[derive(Clone, Deserialize)]
struct RoleTags {
    bot_id: Option<UserId>,
}

impl Role {
    /// Whether it is the role that Discord made for this bot.
    pub fn belongs_to(&self, bot: UserId) -> bool {
        self.tags
            .as_ref()
            .is_some_and(|tags| tags.bot_id == Some(bot))
    }
}

#[derive(Deserialize)]
pub struct Channel {
    pub id: ChannelId,
    #[serde(rename = "type")]
    pub kind: ChannelType,
    parent_id: Option<ChannelId>,
    pub last_message_id: Option<MessageId>,
}

impl Channel {
    /// The channel that this is a thread of. A plain channel's `parent_id` is only its category.
    pub fn thread_of(&self) -> Option<ChannelId> {
        let thread = matches!(
            self.kind,
            ChannelType::PublicThread | ChannelType::PrivateThread | ChannelType::NewsThread
        );
        self.parent_id.filter(|_| thread)
    }
}

#[derive(Deserialize)]
pub struct Message {
    pub id: MessageId,
    pub channel_id: ChannelId,
    /// Given by the gateway only.
    pub guild_id: Option<GuildId>,
    #[serde(rename = "type")]
    pub kind: MessageType,
    pub author: User,
    pub webhook_id: Option<WebhookId>,
    pub edited_timestamp: Option<String>,
    #[serde(default)]
    pub mentions: Vec<User>,
    #[serde(default)]
    pub mention_roles: Vec<RoleId>,
    pub referenced_message: Option<Box<Message>>,
    /// What a forward carries.
    #[serde(default)]
    pub message_snapshots: Vec<Snapshot>,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Deserialize)]
pub struct Snapshot {
    pub message: Body,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Body {
    pub content: String,
    pub attachments: Vec<Attachment>,
    pub embeds: Value,
    pub components: Value,
}

#[derive(Deserialize)]
pub struct Attachment {
    pub filename: String,
    pub content_type: Option<String>,
    pub size: u64,
    pub url: String,
}

#[derive(Deserialize)]
pub struct Interaction {
    pub id: InteractionId,
    pub token: String,
    #[serde(rename = "type")]
    pub kind: InteractionType,
    pub channel_id: ChannelId,
    pub channel: Option<Channel>,
    pub guild_id: Option<GuildId>,
    /// In a server.
    pub member: Option<Member>,
    /// Anywhere else.
    pub user: Option<User>,
    pub message: Option<WithId<MessageId>>,
    pub data: Value,
}

#[derive(Deserialize)]
pub struct Member {
    pub user: User,
    /// They have yet to accept the server's rules.
    #[serde(default)]
    pending: bool,
    #[serde(default)]
    flags: u64,
}

impl Member {
    /// Whether it is a person whom the server has admitted in full.
    pub fn is_full(&self) -> bool {
        const IS_GUEST: u64 = 1 << 4;
        !self.user.bot && !self.pending && self.flags & IS_GUEST == 0
    }
}
