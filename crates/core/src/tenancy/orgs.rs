use assent_base::error::{Error, Result};
use assent_store::{Reader, Signal, Tx, id, record};
use jiff::{Timestamp, civil::Date, tz::TimeZone};

use super::{clean_name, name_key};

id!(OrgId);

record! {
    #[derive(Clone, Debug)]
    pub struct Org {
        pub id: OrgId,
        pub name: String,
        pub timezone: TimeZone,
        /// An admin has stopped every write.
        pub frozen: bool,
    }
}

impl Org {
    pub fn today(&self, now: Timestamp) -> Date {
        self.timezone.to_datetime(now).date()
    }
}

pub async fn create(tx: &mut Tx, name: &str, timezone: TimeZone) -> Result<Org> {
    let org = Org {
        id: OrgId::generate(),
        name: clean_name(name)?,
        timezone,
        frozen: false,
    };
    let now = tx.now();
    let insert = tx.sql(
        "INSERT INTO orgs (id, name, name_key, timezone, created_at) VALUES ($1, $2, $3, $4, $5) \
         ON CONFLICT (name_key) DO NOTHING",
    );
    match insert
        .bind(org.id)
        .bind(&org.name)
        .bind(name_key(name))
        .bind(&org.timezone)
        .bind(now)
        .run()
        .await?
    {
        0 => Err(Error::invalid(format!(
            "there is already an org named {}",
            org.name
        ))),
        _ => Ok(org),
    }
}

pub async fn get(db: &mut impl Reader, org: OrgId) -> Result<Org> {
    let found = db
        .sql("SELECT * FROM orgs WHERE id = $1")
        .bind(org)
        .optional()
        .await?;
    found.ok_or_else(|| Error::not_found("that org no longer exists"))
}

/// For the operator alone.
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

/// For the operator alone.
pub async fn all(db: &mut impl Reader) -> Result<Vec<Org>> {
    db.sql("SELECT * FROM orgs ORDER BY name_key").all().await
}

pub async fn set_timezone(tx: &mut Tx, org: OrgId, timezone: &TimeZone) -> Result<()> {
    tx.sql("UPDATE orgs SET timezone = $2 WHERE id = $1")
        .bind(org)
        .bind(timezone)
        .run()
        .await
        .map(drop)
}

/// Returns whether that changed anything.
pub async fn set_frozen(tx: &mut Tx, org: OrgId, frozen: bool) -> Result<bool> {
    let update = tx.sql("UPDATE orgs SET frozen = $2 WHERE id = $1 AND frozen <> $2");
    Ok(update.bind(org).bind(frozen).run().await? == 1)
}

/// Deletes the org and all that is its own, but for its audit log.
pub async fn remove(tx: &mut Tx, org: OrgId) -> Result<()> {
    tx.sql("DELETE FROM orgs WHERE id = $1")
        .bind(org)
        .run()
        .await?;
    tx.signal(Signal::Settings).await
}

/// Puts an org's ledger and audit log in this transaction's hands alone. Take it before enqueueing
/// anything, so that all transactions take their locks in one order.
pub async fn lock(tx: &mut Tx, org: OrgId) -> Result<()> {
    tx.lock(&format!("org:{org}")).await
}
