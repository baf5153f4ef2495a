//! The stored record of each media job.

use assent_ai::{Usd, budget::Reservation};
use assent_base::error::{Error, Result};
use assent_core::{
    delivery::Conversation,
    files::{Access, FileId, FileKind},
    tenancy::{Org, OrgId},
};
use assent_gate::Caller;
use assent_store::{Reader, Sealed, Tx, id, record, stored_as_text};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Operation, ResolvedRequest};

const MAX_RECENT: u32 = 30;

id!(MediaJobId);

/// How far a media job has got.
#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum MediaJobStatus {
    /// Its cost is reserved, and it has not been sent.
    Pending,
    /// The provider may have it. This is recorded just before the job is sent.
    Processing,
    /// The provider has finished, and the results are being copied to the library.
    Landing,
    Completed,
    Failed,
}

stored_as_text!(MediaJobStatus);

/// One paid request, from its approval to its results. It is stored sealed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MediaJob {
    pub id: MediaJobId,
    pub org: OrgId,
    /// The name of the member who asked.
    pub member: String,
    #[serde(rename = "order")]
    pub request: ResolvedRequest,
    pub status: MediaJobStatus,
    /// The results, once they are in the library.
    pub files: Vec<FileId>,
    pub error: Option<String>,
    pub created_at: Timestamp,
    /// The chat that is sent the outcome, if the request came from one.
    pub(super) thread: Option<Conversation>,
    /// The files that the requester could read, and so that the job can.
    pub(super) access: Access,
    /// The money that is reserved for it.
    pub(super) hold: Reservation,
    /// Until this time the tool call is still waiting and reports the outcome itself. After it, the
    /// job sends a receipt of its own.
    pub(super) awaited_until: Timestamp,
    /// The provider's id for the job, to poll it by.
    pub(super) reference: Option<String>,
    /// Where the results are, kept in case the provider cannot be polled for them again.
    #[serde(rename = "addresses")]
    pub(super) result_urls: Vec<Url>,
    pub(super) failed_downloads: u32,
}

/// A job as `mediaJobStatus` reports it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MediaJobSummary {
    pub id: MediaJobId,
    pub provider: String,
    pub operation: Operation,
    pub model: String,
    pub status: MediaJobStatus,
    /// The first of `file_ids`.
    pub file_id: Option<FileId>,
    pub file_ids: Vec<FileId>,
    pub error: Option<String>,
    pub estimated_cost: Usd,
    pub created_at: Timestamp,
}

record! {
    /// How many pictures and videos an org has made in a month, with those still under way.
    pub struct MonthlyUsage {
        pub pictures: u32,
        pub videos: u32,
    }
}

record! {
    struct SealedJob {
        id: MediaJobId,
        body: Sealed,
    }
}

impl MediaJob {
    pub(super) async fn create(
        tx: &mut Tx,
        caller: &Caller,
        request: ResolvedRequest,
        hold: Reservation,
        awaited_until: Timestamp,
    ) -> Result<Self> {
        let job = Self {
            id: MediaJobId::generate(),
            org: caller.org(),
            member: caller.member.name.clone(),
            request,
            status: MediaJobStatus::Pending,
            files: Vec::new(),
            error: None,
            created_at: tx.now(),
            thread: caller.conversation().cloned(),
            access: caller.file_access(),
            hold,
            awaited_until,
            reference: None,
            result_urls: Vec::new(),
            failed_downloads: 0,
        };
        let body = job.seal(tx)?;
        let insert = tx.sql(
            "INSERT INTO media_jobs
                 (id, org_id, provider, status, pictures, videos, body, created_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
        );
        insert
            .bind(job.id)
            .bind(job.org)
            .bind(&job.request.provider)
            .bind(job.status)
            .bind(job.request.count_of(FileKind::Image))
            .bind(job.request.count_of(FileKind::Video))
            .bind(body)
            .bind(job.created_at)
            .run()
            .await?;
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

    /// Whether it has yet to complete or fail.
    pub fn is_open(&self) -> bool {
        !matches!(
            self.status,
            MediaJobStatus::Completed | MediaJobStatus::Failed
        )
    }

    pub fn summary(&self) -> MediaJobSummary {
        MediaJobSummary {
            id: self.id,
            provider: self.request.provider.clone(),
            operation: self.request.operation,
            model: self.request.model.clone(),
            status: self.status,
            file_id: self.files.first().copied(),
            file_ids: self.files.clone(),
            error: self.error.clone(),
            estimated_cost: self.request.cost,
            created_at: self.created_at,
        }
    }

    fn seal(&self, tx: &Tx) -> Result<Sealed> {
        tx.store().vault().seal(&seal_context(self.id), self)
    }
}

pub async fn find(db: &mut impl Reader, org: OrgId, id: MediaJobId) -> Result<Option<MediaJob>> {
    let select = db.sql("SELECT body FROM media_jobs WHERE org_id = $1 AND id = $2");
    let body: Option<Sealed> = select.bind(org).bind(id).optional().await?;
    body.map(|body| db.store().vault().open(&seal_context(id), &body))
        .transpose()
}

/// Makes a restored backup safe. Its pending jobs may have been sent and paid for since, so each
/// will now fail like a job whose response was lost, and is not sent again.
pub async fn mark_pending_as_sent(tx: &mut Tx, org: OrgId) -> Result<()> {
    let select = tx
        .sql("SELECT id FROM media_jobs WHERE org_id = $1 AND status = $2")
        .bind(org)
        .bind(MediaJobStatus::Pending);
    for id in select.all_readable::<MediaJobId>().await? {
        match find(tx, org, id).await {
            Ok(Some(mut job)) => {
                job.status = MediaJobStatus::Processing;
                job.save(tx).await?;
            }
            Ok(None) | Err(Error::Unreadable(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// The newest jobs, of one provider or of all.
pub async fn recent(
    db: &mut impl Reader,
    org: OrgId,
    provider: Option<&str>,
) -> Result<Vec<MediaJob>> {
    let select = db.sql(
        "SELECT id, body FROM media_jobs
         WHERE org_id = $1 AND provider = COALESCE($2, provider)
         ORDER BY created_at DESC LIMIT $3",
    );
    let rows: Vec<SealedJob> = select
        .bind(org)
        .bind(provider)
        .bind(MAX_RECENT)
        .all()
        .await?;
    rows.iter()
        .map(|row| db.store().vault().open(&seal_context(row.id), &row.body))
        .collect()
}

/// What the org has made since the first of this month, in its own time zone.
pub async fn made_this_month(db: &mut impl Reader, org: &Org) -> Result<MonthlyUsage> {
    let first = org.today(db.store().clock().now()).first_of_month();
    let since = org
        .timezone
        .to_timestamp(first.into())
        .map_err(Error::unreadable)?;
    let select = db.sql(
        "SELECT CAST(COALESCE(SUM(pictures), 0) AS BIGINT) AS pictures,
                CAST(COALESCE(SUM(videos), 0) AS BIGINT) AS videos
         FROM media_jobs
         WHERE org_id = $1 AND created_at >= $2 AND status <> 'failed'",
    );
    select.bind(org.id).bind(since).one().await
}

fn seal_context(id: MediaJobId) -> String {
    format!("media job:{id}")
}
