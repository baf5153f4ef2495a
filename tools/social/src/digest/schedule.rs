//! When an org's digest is due.
//!
//! Each org that has a reader has a timer, on the scheduler that routines use. A row claims the
//! org's week, so setting that timer again writes no second digest.

use assent_base::error::Result;
use assent_core::{
    jobs::{
        Job, Placement, Queue,
        timers::{Due, TimedWork, Timer, TimerKey},
    },
    tenancy::{Org, OrgId, orgs},
    time::{CronLine, Schedule, when},
};
use assent_store::{Reader, Store, Tx};
use async_trait::async_trait;
use jiff::{Timestamp, civil::Weekday, tz::TimeZone};
use serde::{Deserialize, Serialize};

use crate::notify::Topic;

const HOUR: i8 = 7;
const AT_ONCE: u8 = 2;

/// The job that writes one org's digest of one week.
#[derive(Serialize, Deserialize)]
pub struct Digest {
    pub org: OrgId,
    pub week: String,
}

impl Job for Digest {
    const KIND: &'static str = "digest";
}

impl Digest {
    fn due(org: &Org, now: Timestamp) -> Option<Self> {
        let local = org.timezone.to_datetime(now);
        let is_due = local.weekday() == Weekday::Monday && local.hour() >= HOUR;
        is_due.then(|| Self {
            org: org.id,
            week: local.strftime("%G-W%V").to_string(),
        })
    }

    /// Returns whether the week was still to be claimed.
    async fn claim(&self, tx: &mut Tx) -> Result<bool> {
        let sql = "INSERT INTO digests (org_id, week) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        Ok(tx.sql(sql).bind(self.org).bind(&self.week).run().await? == 1)
    }
}

/// The key of an org's timer.
#[derive(Clone, Serialize, Deserialize)]
pub struct DigestTimer(OrgId);

impl TimerKey for DigestTimer {
    const KIND: &'static str = "digest_timer";

    fn group(&self) -> String {
        self.0.to_string()
    }

    fn name(&self) -> String {
        String::new()
    }
}

/// Sets an org's timer. It counts from midnight, so on a Monday that week's digest is not missed.
pub async fn set_timer(tx: &mut Tx, queue: &Queue, org: &Org) -> Result<()> {
    orgs::lock(tx, org.id).await?;
    let schedule = Schedule::Cron(CronLine::parse(&format!("0 {HOUR} * * MON"))?);
    let midnight = when::start_of(org.today(tx.now()), &org.timezone)?;
    match Timer::after(DigestTimer(org.id), schedule, midnight, &org.timezone) {
        Some(timer) => timer.set(tx, queue).await,
        None => Ok(()),
    }
}

pub struct TimedDigests {
    pub queue: Queue,
    pub is_enabled: bool,
}

#[async_trait]
impl TimedWork<DigestTimer> for TimedDigests {
    async fn zone(&self, tx: &mut Tx, key: &DigestTimer) -> Result<Option<TimeZone>> {
        orgs::lock(tx, key.0).await?;
        match orgs::get(tx, key.0).await {
            Ok(org) => Ok(Some(org.timezone)),
            Err(gone) if gone.is_refusal() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// A week whose Monday went by while no node ran has no digest.
    async fn start(&self, tx: &mut Tx, key: &DigestTimer, _: Due) -> Result<()> {
        let org = orgs::get(tx, key.0).await?;
        let Some(job) = Digest::due(&org, tx.now()).filter(|_| self.is_enabled) else {
            return Ok(());
        };
        if !job.claim(tx).await? {
            return Ok(());
        }
        let lane = job.org.to_string().bytes().fold(0, u8::wrapping_add) % AT_ONCE;
        let placement = Placement {
            lane: Some(format!("digest:{lane}")),
            ..Placement::default()
        };
        self.queue.enqueue(tx, placement, &job).await
    }
}

/// For a restored backup, which does not know whether they were sent.
pub async fn skip_due(tx: &mut Tx, queue: &Queue) -> Result<()> {
    queue.take_all::<Digest>(tx, None).await?;
    // A node that starts sets them again.
    queue.take_all::<Timer<DigestTimer>>(tx, None).await?;
    let now = tx.now();
    for due in orgs::all(tx)
        .await?
        .iter()
        .filter_map(|org| Digest::due(org, now))
    {
        due.claim(tx).await?;
    }
    tx.sql("UPDATE digests SET outcome = 'restored' WHERE outcome IS NULL")
        .run()
        .await
        .map(drop)
}

/// Sets the timer of each org that has a reader.
pub async fn set_timers(mut store: &Store, queue: &Queue) -> Result<()> {
    let select = store.read("SELECT DISTINCT org_id FROM subscriptions WHERE topic = $1");
    for org in select.bind(Topic::Digest).all::<OrgId>().await? {
        let org = orgs::get(&mut store, org).await?;
        let mut tx = store.begin().await?;
        set_timer(&mut tx, queue, &org).await?;
        tx.commit().await?;
    }
    Ok(())
}
