//! Orgs: the tenants. Nothing of one org is visible to another.

use assent_base::{
    error::{Error, Result},
    language::Language,
};
use assent_store::{Reader, SettingsKey, Signal, Tx, id, record};
use jiff::{Timestamp, civil::Date, tz::TimeZone};

use super::{name_key, names::clean_org_name};
use crate::{jobs::timers, say};

id! {
    /// Identifies an org. Every query on an org's data takes one.
    OrgId
}

impl SettingsKey for OrgId {
    fn owner(&self) -> String {
        self.to_string()
    }
}

record! {
    /// A team that uses the gateway, with its own members, settings and audit log.
    #[derive(Clone, Debug)]
    pub struct Org {
        pub id: OrgId,
        pub name: String,
        pub timezone: TimeZone,
        /// The language of its cards, and of each member who has chosen none.
        pub language: Language,
        /// An admin has stopped every write.
        pub frozen: bool,
    }
}

impl Org {
    /// The date in the org's time zone.
    pub fn today(&self, now: Timestamp) -> Date {
        self.timezone.to_datetime(now).date()
    }
}

pub async fn create(tx: &mut Tx, name: &str, timezone: TimeZone) -> Result<Org> {
    let org = Org {
        id: OrgId::generate(),
        name: clean_org_name(name)?,
        timezone,
        language: Language::ENGLISH,
        frozen: false,
    };
    let now = tx.now();
    let insert = tx.sql(
        "INSERT INTO orgs (id, name, name_key, timezone, created_at)
         VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (name_key) DO NOTHING",
    );
    let inserted = insert
        .bind(org.id)
        .bind(&org.name)
        .bind(name_key(name))
        .bind(&org.timezone)
        .bind(now)
        .run()
        .await?;
    if inserted == 0 {
        return Err(Error::invalid(format!(
            "there is already an org named {}",
            org.name
        )));
    }
    Ok(org)
}

pub async fn get(db: &mut impl Reader, org: OrgId) -> Result<Org> {
    let found = db
        .sql("SELECT * FROM orgs WHERE id = $1")
        .bind(org)
        .optional()
        .await?;
    found.ok_or_else(|| Error::not_found(say::tenancy::org_is_gone()))
}

/// Finds an org by name. Only the operator may look across orgs.
pub async fn named(db: &mut impl Reader, name: &str) -> Result<Org> {
    let found = db
        .sql("SELECT * FROM orgs WHERE name_key = $1")
        .bind(name_key(name))
        .optional()
        .await?;
    found.ok_or_else(|| {
        Error::not_found(format!(
            "there is no org named {name}; `assent org list` shows them"
        ))
    })
}

/// Every org, by name. Only the operator may look across orgs.
pub async fn all(db: &mut impl Reader) -> Result<Vec<Org>> {
    db.sql("SELECT * FROM orgs ORDER BY name_key").all().await
}

/// The org, if there is exactly one.
pub async fn only(db: &mut impl Reader) -> Result<Option<OrgId>> {
    let ids: Vec<OrgId> = db.sql("SELECT id FROM orgs LIMIT 2").all().await?;
    Ok(ids.first().copied().filter(|_| ids.len() == 1))
}

pub async fn set_timezone(tx: &mut Tx, org: OrgId, timezone: &TimeZone) -> Result<()> {
    lock(tx, org).await?;
    tx.sql("UPDATE orgs SET timezone = $2 WHERE id = $1")
        .bind(org)
        .bind(timezone)
        .run()
        .await?;
    timers::recheck(tx, &org.to_string()).await
}

pub async fn set_language(tx: &mut Tx, org: OrgId, language: Language) -> Result<()> {
    let update = tx.sql("UPDATE orgs SET language = $2 WHERE id = $1");
    update.bind(org).bind(language).run().await?;
    Ok(())
}

/// Returns whether that changed anything.
pub async fn set_frozen(tx: &mut Tx, org: OrgId, frozen: bool) -> Result<bool> {
    let update = tx.sql("UPDATE orgs SET frozen = $2 WHERE id = $1 AND frozen <> $2");
    Ok(update.bind(org).bind(frozen).run().await? == 1)
}

/// Deletes the org and all its rows, except its audit log.
pub async fn remove(tx: &mut Tx, org: OrgId) -> Result<()> {
    tx.sql("DELETE FROM orgs WHERE id = $1")
        .bind(org)
        .run()
        .await?;
    tx.signal(Signal::Settings).await
}

/// Keeps other transactions out of the org's actions and audit log until this one ends. Take it
/// before enqueueing a job, so that all transactions take their locks in the same order.
pub async fn lock(tx: &mut Tx, org: OrgId) -> Result<()> {
    tx.lock(&lock_name(org)).await
}

/// Like [`lock`], [deferred](Tx::defer_lock).
pub async fn defer_lock(tx: &mut Tx, org: OrgId) -> Result<()> {
    tx.defer_lock(&lock_name(org)).await
}

fn lock_name(org: OrgId) -> String {
    format!("org:{org}")
}
