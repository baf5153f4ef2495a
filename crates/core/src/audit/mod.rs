//! The audit log: append-only, and a keyed hash chain for each org.
//!
//! - An entry is written in the transaction of the change that it records.
//! - An entry's hash covers the one before it. Altering or removing an entry breaks the chain
//!   there, and nobody without the secret key can mend it.
//! - Cutting off the newest entries leaves a whole chain. To detect that, keep a [`Head`] elsewhere
//!   and pass it to [`verify()`].

mod export;
pub mod members;
pub mod search;
pub mod tokens;
mod verify;

use assent_base::error::Result;
use assent_store::{Reader, Sealed, Store, Tx, Vault, record};
pub use export::{ExportFormat, Exported, export, spreadsheet};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
pub use verify::{Head, verify};

use crate::tenancy::{Member, OrgId, orgs};

/// Who did something.
#[derive(Clone, Copy, Debug)]
pub enum Actor<'a> {
    /// Whoever runs the gateway, such as on the command line.
    Operator,
    /// A member, by name.
    Member(&'a str),
    /// The gateway itself, on a timer or while it recovers from a crash.
    Gateway,
}

impl<'a> From<&'a Member> for Actor<'a> {
    fn from(member: &'a Member) -> Self {
        Self::Member(&member.name)
    }
}

impl std::fmt::Display for Actor<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Operator => f.write_str("operator"),
            Self::Member(name) => write!(f, "member:{name}"),
            Self::Gateway => f.write_str("gateway"),
        }
    }
}

// One entry of an org's log. A doc comment here would become part of the OpenAPI document.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct AuditEntry {
    pub seq: i64,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub at: Timestamp,
    pub event: String,
    pub actor: String,
    pub detail: Value,
    pub hash: String,
}

impl AuditEntry {
    /// The name that its actor had at the time, if that was a member.
    pub fn member(&self) -> Option<&str> {
        self.actor.strip_prefix("member:")
    }
}

record! {
    struct Stored {
        seq: i64,
        at: Timestamp,
        event: String,
        actor: String,
        detail: Sealed,
        hash: String,
    }
}

impl Stored {
    fn open(self, vault: &Vault, org: OrgId) -> Result<AuditEntry> {
        let Self {
            seq,
            at,
            event,
            actor,
            detail,
            hash,
        } = self;
        let detail = vault.open(&binding(org, seq), &detail)?;
        Ok(AuditEntry {
            seq,
            at,
            event,
            actor,
            detail,
            hash,
        })
    }

    /// The seal already authenticates the detail, so the chain covers its sealed bytes.
    fn expected_hash(&self, vault: &Vault, org: OrgId, previous: &str) -> String {
        let Self {
            seq,
            at,
            event,
            actor,
            detail,
            ..
        } = self;
        let head =
            serde_json::json!([previous, org, seq, at.as_microsecond(), event, actor]).to_string();
        vault.hash("audit", [head.as_bytes(), detail.as_bytes()].concat())
    }
}

/// Appends an entry for an `event` such as `member.added`. `detail` must hold no secret. This takes
/// the [org's lock](orgs::lock).
pub async fn record(
    tx: &mut Tx,
    org: OrgId,
    actor: Actor<'_>,
    event: &str,
    detail: Value,
) -> Result<()> {
    orgs::defer_lock(tx, org).await?;
    let last = tx
        .sql("SELECT seq, hash FROM audit_log WHERE org_id = $1 ORDER BY seq DESC LIMIT 1")
        .bind(org);
    let last: Head = last.optional().await?.unwrap_or_default();

    let seq = last.seq + 1;
    let vault = tx.store().vault();
    let detail = vault.seal(&binding(org, seq), &detail)?;
    let entry = Stored {
        seq,
        at: tx.now(),
        event: event.into(),
        actor: actor.to_string(),
        detail,
        hash: String::new(),
    };
    let hash = entry.expected_hash(vault, org, &last.hash);
    let insert = tx.sql(
        "INSERT INTO audit_log (org_id, seq, at, event, actor, detail, hash)
         VALUES ($1, $2, $3, $4, $5, $6, $7)",
    );
    insert
        .bind(org)
        .bind(seq)
        .bind(entry.at)
        .bind(event)
        .bind(entry.actor)
        .bind(entry.detail)
        .bind(hash)
        .defer()
        .await
}

/// Up to `limit` entries that follow number `after`, oldest first.
pub async fn page(store: &Store, org: OrgId, after: i64, limit: u32) -> Result<Vec<AuditEntry>> {
    stored_page(store, org, after, limit)
        .await?
        .into_iter()
        .map(|stored| stored.open(store.vault(), org))
        .collect()
}

/// The last `count` entries, oldest first.
pub async fn latest(store: &Store, org: OrgId, count: u32) -> Result<Vec<AuditEntry>> {
    let last: Option<i64> = store
        .read("SELECT MAX(seq) FROM audit_log WHERE org_id = $1")
        .bind(org)
        .one()
        .await?;
    page(store, org, last.unwrap_or(0) - i64::from(count), count).await
}

async fn stored_page(store: &Store, org: OrgId, after: i64, limit: u32) -> Result<Vec<Stored>> {
    let select =
        store.read("SELECT * FROM audit_log WHERE org_id = $1 AND seq > $2 ORDER BY seq LIMIT $3");
    select.bind(org).bind(after).bind(limit).all().await
}

fn binding(org: OrgId, seq: i64) -> String {
    format!("audit:{org}:{seq}")
}
