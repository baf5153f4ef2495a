//! `assent channel`

use anyhow::Result;
use assent_social::{Social, channels, channels::Channel, networks, when};
use assent_store::Store;
use serde_json::json;

use super::{OrgFlag, Report, SetFlags, flags::ask_for_missing, report::added_or_replaced};
use crate::{
    admin::{self, Admin, channels::ChannelRequest},
    removal,
    removal::Removals,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Connect an account to publish to, or give one new credentials
    Add {
        #[arg(value_parser = kinds(), ignore_case = true)]
        kind: String,
        /// What people call it in chat; the network's name by default
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        org: OrgFlag,
        #[command(flatten)]
        set: SetFlags,
    },
    /// Show the org's channels
    List(OrgFlag),
    /// Set the times of day that `/post next` fills, in the org's time zone
    Times {
        #[command(flatten)]
        target: ChannelArg,
        /// Such as 09:00 5pm
        #[arg(required = true)]
        times: Vec<String>,
    },
    /// Stop publishing to a channel, and keep its posts
    Disable(ChannelArg),
    /// Publish to a disabled channel again
    Enable(ChannelArg),
    /// Forget a channel. What it published stays on its network
    Remove {
        #[command(flatten)]
        target: ChannelArg,
        /// Also forget its posts, if it has any
        #[arg(long)]
        with_posts: bool,
    },
}

#[derive(clap::Args)]
pub struct ChannelArg {
    /// The channel's name or id
    channel: String,
    #[command(flatten)]
    org: OrgFlag,
}

impl ChannelArg {
    async fn resolve<'a>(&self, mut store: &'a Store) -> Result<(Admin<'a>, Channel)> {
        let admin = self.org.admin(store).await?;
        let channel = channels::find(&mut store, admin.org().id, &self.channel).await?;
        Ok((admin, channel))
    }
}

fn kinds() -> Vec<&'static str> {
    networks::ALL
        .iter()
        .map(|network| network.info().kind)
        .collect()
}

impl Command {
    pub async fn run(self, store: &Store, social: &Social, removals: &Removals) -> Result<Report> {
        match self {
            Self::Add {
                kind,
                name,
                org,
                set,
            } => {
                add(
                    &org.admin(store).await?,
                    social,
                    &kind,
                    name.as_deref(),
                    &set,
                )
                .await
            }
            Self::List(org) => list(store, social, &org).await,
            Self::Times { target, times } => set_times(store, &target, &times).await,
            Self::Disable(target) => set_disabled(store, &target, true).await,
            Self::Enable(target) => set_disabled(store, &target, false).await,
            Self::Remove { target, with_posts } => {
                let (admin, channel) = target.resolve(store).await?;
                let ended = admin::channels::remove(&admin, removals, &channel, with_posts).await?;
                let json = json!({ "id": channel.id, "ended": ended });
                Ok(Report::new(json, removal::report(&channel.name, &ended)))
            }
        }
    }
}

async fn add(
    admin: &Admin<'_>,
    social: &Social,
    kind: &str,
    name: Option<&str>,
    set: &SetFlags,
) -> Result<Report> {
    let network = networks::named(kind)?;
    let mut credentials = set.read()?;
    let (channel, has_replaced) = loop {
        let request = ChannelRequest {
            network,
            name,
            credentials: credentials.clone(),
        };
        let has_replaced = request.existing(admin).await?.is_some();
        match admin::channels::add(admin, social, request).await {
            Ok(channel) => break (channel, has_replaced),
            Err(error) => ask_for_missing(error, network.info().credentials, &mut credentials)?,
        }
    };
    let described = social.describe(&channel);
    let handle = described.handle.as_deref();
    let place = handle
        .map(|handle| format!(": {handle}"))
        .unwrap_or_default();
    let text = format!(
        "{} {}{place}\nTry it in chat: /post to {} now Hello",
        added_or_replaced(has_replaced),
        channel.name,
        channel.typed_name()
    );
    Ok(Report::new(json!(described), text))
}

async fn list(mut store: &Store, social: &Social, org: &OrgFlag) -> Result<Report> {
    let org = org.resolve(store).await?;
    let mut rows = Vec::new();
    for channel in channels::all(&mut store, org.id).await? {
        let mut row = json!(social.describe(&channel));
        row["status"] = match channel.check_usable() {
            Ok(()) => "ok".into(),
            Err(why) => why.to_string().into(),
        };
        rows.push(row);
    }
    let columns = ["name", "platform", "id", "handle", "status"];
    let empty = "No channels yet. `assent channel add feed` makes one that needs no account.";
    Ok(Report::table(rows, &columns, empty))
}

async fn set_times(store: &Store, target: &ChannelArg, typed: &[String]) -> Result<Report> {
    let (admin, channel) = target.resolve(store).await?;
    let mut times = Vec::new();
    for time in typed {
        times.push(when::time_of_day(time)?);
    }
    admin::channels::set_times(&admin, &channel, &times).await?;
    let times: Vec<_> = times
        .iter()
        .map(|time| time.strftime("%H:%M").to_string())
        .collect();
    let text = format!("{} posts at {}.", channel.name, times.join(", "));
    Ok(Report::new(
        json!({ "id": channel.id, "times": times }),
        text,
    ))
}

async fn set_disabled(store: &Store, target: &ChannelArg, disabled: bool) -> Result<Report> {
    let (admin, channel) = target.resolve(store).await?;
    admin::channels::set_disabled(&admin, &channel, disabled).await?;
    let state = if disabled { "disabled" } else { "enabled" };
    let json = json!({ "id": channel.id, "disabled": disabled });
    Ok(Report::new(json, format!("{} is {state}.", channel.name)))
}
