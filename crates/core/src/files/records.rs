//! The `files` table: finding, adding and deleting files' rows, and each org's quotas.

use std::collections::HashSet;

use assent_base::error::{Error, Result};
use assent_store::{Json, Reader, Store, Tx};
use jiff::Timestamp;

use super::{Access, Details, File, FileId, Filter, Staged, spell_size};
use crate::{
    say,
    tenancy::{MemberId, OrgId, name_key},
};

/// The most that people may upload to one org's library.
const MAX_LIBRARY_BYTES: u64 = 50 << 30;
/// The most for all of an org's private files together, since any member can send them.
const MAX_PRIVATE_BYTES: u64 = 2 << 30;
const MAX_NAME_CHARS: usize = 120;
const MAX_DETAIL_CHARS: usize = 2_000;

/// Finds a file by its id, or else the newest with that name or path.
pub async fn find(db: &mut impl Reader, access: &Access, id_or_name: &str) -> Result<File> {
    let select = db.sql(
        "SELECT *
         FROM files
         WHERE org_id = $1 AND (holder IS NULL OR holder = $2 OR holder LIKE $4)
           AND (id = $3 OR name_key = $3)
         ORDER BY id = $3 DESC, created_at DESC LIMIT 1",
    );
    let found: Option<File> = select
        .bind(access.org)
        .bind(&access.holder)
        .bind(name_key(id_or_name))
        .bind(access.shared_holders())
        .optional()
        .await?;
    if let Some(file) = found {
        return Ok(file);
    }
    if let Some((folder, _)) = id_or_name.rsplit_once('/') {
        let filter = Filter {
            folder,
            ..Filter::default()
        };
        let path = name_key(id_or_name);
        let inside = search(db, access, filter).await?;
        if let Some(file) = inside
            .into_iter()
            .find(|file| name_key(&file.path()) == path)
        {
            return Ok(file);
        }
    }
    let quoted = format!("{:?}", clean_name(id_or_name));
    Err(Error::not_found(say::stored_files::no_such_file(&quoted)))
}

/// The visible files that match `filter`, newest first.
pub async fn search(
    db: &mut impl Reader,
    access: &Access,
    filter: Filter<'_>,
) -> Result<Vec<File>> {
    let select = db.sql(
        "SELECT *
         FROM files
         WHERE org_id = $1 AND (holder IS NULL OR holder = $2 OR holder LIKE $3)
         ORDER BY created_at DESC",
    );
    let select = select.bind(access.org).bind(&access.holder);
    let mut files: Vec<File> = select.bind(access.shared_holders()).all().await?;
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
        let its_folder = format!("{}/", name_key(&file.folder));
        let is_inside = folder.is_empty() || its_folder.starts_with(&format!("{folder}/"));
        let has_words = words.split_whitespace().all(|word| about.contains(word));
        is_inside && has_words && filter.kind.is_none_or(|kind| kind == file.kind())
    });
    Ok(files)
}

/// Moves a file into its org's library, if it is not there yet. Only a confirmed write may.
pub async fn share(tx: &mut Tx, file: &File) -> Result<()> {
    let update = tx.sql("UPDATE files SET holder = NULL WHERE org_id = $1 AND id = $2");
    match update.bind(file.org_id).bind(file.id).run().await? {
        0 => Err(Error::not_found(say::stored_files::removed(&file.name))),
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
    let texts: [&str; 4] = [
        &folder,
        &tags.concat(),
        description.as_deref().unwrap_or(""),
        alt.as_deref().unwrap_or(""),
    ];
    if texts
        .iter()
        .any(|text| text.chars().count() > MAX_DETAIL_CHARS)
    {
        return Err(Error::invalid(say::stored_files::details_too_long(
            MAX_DETAIL_CHARS,
        )));
    }
    let tags: Vec<_> = tags
        .iter()
        .map(|tag| tag.trim())
        .filter(|tag| !tag.is_empty())
        .collect();
    let name = clean_name(&name);
    let now = tx.now();
    let insert = tx.sql(
        "INSERT INTO files (id, org_id, holder, name, name_key, media_type, size, folder, tags,
           description, alt, origin, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
         RETURNING *",
    );
    insert
        .bind(staged.id)
        .bind(access.org)
        .bind(&access.holder)
        .bind(&name)
        .bind(name_key(&name))
        .bind(staged.media_type)
        .bind(staged.size.cast_signed())
        .bind(clean_folder(&folder))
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
        .await?;
    Ok(())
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

/// Gets a file of any org. Use it only for a signed URL, whose signature is the proof of access.
pub(super) async fn get_unchecked(store: &Store, id: FileId) -> Result<Option<File>> {
    store
        .read("SELECT * FROM files WHERE id = $1")
        .bind(id)
        .optional()
        .await
}

pub(super) async fn check_private_quota(store: &Store, org: OrgId, bytes: usize) -> Result<()> {
    let sql = "SELECT CAST(COALESCE(SUM(size), 0) AS BIGINT)
               FROM files
               WHERE org_id = $1 AND holder IS NOT NULL AND log_of IS NULL";
    let held: i64 = store.read(sql).bind(org).one().await?;
    if held.unsigned_abs() + bytes as u64 > MAX_PRIVATE_BYTES {
        let limit = spell_size(MAX_PRIVATE_BYTES);
        return Err(Error::invalid(say::stored_files::chats_are_full(&limit)));
    }
    Ok(())
}

pub(super) async fn check_library_quota(store: &Store, org: OrgId) -> Result<()> {
    let sql = "SELECT CAST(COALESCE(SUM(size), 0) AS BIGINT)
               FROM files
               WHERE org_id = $1 AND holder IS NULL";
    let held: i64 = store.read(sql).bind(org).one().await?;
    if held.unsigned_abs() >= MAX_LIBRARY_BYTES {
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
    let ids = store.read("SELECT id FROM files").all_readable().await?;
    Ok(ids.into_iter().collect())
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
    if name.trim_matches('.').is_empty() {
        "file".to_owned()
    } else {
        name
    }
}

/// A folder's path as it is stored: each part cleaned like a file's name, and none empty.
pub fn clean_folder(given: &str) -> String {
    given
        .split(['/', '\\'])
        .filter(|part| !part.trim().is_empty())
        .map(clean_name)
        .collect::<Vec<_>>()
        .join("/")
}

/// Gives the private files of one chat thread to the same members in another.
pub async fn move_to_thread(tx: &mut Tx, from: &str, to: &str) -> Result<()> {
    let sql = "UPDATE files SET holder = REPLACE(holder, $1, $2) WHERE holder LIKE '%:' || $1";
    tx.sql(sql).bind(from).bind(to).run().await?;
    Ok(())
}
