//! `assent channel`

use anyhow::{Result, bail};
use assent_adapter::ErrorKind;
use assent_base::egress::GivenBy;
use assent_core::audit::Actor::Operator;
use assent_social::{
    Social, channels, channels::Channel, manage, networks, networks::ChannelSetup, when,
};
use assent_store::Store;
use serde_json::json;

use super::{OrgFlag, Report, SetFlags, ask};
use crate::{removal, removal::Removals};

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
        target: Target,
        /// Such as 09:00 5pm
        #[arg(required = true)]
        times: Vec<String>,
    },
    /// Stop publishing to a channel, and keep its posts
    Disable(Target),
    /// Publish to a disabled channel again
    Enable(Target),
    /// Forget a channel. What it published stays on its network
    Remove {
        #[command(flatten)]
        target: Target,
        /// Also forget its posts, if it has any
        #[arg(long)]
        with_posts: bool,
    },
}

#[derive(clap::Args)]
pub struct Target {
    /// The channel's name or id
    channel: String,
    #[command(flatten)]
    org: OrgFlag,
}

impl Target {
    async fn resolve(&self, mut store: &Store) -> Result<Channel> {
        let org = self.org.resolve(store).await?;
        Ok(channels::find(&mut store, org.id, &self.channel).await?)
    }
}

fn kinds() -> Vec<&'static str> {
    networks::ALL
        .iter()
        .map(|network| network.info().kind)
        .collect()
}

impl Command {
    pub async fn run(
        self,
        mut store: &Store,
        social: &Social,
        removals: &Removals,
    ) -> Result<Report> {
        match self {
            Self::Add {
                kind,
                name,
                org,
                set,
            } => {
                let channel = add(store, social, &kind, name.as_deref(), &org, &set).await?;
                let described = serde_json::json!(social.describe(&channel));
                let place = described["handle"]
                    .as_str()
                    .map(|handle| format!(": {handle}"))
                    .unwrap_or_default();
                let name = channel.typed_name();
                let text = format!(
                    "Added {}{place}\nTry it in chat: /post to {name} now Hello",
                    channel.name
                );
                Ok(Report::new(described, text))
            }
            Self::List(org) => {
                let org = org.resolve(store).await?;
                let rows = channels::all(&mut store, org.id)
                    .await?
                    .into_iter()
                    .map(|channel| {
                        let mut row = serde_json::json!(social.describe(&channel));
                        row["status"] = channel
                            .check_usable()
                            .map_or_else(|why| why.to_string(), |()| "ok".into())
                            .into();
                        row
                    });
                let empty =
                    "No channels yet. `assent channel add feed` makes one that needs no account.";
                Ok(Report::table(
                    rows.collect(),
                    &["name", "platform", "id", "handle", "status"],
                    empty,
                ))
            }
            Self::Times { target, times } => {
                let channel = target.resolve(store).await?;
                let times = times
                    .iter()
                    .map(|time| when::time_of_day(time))
                    .collect::<Result<Vec<_>, _>>()?;
                manage::set_times(store, Operator, &channel, &times).await?;
                let times: Vec<_> = times
                    .iter()
                    .map(|time| time.strftime("%H:%M").to_string())
                    .collect();
                Ok(Report::new(
                    json!({ "id": channel.id, "times": times }),
                    format!("{} posts at {}.", channel.name, times.join(", ")),
                ))
            }
            Self::Disable(target) => set_disabled(store, &target, true).await,
            Self::Enable(target) => set_disabled(store, &target, false).await,
            Self::Remove { target, with_posts } => {
                let channel = target.resolve(store).await?;
                let ended = removals.channel(Operator, &channel, with_posts).await?;
                Ok(Report::new(
                    json!({ "id": channel.id, "ended": ended }),
                    removal::report(&channel.name, &ended),
                ))
            }
        }
    }
}

async fn add(
    store: &Store,
    social: &Social,
    kind: &str,
    name: Option<&str>,
    org: &OrgFlag,
    set: &SetFlags,
) -> Result<Channel> {
    let network = networks::named(kind)?;
    let org = org.resolve(store).await?.id;
    let given_by = GivenBy::Operator;
    let about = network.info();
    let mut credentials = set.read()?;
    loop {
        let applicant = ChannelSetup {
            store,
            org,
            credentials: &credentials,
            given_by,
        };
        match manage::check(network, applicant).await {
            Ok(account) => {
                return Ok(manage::add(social, Operator, network, applicant, account, name).await?);
            }
            Err(error) => match about
                .credentials
                .iter()
                .find(|it| error.kind == ErrorKind::MissingSetting(it.key))
            {
                Some(missing) => ask(missing, &mut credentials)?,
                None => bail!(error),
            },
        }
    }
}

async fn set_disabled(store: &Store, target: &Target, disabled: bool) -> Result<Report> {
    let channel = target.resolve(store).await?;
    let state = if disabled { "disabled" } else { "enabled" };
    manage::set_disabled(store, Operator, &channel, disabled).await?;
    Ok(Report::new(
        json!({ "id": channel.id, "disabled": disabled }),
        format!("{} is {state}.", channel.name),
    ))
}
