//! Logs: files that hold what a call printed.
//!
//! - Their bytes are encrypted, under a key that derives from the store's and from the file's id.
//! - No search finds one, and none can be moved into the library.
//! - They have a quota of their own. Past it the oldest go, so a new one is never refused.

use assent_base::error::Result;
use assent_store::{Reader, Store};

use super::{Access, Details, File, FileId, Files, MAX_BYTES};
use crate::tenancy::{MemberId, OrgId};

const EXTENSION: &str = ".log";
/// In a log's holder, this stands between its member and its place.
const HOLDER_MARK: &str = ":log:";

impl Access {
    /// Sees the logs of the calls that a member made in one place.
    pub fn to_logs(org: OrgId, member: MemberId, place: &str) -> Self {
        Self::held_by(org, format!("{member}{HOLDER_MARK}{place}"))
    }

    pub(crate) fn is_to_logs(&self) -> bool {
        place_of(self.holder.as_deref()).is_some()
    }
}

impl File {
    /// Whether it is one of the private files that `access` sees.
    pub fn is_held_by(&self, access: &Access) -> bool {
        self.org_id == access.org && self.is_private() && self.holder == access.holder
    }
}

impl Files {
    /// Stores what a call of `tool` printed. The file's name holds its id.
    pub async fn keep_log(&self, access: &Access, tool: &str, text: String) -> Result<File> {
        let id = FileId::fresh();
        let size = text.len() as u64;
        let mut bytes = text.into_bytes();
        let trailer = self.store.vault().seal_log(&id.to_string(), &mut bytes)?;
        let sealed = tokio::io::AsyncReadExt::chain(&bytes[..], &trailer[..]);
        let mut staged = self.stage_as(id, sealed, MAX_BYTES).await?;
        staged.size = size;
        staged.media_type = "text/plain; charset=utf-8";

        let details = Details {
            name: format!("{tool}-{id}{EXTENSION}"),
            ..Details::default()
        };
        let mut tx = self.store.begin().await?;
        let mut file = self.insert(&mut tx, access, staged, details).await?;
        let update = tx.sql("UPDATE files SET log_of = $3 WHERE org_id = $1 AND id = $2");
        update.bind(access.org).bind(id).bind(tool).run().await?;
        tx.commit().await?;
        file.log_of = Some(tool.to_owned());

        if let Err(error) = self.drop_oldest_logs(access.org, size).await {
            tracing::warn!(%error, "could not make room among an org's logs");
        }
        Ok(file)
    }

    async fn drop_oldest_logs(&self, org: OrgId, added: u64) -> Result<()> {
        let removed = self.log_quota.make_room(&self.store, org, added).await?;
        self.erase(&removed).await
    }
}

/// Finds a log by its name, among those of any member in the place of `access`.
pub async fn find_log_in_place(store: &Store, access: &Access, name: &str) -> Result<Option<File>> {
    let Some(id) = log_id(name) else {
        return Ok(None);
    };
    let select =
        store.read("SELECT * FROM files WHERE org_id = $1 AND id = $2 AND log_of IS NOT NULL");
    let found: Option<File> = select.bind(access.org).bind(id).optional().await?;
    let place = place_of(access.holder.as_deref());
    Ok(found.filter(|log| place_of(log.holder.as_deref()) == place))
}

/// The id in a log's name.
pub fn log_id(name: &str) -> Option<FileId> {
    let (_, id) = name.trim().strip_suffix(EXTENSION)?.rsplit_once('-')?;
    id.parse().ok()
}

pub fn is_log_name(text: &str) -> bool {
    log_names(text).next() == Some(text)
}

/// Whatever in a text has the form of a log's name.
pub fn log_names(text: &str) -> impl Iterator<Item = &str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    text.match_indices(EXTENSION)
        .map(move |(at, _)| {
            let start = text[..at].trim_end_matches(is_in_name).len();
            &text[start..at + EXTENSION.len()]
        })
        .filter(|name| log_id(name).is_some())
}

fn place_of(holder: Option<&str>) -> Option<&str> {
    Some(holder?.split_once(HOLDER_MARK)?.1)
}
