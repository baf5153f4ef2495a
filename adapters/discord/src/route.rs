//! The endpoints of Discord's REST API that assent calls.

use serenity::all::{ApplicationId, ChannelId, GuildId, InteractionId, MessageId, UserId};

/// An endpoint, with the ids in its path.
#[derive(Clone, Copy)]
pub enum Route<'a> {
    Channel {
        channel_id: ChannelId,
    },
    ChannelMessage {
        channel_id: ChannelId,
        message_id: MessageId,
    },
    ChannelMessages {
        channel_id: ChannelId,
    },
    ChannelTyping {
        channel_id: ChannelId,
    },
    Commands {
        application_id: ApplicationId,
    },
    FollowUp {
        application_id: ApplicationId,
        token: &'a str,
    },
    GatewayBot,
    GuildChannels {
        guild_id: GuildId,
    },
    GuildMember {
        guild_id: GuildId,
        user_id: UserId,
    },
    GuildRoles {
        guild_id: GuildId,
    },
    GuildThreadsActive {
        guild_id: GuildId,
    },
    InteractionResponse {
        interaction_id: InteractionId,
        token: &'a str,
    },
    MessageThreads {
        channel_id: ChannelId,
        message_id: MessageId,
    },
    Oauth2ApplicationCurrent,
    User {
        user_id: UserId,
    },
    UserMe,
    UserMeDmChannels,
    UserMeGuilds,
}

impl Route<'_> {
    /// What follows the origin.
    pub fn path(self) -> String {
        let path = match self {
            Self::Channel { channel_id } => format!("channels/{channel_id}"),
            Self::ChannelMessage {
                channel_id,
                message_id,
            } => format!("channels/{channel_id}/messages/{message_id}"),
            Self::ChannelMessages { channel_id } => format!("channels/{channel_id}/messages"),
            Self::ChannelTyping { channel_id } => format!("channels/{channel_id}/typing"),
            Self::Commands { application_id } => format!("applications/{application_id}/commands"),
            Self::FollowUp {
                application_id,
                token,
            } => format!("webhooks/{application_id}/{token}"),
            Self::MessageThreads {
                channel_id,
                message_id,
            } => format!("channels/{channel_id}/messages/{message_id}/threads"),
            Self::GatewayBot => "gateway/bot".to_owned(),
            Self::GuildChannels { guild_id } => format!("guilds/{guild_id}/channels"),
            Self::GuildMember { guild_id, user_id } => {
                format!("guilds/{guild_id}/members/{user_id}")
            }
            Self::GuildRoles { guild_id } => format!("guilds/{guild_id}/roles"),
            Self::GuildThreadsActive { guild_id } => format!("guilds/{guild_id}/threads/active"),
            Self::InteractionResponse {
                interaction_id,
                token,
            } => format!("interactions/{interaction_id}/{token}/callback"),
            Self::Oauth2ApplicationCurrent => "oauth2/applications/@me".to_owned(),
            Self::User { user_id } => format!("users/{user_id}"),
            Self::UserMe => "users/@me".to_owned(),
            Self::UserMeDmChannels => "users/@me/channels".to_owned(),
            Self::UserMeGuilds => "users/@me/guilds".to_owned(),
        };
        format!("/api/v10/{path}")
    }
}
