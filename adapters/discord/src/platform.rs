//! Discord as a [`Platform`]: its settings, their check, and the opening of a bot.

use std::sync::Arc;

use assent_adapter::{
    AccountId, Adapter, BotSetup, Error, ErrorKind, Overhears, Platform, Profile, Result, Setting,
    Settings, Transport, WorkspaceId,
};
use async_trait::async_trait;
use serenity::all::{CreateBotAuthParameters, GuildId, Permissions, Scope};

use crate::{
    api::Api,
    bot::Bot,
    channel_cache::ChannelCache,
    progress::{self, Progress},
    route::Route,
    state::BotState,
    wire::{Application, User, parse_id},
};

/// The Discord platform.
pub struct Discord;

const SETTINGS: &[Setting] = &[
    Setting {
        key: "token",
        about: "The token on the Bot page of the Developer Portal",
        secret: true,
    },
    Setting {
        key: "threads",
        about: "off (the default), or on to open a thread under each question in a channel",
        secret: false,
    },
    Setting {
        key: "api_url",
        about: "The origin of a proxy for Discord's API",
        secret: false,
    },
];

const PERMISSIONS: Permissions = Permissions::VIEW_CHANNEL
    .union(Permissions::SEND_MESSAGES)
    .union(Permissions::SEND_MESSAGES_IN_THREADS)
    .union(Permissions::CREATE_PUBLIC_THREADS)
    .union(Permissions::READ_MESSAGE_HISTORY)
    .union(Permissions::ATTACH_FILES);

#[async_trait]
impl Platform for Discord {
    fn name(&self) -> &'static str {
        "discord"
    }

    fn settings(&self) -> &'static [Setting] {
        SETTINGS
    }

    fn cursor_key(&self, _: &Profile) -> Option<String> {
        Some(progress::KEY.to_owned())
    }

    fn transport(&self, _settings: &Settings) -> Result<Transport> {
        Ok(Transport::Connection)
    }

    async fn check(&self, settings: &mut Settings) -> Result<Profile> {
        opens_threads(settings)?;
        let api = Api::new(settings)?;
        let me: User = api.get(Route::UserMe).await?;
        let application: Application = api.get(Route::Oauth2ApplicationCurrent).await?;
        if application
            .interactions_endpoint_url
            .as_ref()
            .is_some_and(|url| !url.is_empty())
        {
            let cause = "the app has an Interactions Endpoint URL, which would get every button \
                         press: clear it";
            return Err(Error::new(ErrorKind::BadSettings, cause));
        }
        let invite = CreateBotAuthParameters::new()
            .client_id(application.id)
            .scopes(&[Scope::Bot, Scope::ApplicationsCommands])
            .permissions(PERMISSIONS);
        let mut next_steps = vec![format!("Invite the bot to a server: {}", invite.build())];
        if !application.reads_content() {
            next_steps.push(
                "For a bare YES or a follow-up to be heard in a server, turn on Message Content \
                 Intent on the Bot page. Mentions, buttons, commands and direct chats work \
                 without it."
                    .to_owned(),
            );
        }
        let account = AccountId::new(me.id);
        let handle = format!("@{}", me.username);
        Ok(Profile {
            account,
            handle,
            detail: application.id.to_string(),
            next_steps,
        })
    }

    async fn overhears(&self, settings: &Settings) -> Result<Overhears> {
        let api = Api::new(settings)?;
        let application: Application = api.get(Route::Oauth2ApplicationCurrent).await?;
        Ok(if application.reads_content() {
            Overhears::PeopleAndBots
        } else {
            Overhears::Nobody
        })
    }

    async fn open(&self, setup: BotSetup) -> Result<Arc<dyn Adapter>> {
        let api = Api::new(&setup.settings)?;
        let me = parse_id(setup.profile.account.as_str())?;
        let application = parse_id(&setup.profile.detail)?;
        let owner = format!("{me} at {}", api.origin());
        let progress = Progress::recall(setup.host.clone(), owner).await?;
        let state = BotState {
            api,
            host: setup.host,
            me,
            application,
            opens_threads: opens_threads(&setup.settings)?,
            acknowledging: Default::default(),
            channel_cache: ChannelCache::default(),
            last_forwards: Default::default(),
            progress,
            content_refused: false.into(),
            reads_content: false.into(),
        };
        Ok(Arc::new(Bot {
            state,
            commands: setup.commands,
        }))
    }

    /// Anyone may be able to add the bot to a server of their own, so one must be named.
    fn workspace(&self, _profile: &Profile, typed: Option<&str>) -> Result<WorkspaceId> {
        let why = "name the Discord server (on the command line: --server ID); Copy Server ID, in \
                   Developer Mode, gives it";
        let typed = typed.ok_or_else(|| Error::new(ErrorKind::BadSettings, why))?;
        parse_id::<GuildId>(typed.trim()).map(WorkspaceId::new)
    }

    fn connect_link(&self, profile: &Profile, _code: &str) -> Option<String> {
        Some(format!("https://discord.com/users/{}", profile.account))
    }
}

fn opens_threads(settings: &Settings) -> Result<bool> {
    Ok(settings.choice("threads", &["off", "on"])? == "on")
}
