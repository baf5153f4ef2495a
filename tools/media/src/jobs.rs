//! The record of each media job.

use assent_ai::budget::Reservation;
use assent_base::error::{Error, Result};
use assent_core::{
    delivery::Conversation,
    files::{Access, FileId, FileKind},
    tenancy::{Org, OrgId},
};
use assent_gate::Caller;
use assent_store::{Reader, Sealed, Tx, id, stored_as_text};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::ResolvedRequest;

const LISTED: u32 = 30;

id!(MediaJobId);

#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum MediaJobStatus {
    Pending,
    /// From just before it is sent.
    Processing,
    Landing,
    Completed,
    Failed,
}

stored_as_text!(MediaJobStatus);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MediaJob {
    pub id: MediaJobId,
    pub org: OrgId,
    pub member: String,
    pub order: ResolvedRequest,
    pub status: MediaJobStatus,
    pub files: Vec<FileId>,
    pub error: Option<String>,
    pub created_at: Timestamp,
    pub(super) thread: Option<Conversation>,
    pub(super) access: Access,
    pub(super) hold: Reservation,
    /// Until then the caller is waiting, and tells the outcome in its own words.
    pub(super) awaited_until: Timestamp,
    /// What the provider knows it by.
    pub(super) reference: Option<String>,
    /// Where the results are, if the provider cannot be asked again.
    pub(super) addresses: Vec<Url>,
    pub(super) failed_downloads: u32,
}

impl MediaJob {
    pub(super) async fn create(
        tx: &mut Tx,
        caller: &Caller,
        order: ResolvedRequest,
        hold: Reservation,
        awaited_until: Timestamp,
    ) -> Result<Self> {
        let job = Self {
            id: MediaJobId::generate(),
            org: caller.org(),
            member: caller.member.name.clone(),
            order,
            status: MediaJobStatus::Pending,
            files: Vec::new(),
            error: None,
            created_at: tx.now(),
            thread: caller.conversation().cloned(),
            access: caller.file_access(),
            hold,
            awaited_until,
            reference: None,
            addresses: Vec::new(),
            failed_downloads: 0,
        };
        let body = job.seal(tx)?;
        let insert = tx.sql(
            "INSERT INTO media_jobs (id, org_id, provider, status, pictures, videos, body, \
             created_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
        );
        let insert = insert
            .bind(job.id)
            .bind(job.org)
            .bind(&job.order.provider)
            .bind(job.status);
        let insert = insert
            .bind(job.order.made(FileKind::Image))
            .bind(job.order.made(FileKind::Video));
        insert.bind(body).bind(job.created_at).run().await?;
        Ok(job)
    }

    pub(super) async fn save(&self, tx: &mut Tx) -> Result<()> {
        let body = self.seal(tx)?;
        let update =
            tx.sql("UPDATE media_jobs SET status = $3, body = $4 WHERE org_id = $1 AND id = $2");
        update
            .bind(self.org)
            .bind(self.id)
            .bind(self.status)
            .bind(body)
            .run()
            .await
            .map(drop)
    }

    pub fn is_open(&self) -> bool {
        !matches!(
            self.status,
            MediaJobStatus::Completed | MediaJobStatus::Failed
        )
    }

    /// For a model or a client.
    pub fn to_json(&self) -> Value {
        let ResolvedRequest {
            provider,
            operation,
            model,
            cost,
            ..
        } = &self.order;
        json!({
            "id": self.id, "provider": provider, "operation": operation, "model": model, "status": self.status,
            "fileId": self.files.first(), "fileIds": self.files, "error": self.error, "estimatedCost": cost,
            "createdAt": self.created_at,
        })
    }

    fn seal(&self, tx: &Tx) -> Result<Sealed> {
        tx.store().vault().seal(&binding(self.id), self)
    }
}

pub async fn find(db: &mut impl Reader, org: OrgId, id: MediaJobId) -> Result<Option<MediaJob>> {
    let select = db.sql("SELECT body FROM media_jobs WHERE org_id = $1 AND id = $2");
    let body: Option<Sealed> = select.bind(org).bind(id).optional().await?;
    body.map(|body| db.store().vault().open(&binding(id), &body))
        .transpose()
}

/// For a restored backup, whose pending jobs may have been sent and paid for since. Each then fails
/// as one does whose answer was lost, and is not sent again.
pub async fn mark_pending_as_sent(tx: &mut Tx, org: OrgId) -> Result<()> {
    let select = tx
        .sql("SELECT id FROM media_jobs WHERE org_id = $1 AND status = $2")
        .bind(org)
        .bind(MediaJobStatus::Pending);
    for id in select.all_readable::<MediaJobId>().await? {
        match find(tx, org, id).await {
            Ok(Some(job)) => {
                MediaJob {
                    status: MediaJobStatus::Processing,
                    ..job
                }
                .save(tx)
                .await?
            }
            Ok(None) | Err(Error::Unreadable(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// The newest, of one provider or of all.
pub async fn recent(
    db: &mut impl Reader,
    org: OrgId,
    provider: Option<&str>,
) -> Result<Vec<MediaJob>> {
    let select = db.sql(
        "SELECT id, body FROM media_jobs WHERE org_id = $1 AND provider = COALESCE($2, provider) \
         ORDER BY created_at DESC LIMIT $3",
    );
    let rows: Vec<(MediaJobId, Sealed)> =
        select.bind(org).bind(provider).bind(LISTED).all().await?;
    rows.iter()
        .map(|(id, body)| db.store().vault().open(&binding(*id), body))
        .collect()
}

/// Pictures and videos, with those under way.
pub async fn made_this_month(db: &mut impl Reader, org: &Org) -> Result<(u32, u32)> {
    let first = org.today(db.store().clock().now()).first_of_month();
    let since = org
        .timezone
        .to_timestamp(first.into())
        .map_err(Error::unreadable)?;
    let select = db.sql(
        "SELECT CAST(COALESCE(SUM(pictures), 0) AS BIGINT), CAST(COALESCE(SUM(videos), 0) AS \
         BIGINT) FROM media_jobs WHERE org_id = $1 AND created_at >= $2 AND status <> 'failed'",
    );
    select.bind(org.id).bind(since).one().await
}

fn binding(id: MediaJobId) -> String {
    format!("media job:{id}")
}
