//! `assent watch`

use anyhow::Result;
use assent_base::{egress::GivenBy, text::count};
use assent_social::{Social, watchlist, watchlist::Watch};
use assent_store::Store;
use serde_json::json;
use url::Url;

use super::{OrgFlag, Report};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Follow a public profile's follower count
    Add {
        #[arg(value_parser = ["bluesky", "mastodon"], ignore_case = true)]
        platform: String,
        /// Such as acme.bsky.social or acme@mastodon.social
        handle: String,
        /// Where to read it, if not from the public Bluesky AppView or the server in the handle
        #[arg(long, value_name = "URL")]
        server: Option<Url>,
        #[command(flatten)]
        org: OrgFlag,
    },
    /// Show the watched profiles
    List(OrgFlag),
    /// Stop reading a profile, and keep its readings
    Disable(ProfileArg),
    /// Read a disabled profile again
    Enable(ProfileArg),
    /// Forget a profile and its readings
    Remove(ProfileArg),
}

#[derive(clap::Args)]
pub struct ProfileArg {
    /// The profile's handle, or its id in the list
    handle: String,
    #[command(flatten)]
    org: OrgFlag,
}

impl Command {
    pub async fn run(self, mut store: &Store, social: &Social) -> Result<Report> {
        let (target, enabled) = match self {
            Self::Add {
                platform,
                handle,
                server,
                org,
            } => {
                let org = org.resolve(store).await?;
                let watch = Watch::new(&platform, &handle, server, GivenBy::Operator)?;
                let profile = watch.read().await?;
                let mut tx = store.begin().await?;
                social.watch(&mut tx, org.id, &watch, &profile).await?;
                tx.commit().await?;
                let text = format!(
                    "Watching {}, who has {}.",
                    watch.handle,
                    count(profile.followers, "follower")
                );
                return Ok(Report::new(
                    json!({ "id": watch.id, "followers": profile.followers }),
                    text,
                ));
            }
            Self::List(org) => {
                let org = org.resolve(store).await?;
                let mut rows = Vec::new();
                for watch in watchlist::all(&mut store, org.id).await? {
                    let mut row = serde_json::json!(watch.describe(store).await?);
                    row["followers"] = row["value"].clone();
                    row["error"] = watch.last_error.into();
                    rows.push(row);
                }
                let columns = ["provider", "handle", "id", "followers", "enabled", "error"];
                return Ok(Report::table(
                    rows,
                    &columns,
                    "Nobody is watched yet; see `assent watch add --help`.",
                ));
            }
            Self::Disable(target) => (target, Some(false)),
            Self::Enable(target) => (target, Some(true)),
            Self::Remove(target) => (target, None),
        };
        let org = target.org.resolve(store).await?;
        let mut tx = store.begin().await?;
        let watch = watchlist::find(&mut tx, org.id, &target.handle).await?;
        let state = match enabled {
            Some(enabled) => watchlist::set_enabled(&mut tx, &watch, enabled)
                .await
                .map(|()| if enabled { "enabled" } else { "disabled" }),
            None => watchlist::remove(&mut tx, &watch).await.map(|()| "removed"),
        }?;
        tx.commit().await?;
        Ok(Report::new(
            json!({ "id": watch.id }),
            format!("{} is {state}.", watch.handle),
        ))
    }
}
