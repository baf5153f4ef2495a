//! What is known of each file, and who may see it.

use std::collections::HashSet;

use assent_base::error::{Error, Result};
use assent_store::{Json, Reader, Store, Tx, id, record};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Staged, spell_size};
use crate::tenancy::{MemberId, OrgId, name_key};

/// For all of an org's private files together, since any member can send them.
const MAX_LIBRARY_BYTES: u64 = 50 << 30;
const MAX_PRIVATE_BYTES: u64 = 2 << 30;
const MAX_NAME_CHARS: usize = 120;
const MAX_DETAIL_CHARS: usize = 2_000;

id!(FileId);

impl FileId {
    pub(super) fn fresh() -> Self {
        Self::generate()
    }
}

record! {
    #[derive(Clone, Debug)]
    pub struct File {
        pub id: FileId,
        pub org_id: OrgId,
        holder: Option<String>,
        pub name: String,
        pub media_type: String,
        pub size: u32,
        /// A path such as `spring/banners`. Empty at the top.
        pub folder: String,
        pub tags: Json<Vec<String>>,
        pub description: Option<String>,
        /// For those who cannot see it.
        pub alt: Option<String>,
        pub origin: Json<Option<Origin>>,
        pub created_at: Timestamp,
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

    /// For a model or a client.
    pub fn to_json(&self) -> Value {
        json!({
            "id": self.id, "name": self.name, "type": self.kind(), "mediaType": self.media_type, "bytes": self.size,
            "folder": self.folder, "tags": self.tags.0, "description": self.description, "path": self.path(),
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
    holder: Option<String>,
}

impl Access {
    pub fn library(org: OrgId) -> Self {
        Self { org, holder: None }
    }

    pub fn held_by(org: OrgId, holder: String) -> Self {
        Self {
            org,
            holder: Some(holder),
        }
    }
}

#[derive(Default)]
pub struct Details {
    pub name: String,
    pub folder: String,
    pub tags: Vec<String>,
    pub description: Option<String>,
    pub alt: Option<String>,
    pub origin: Option<Origin>,
}

/// All that is given must match.
#[derive(Default)]
pub struct Filter<'a> {
    /// Each must be in the name, the tags or the description.
    pub words: &'a str,
    /// That folder, and those inside it.
    pub folder: &'a str,
    pub kind: Option<FileKind>,
}

/// By its id, or else the newest of that name or path.
pub async fn find(db: &mut impl Reader, access: &Access, id_or_name: &str) -> Result<File> {
    let select = db.sql(
        "SELECT * FROM files WHERE org_id = $1 AND (holder IS NULL OR holder = $2) AND (id = $3 \
         OR name_key = $3) ORDER BY id = $3 DESC, created_at DESC LIMIT 1",
    );
    let found: Option<File> = select
        .bind(access.org)
        .bind(&access.holder)
        .bind(name_key(id_or_name))
        .optional()
        .await?;
    if found.is_none()
        && let Some((folder, _)) = id_or_name.rsplit_once('/')
        && let inside = search(
            db,
            access,
            Filter {
                folder,
                ..Filter::default()
            },
        )
        .await?
        && let Some(file) = inside
            .into_iter()
            .find(|file| name_key(&file.path()) == name_key(id_or_name))
    {
        return Ok(file);
    }
    found.ok_or_else(|| Error::not_found(format!("there is no file {:?}", clean_name(id_or_name))))
}

/// Newest first.
pub async fn search(
    db: &mut impl Reader,
    access: &Access,
    filter: Filter<'_>,
) -> Result<Vec<File>> {
    let select = db.sql(
        "SELECT * FROM files WHERE org_id = $1 AND (holder IS NULL OR holder = $2) ORDER BY \
         created_at DESC",
    );
    let mut files: Vec<File> = select.bind(access.org).bind(&access.holder).all().await?;
    let words = name_key(filter.words);
    let folder = name_key(&clean_folder(filter.folder));
    files.retain(|file| {
        let about = format!(
            "{} {} {}",
            file.name,
            file.tags.0.join(" "),
            file.description.as_deref().unwrap_or("")
        );
        let about = name_key(&about);
        filter.kind.is_none_or(|kind| kind == file.kind())
            && (folder.is_empty()
                || format!("{}/", name_key(&file.folder)).starts_with(&format!("{folder}/")))
            && words.split_whitespace().all(|word| about.contains(word))
    });
    Ok(files)
}

/// Moves a file into its org's library, if it is not there yet. Only a confirmed write may.
pub async fn share(tx: &mut Tx, file: &File) -> Result<()> {
    let update = tx.sql("UPDATE files SET holder = NULL WHERE org_id = $1 AND id = $2");
    match update.bind(file.org_id).bind(file.id).run().await? {
        0 => Err(Error::not_found(format!("{} has been removed", file.name))),
        _ => Ok(()),
    }
}

pub(super) async fn insert(
    tx: &mut Tx,
    access: &Access,
    staged: &Staged,
    details: Details,
) -> Result<File> {
    let Details {
        name,
        folder,
        tags,
        description,
        alt,
        origin,
    } = details;
    let texts = [
        &folder,
        &tags.concat(),
        description.as_deref().unwrap_or(""),
        alt.as_deref().unwrap_or(""),
    ];
    if texts
        .map(|text: &str| text.chars().count())
        .iter()
        .any(|chars| *chars > MAX_DETAIL_CHARS)
    {
        let rule = format!(
            "a file's folder, tags, description and alt text have {MAX_DETAIL_CHARS} characters \
             each"
        );
        return Err(Error::invalid(format!("{rule} at most")));
    }
    let tags: Vec<_> = tags
        .iter()
        .map(|tag| tag.trim())
        .filter(|tag| !tag.is_empty())
        .collect();
    let name = clean_name(&name);
    let now = tx.now();
    let insert = tx.sql(
        "INSERT INTO files (id, org_id, holder, name, name_key, media_type, size, folder, tags, \
         description, alt, origin, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, \
         $11, $12, $13) RETURNING *",
    );
    let insert = insert
        .bind(staged.id)
        .bind(access.org)
        .bind(&access.holder)
        .bind(&name)
        .bind(name_key(&name));
    let insert = insert
        .bind(staged.media_type)
        .bind(staged.size.cast_signed())
        .bind(clean_folder(&folder));
    insert
        .bind(Json(tags))
        .bind(description)
        .bind(alt)
        .bind(Json(origin))
        .bind(now)
        .one()
        .await
}

pub(super) async fn delete(tx: &mut Tx, file: &File) -> Result<()> {
    tx.sql("DELETE FROM files WHERE org_id = $1 AND id = $2")
        .bind(file.org_id)
        .bind(file.id)
        .run()
        .await
        .map(drop)
}

/// Deletes the records of all of an org's files. Returns their ids.
pub async fn remove_all(tx: &mut Tx, org: OrgId) -> Result<Vec<FileId>> {
    tx.sql("DELETE FROM files WHERE org_id = $1 RETURNING id")
        .bind(org)
        .all_readable()
        .await
}

/// Deletes the records of the files that are private to a member's conversations. Returns their
/// ids.
pub async fn remove_private(tx: &mut Tx, org: OrgId, member: MemberId) -> Result<Vec<FileId>> {
    let delete = tx.sql("DELETE FROM files WHERE org_id = $1 AND holder LIKE $2 RETURNING id");
    delete
        .bind(org)
        .bind(format!("{member}:%"))
        .all_readable()
        .await
}

/// For a signed link alone, whose signature stands for the org.
pub(super) async fn linked(store: &Store, id: FileId) -> Result<Option<File>> {
    store
        .read("SELECT * FROM files WHERE id = $1")
        .bind(id)
        .optional()
        .await
}

pub(super) async fn check_room(store: &Store, org: OrgId, bytes: usize) -> Result<()> {
    let sql = "SELECT CAST(COALESCE(SUM(size), 0) AS BIGINT) FROM files WHERE org_id = $1 AND \
               holder IS NOT NULL";
    let held: i64 = store.read(sql).bind(org).one().await?;
    if held.unsigned_abs() + bytes as u64 > MAX_PRIVATE_BYTES {
        let limit = spell_size(MAX_PRIVATE_BYTES);
        return Err(Error::invalid(format!(
            "this org's chats already hold {limit} of files; older ones expire"
        )));
    }
    Ok(())
}

pub(super) async fn check_library_room(store: &Store, org: OrgId) -> Result<()> {
    let sql = "SELECT CAST(COALESCE(SUM(size), 0) AS BIGINT) FROM files WHERE org_id = $1 AND \
               holder IS NULL";
    if store.read(sql).bind(org).one::<i64>().await?.unsigned_abs() >= MAX_LIBRARY_BYTES {
        return Err(Error::invalid(format!(
            "the library holds {} GiB already; remove some files",
            MAX_LIBRARY_BYTES >> 30
        )));
    }
    Ok(())
}

/// Deletes private files from before `before`, and returns the ids of all that are left.
pub(super) async fn prune(store: &Store, before: Timestamp) -> Result<HashSet<FileId>> {
    let mut tx = store.begin().await?;
    tx.sql("DELETE FROM files WHERE holder IS NOT NULL AND created_at < $1")
        .bind(before)
        .run()
        .await?;
    tx.commit().await?;
    Ok(store
        .read("SELECT id FROM files")
        .all_readable()
        .await?
        .into_iter()
        .collect())
}

/// A sender chooses the name, and it ends up in headers, addresses and prompts. A long one keeps
/// its extension.
fn clean_name(given: &str) -> String {
    let allowed = |c: char| {
        c.is_alphanumeric()
            || unicode_normalization::char::is_combining_mark(c)
            || " -_.,+&'()".contains(c)
    };
    let last = given.rsplit(['/', '\\']).next().unwrap_or_default().trim();
    let excess = last.chars().count().saturating_sub(MAX_NAME_CHARS);
    let name: String = last
        .chars()
        .skip(excess)
        .map(|c| if allowed(c) { c } else { '_' })
        .collect();
    Some(name)
        .filter(|name| !name.trim_matches('.').is_empty())
        .unwrap_or_else(|| "file".to_owned())
}

/// A folder as it is stored.
pub fn clean_folder(given: &str) -> String {
    given
        .split(['/', '\\'])
        .filter(|part| !part.trim().is_empty())
        .map(clean_name)
        .collect::<Vec<_>>()
        .join("/")
}
