//! Other people's public profiles, read a few times a day with no account.

use std::time::Duration;

use assent_base::{
    egress::GivenBy,
    error::{Error, Result},
    text::clip,
};
use assent_core::{
    jobs::{Job, Lease, Placement, Worker},
    tenancy::{OrgId, orgs},
};
use assent_store::{Json, Reader, Store, Tx, id, record};
use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{
    Social,
    networks::{self, PublicProfile},
};
use crate::metric::Metric;

const READ_INTERVAL: Duration = Duration::from_hours(6);
const WEEK: Duration = Duration::from_hours(7 * 24);
const MAX_HANDLE_CHARS: usize = 100;
const BLUESKY_APPVIEW: &str = "https://public.api.bsky.app";

id!(WatchId);

record! {
    /// A public profile whose follower count the org tracks.
    pub struct Watch {
        pub id: WatchId,
        pub platform: String,
        pub handle: String,
        pub server: String,
        given_by: Json<GivenBy>,
        pub display_name: String,
        pub enabled: bool,
        /// Why the latest reading failed, if it did.
        pub last_error: Option<String>,
    }
}

record! {
    struct Reading {
        captured_at: Timestamp,
        followers: i64,
    }
}

/// A watched profile with its latest reading, as tools and the command line show it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WatchSummary {
    pub id: WatchId,
    pub provider: String,
    pub handle: String,
    pub server: String,
    pub display_name: String,
    pub enabled: bool,
    /// What `value` counts.
    pub metric: Metric,
    pub value: Option<i64>,
    pub captured_at: Option<String>,
    /// The change since the last reading that is at least a week old.
    pub change_in_week: Option<i64>,
    pub last_error: Option<String>,
}

impl Watch {
    /// `handle` is as people write it: `@ana.bsky.social`, `@ana@mastodon.social`.
    pub fn new(
        platform: &str,
        handle: &str,
        server: Option<Url>,
        given_by: GivenBy,
    ) -> Result<Self> {
        let platform = networks::named(platform)?.info().kind;
        let typed = handle.trim().trim_start_matches('@').to_lowercase();
        let (handle, host) = match typed.split_once('@') {
            Some((handle, host)) => (handle, Some(host)),
            None => (typed.as_str(), None),
        };
        let allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        if !(1..=MAX_HANDLE_CHARS).contains(&handle.len()) || !handle.chars().all(allowed) {
            return Err(Error::invalid(format!(
                "a handle is 1 to {MAX_HANDLE_CHARS} letters, digits and . _ -"
            )));
        }
        let server = match (server, host) {
            (Some(server), _) => server.into(),
            (None, None) if platform == "bluesky" => format!("{BLUESKY_APPVIEW}/"),
            (None, Some(host)) => format!("https://{host}/"),
            (None, None) => {
                return Err(Error::invalid(format!(
                    "say which server, as in @{handle}@mastodon.social"
                )));
            }
        };
        let id = WatchId::generate();
        let platform = platform.into();
        let handle = handle.into();
        let given_by = Json(given_by);
        Ok(Self {
            id,
            platform,
            handle,
            server,
            given_by,
            display_name: String::new(),
            enabled: true,
            last_error: None,
        })
    }

    /// Asks the network for the profile as it is now.
    pub async fn read(&self) -> Result<PublicProfile> {
        let server = Url::parse(&self.server)
            .map_err(|_| Error::invalid(format!("{} is not an address", self.server)))?;
        networks::named(&self.platform)?
            .public_profile(&server, self.given_by.0, &self.handle)
            .await
            .map_err(Error::invalid)
    }

    /// Sums it up with its stored readings.
    pub async fn describe(&self, store: &Store) -> Result<WatchSummary> {
        let sql = "SELECT captured_at, followers \
                   FROM watch_readings \
                   WHERE watch_id = $1 AND captured_at <= $2 \
                   ORDER BY captured_at DESC LIMIT 1";
        let reading_by = |time| {
            store
                .read(sql)
                .bind(self.id)
                .bind(time)
                .optional::<Reading>()
        };
        let latest = reading_by(Timestamp::MAX).await?;
        let week_ago = reading_by(store.clock().ago(WEEK)).await?;
        let followers = latest.as_ref().map(|reading| reading.followers);
        let change_in_week = followers
            .zip(week_ago)
            .map(|(now, then)| now.saturating_sub(then.followers));
        Ok(WatchSummary {
            id: self.id,
            provider: self.platform.clone(),
            handle: self.handle.clone(),
            server: self.server.clone(),
            display_name: self.display_name.clone(),
            enabled: self.enabled,
            metric: Metric::Followers,
            value: followers,
            captured_at: latest.map(|reading| format!("{:.0}", reading.captured_at)),
            change_in_week,
            last_error: self.last_error.clone(),
        })
    }
}

pub async fn all(db: &mut impl Reader, org: OrgId) -> Result<Vec<Watch>> {
    db.sql("SELECT * FROM watches WHERE org_id = $1 ORDER BY platform, handle")
        .bind(org)
        .all()
        .await
}

/// Finds an entry by id, or by handle where only one entry has it.
pub async fn find(db: &mut impl Reader, org: OrgId, typed: &str) -> Result<Watch> {
    let handle = typed
        .trim()
        .trim_start_matches('@')
        .split('@')
        .next()
        .unwrap_or_default()
        .to_lowercase();
    let mut found = all(db, org).await?;
    found.retain(|watch| watch.handle == handle || watch.id.to_string() == handle);
    match <[Watch; 1]>::try_from(found) {
        Ok([only]) => Ok(only),
        Err(none) if none.is_empty() => {
            Err(Error::not_found(format!("{typed} is not on the watchlist")))
        }
        Err(_) => Err(Error::invalid(format!(
            "several entries are {typed}; give the id from `assent watch list`"
        ))),
    }
}

pub async fn set_enabled(tx: &mut Tx, watch: &Watch, enabled: bool) -> Result<()> {
    tx.sql("UPDATE watches SET enabled = $2 WHERE id = $1")
        .bind(watch.id)
        .bind(enabled)
        .run()
        .await
        .map(drop)
}

pub async fn remove(tx: &mut Tx, watch: &Watch) -> Result<()> {
    let delete = tx.sql("DELETE FROM watches WHERE id = $1 RETURNING org_id");
    let org: Option<OrgId> = delete.bind(watch.id).optional().await?;
    match org {
        Some(org) => tx.signal_settings_of(org).await,
        None => Ok(()),
    }
}

async fn record_reading(tx: &mut Tx, watch: WatchId, profile: &PublicProfile) -> Result<()> {
    let now = tx.now();
    let update = tx.sql("UPDATE watches SET display_name = $2, last_error = NULL WHERE id = $1");
    update
        .bind(watch)
        .bind(clip(&profile.display_name, MAX_HANDLE_CHARS))
        .run()
        .await?;
    let insert = tx.sql(
        "INSERT INTO watch_readings (watch_id, captured_at, followers) \
         SELECT id, $2, $3 FROM watches \
         WHERE id = $1",
    );
    insert
        .bind(watch)
        .bind(now)
        .bind(profile.followers)
        .run()
        .await
        .map(drop)
}

/// The job that takes one reading of a profile, and queues the next.
#[derive(Serialize, Deserialize)]
pub struct ReadProfile {
    org: OrgId,
    watch: WatchId,
}

impl Job for ReadProfile {
    const KIND: &'static str = "read_profile";
}

impl Social {
    /// Adds an entry with its first reading.
    pub async fn watch(
        &self,
        tx: &mut Tx,
        org: OrgId,
        watch: &Watch,
        first: &PublicProfile,
    ) -> Result<()> {
        orgs::lock(tx, org).await?;
        let insert = tx.sql(
            "INSERT INTO watches (id, org_id, platform, handle, server, given_by, display_name) \
             VALUES ($1, $2, $3, $4, $5, $6, '') \
             ON CONFLICT DO NOTHING",
        );
        let added = insert
            .bind(watch.id)
            .bind(org)
            .bind(&watch.platform)
            .bind(&watch.handle)
            .bind(&watch.server)
            .bind(&watch.given_by)
            .run()
            .await?;
        if added == 0 {
            return Err(Error::invalid(format!(
                "{} is already on the watchlist",
                watch.handle
            )));
        }
        record_reading(tx, watch.id, first).await?;
        tx.signal_settings_of(org).await?;
        let job = ReadProfile {
            org,
            watch: watch.id,
        };
        self.read_later(tx, &job).await
    }

    async fn read_later(&self, tx: &mut Tx, job: &ReadProfile) -> Result<()> {
        let placement = Placement {
            not_before: Some(tx.now() + READ_INTERVAL),
            ..Placement::default()
        };
        self.queue.enqueue(tx, placement, job).await
    }
}

#[async_trait]
impl Worker<ReadProfile> for Social {
    async fn work(&self, job: ReadProfile, lease: &mut Lease) -> Result<()> {
        let select = self
            .store
            .read("SELECT * FROM watches WHERE org_id = $1 AND id = $2")
            .bind(job.org)
            .bind(job.watch);
        let Some(watch) = select.optional::<Watch>().await? else {
            return Ok(());
        };
        let reading = if watch.enabled {
            Some(watch.read().await)
        } else {
            None
        };
        let mut tx = self.store.begin().await?;
        match reading {
            Some(Ok(profile)) => record_reading(&mut tx, watch.id, &profile).await?,
            Some(Err(error)) => {
                tx.sql("UPDATE watches SET last_error = $2 WHERE id = $1")
                    .bind(watch.id)
                    .bind(error.to_string())
                    .run()
                    .await?;
            }
            None => {}
        }
        self.read_later(&mut tx, &job).await?;
        lease.finish(tx).await
    }

    async fn give_up(&self, job: ReadProfile, lease: &mut Lease) -> Result<()> {
        let mut tx = self.store.begin().await?;
        self.read_later(&mut tx, &job).await?;
        lease.finish(tx).await
    }
}
