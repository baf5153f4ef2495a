//! What is known of a stored file, and who may see it.

use assent_store::{Json, id, record};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::spell_size;
use crate::tenancy::OrgId;

id! {
    /// Identifies a stored file, and names its bytes.
    FileId
}

impl FileId {
    pub(super) fn fresh() -> Self {
        Self::generate()
    }
}

record! {
    /// A stored file's row. [`Files::read`](super::Files::read) gets its bytes.
    #[derive(Clone, Debug)]
    pub struct File {
        pub id: FileId,
        pub org_id: OrgId,
        /// Who it is private to. `None` if it is in the org's library.
        pub(super) holder: Option<String>,
        pub name: String,
        pub media_type: String,
        pub size: u32,
        /// A path such as `spring/banners`. Empty at the top.
        pub folder: String,
        pub tags: Json<Vec<String>>,
        pub description: Option<String>,
        /// Alternative text, for those who cannot see it.
        pub alt: Option<String>,
        pub origin: Json<Option<Origin>>,
        pub created_at: Timestamp,
        /// The tool whose output it holds, if it is a log.
        pub log_of: Option<String>,
    }
}

/// Where a file came from, if not from a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    tag = "kind",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
pub enum Origin {
    Generated {
        provider: String,
        model: String,
        prompt: Option<String>,
    },
    Stock {
        source: String,
        author: String,
        author_url: Option<String>,
        page: String,
    },
    Imported {
        url: String,
    },
    Designed {
        design_id: String,
    },
}

// The first part of a file's media type. A doc comment here would become part of tools' schemas.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Kind")]
pub enum FileKind {
    Image,
    Video,
    Audio,
    Document,
}

impl File {
    pub fn kind(&self) -> FileKind {
        match self.media_type.split('/').next() {
            Some("image") => FileKind::Image,
            Some("video") => FileKind::Video,
            Some("audio") => FileKind::Audio,
            _ => FileKind::Document,
        }
    }

    pub fn is_text(&self) -> bool {
        self.media_type.starts_with("text/")
    }

    pub fn is_private(&self) -> bool {
        self.holder.is_some()
    }

    /// Its folder and its name.
    pub fn path(&self) -> String {
        if self.folder.is_empty() {
            self.name.clone()
        } else {
            format!("{}/{}", self.folder, self.name)
        }
    }

    /// The file as a model or a client of the API sees it.
    pub fn to_json(&self) -> Value {
        json!({
            "id": self.id,
            "name": self.name,
            "type": self.kind(),
            "mediaType": self.media_type,
            "bytes": self.size,
            "folder": self.folder,
            "tags": self.tags.0,
            "description": self.description,
            "path": self.path(),
            "origin": self.origin.0,
        })
    }
}

/// For a prompt: `logo.png (image/png, 12 KiB)`.
impl std::fmt::Display for File {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let media_type = self.media_type.split(';').next().unwrap_or_default();
        write!(
            f,
            "{} ({media_type}, {})",
            self.name,
            spell_size(self.size.into())
        )
    }
}

/// Which files can be seen: an org's library, and one holder's private files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Access {
    pub(super) org: OrgId,
    pub(super) holder: Option<String>,
    /// A thread in a group. Whatever any member holds in it can be seen too.
    #[serde(default)]
    shared_thread: Option<String>,
}

impl Access {
    /// Sees the org's library alone.
    pub fn library(org: OrgId) -> Self {
        Self {
            org,
            holder: None,
            shared_thread: None,
        }
    }

    /// Also sees the private files of `holder`, which names a member's conversation and starts with
    /// `<member id>:`.
    pub fn held_by(org: OrgId, holder: String) -> Self {
        Self {
            org,
            holder: Some(holder),
            shared_thread: None,
        }
    }

    /// Also sees the files whose holder is `<any member's id>:<shared_thread>`.
    #[must_use]
    pub fn sharing(self, shared_thread: Option<String>) -> Self {
        Self {
            shared_thread,
            ..self
        }
    }

    /// Those holders, as a pattern for `LIKE`.
    pub(super) fn shared_holders(&self) -> Option<String> {
        let thread = self.shared_thread.as_ref()?;
        Some(format!("%:{thread}"))
    }
}

/// What the one who adds a file says about it.
#[derive(Default)]
pub struct Details {
    pub name: String,
    pub folder: String,
    pub tags: Vec<String>,
    pub description: Option<String>,
    pub alt: Option<String>,
    pub origin: Option<Origin>,
}

/// Which files to [`search`](super::search) for. A file must match every field that is set.
#[derive(Default)]
pub struct Filter<'a> {
    /// Each word must be in the name, the tags or the description.
    pub words: &'a str,
    /// The file must be in this folder, or in one inside it.
    pub folder: &'a str,
    pub kind: Option<FileKind>,
}
