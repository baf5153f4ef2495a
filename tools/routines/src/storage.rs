//! The SQL of the table of routines.

use assent_base::error::{Error, Result};
use assent_core::tenancy::{MemberId, OrgId, name_key, rooms::NamedRoomId};
use assent_store::{Query, Reader, Sealed, Store, Tx, random_token, record};
use secrecy::SecretString;
use sqlx::AssertSqlSafe;

use crate::{
    routine::{Routine, RoutineId, Status, Trigger},
    say,
};

/// The [owner](assent_store::SettingsKey) of the cached watches, which are of every org.
pub const WATCHES: &str = "watches";

record! {
    struct Stored {
        id: RoutineId,
        org_id: OrgId,
        name: String,
        owner_id: Option<MemberId>,
        room_id: Option<NamedRoomId>,
        is_private: bool,
        status: Status,
        definition: Sealed,
    }
}

impl Stored {
    fn open(self, store: &Store) -> Result<Routine> {
        Ok(Routine {
            id: self.id,
            org: self.org_id,
            name: self.name,
            owner: self.owner_id,
            room: self.room_id,
            is_private: self.is_private,
            status: self.status,
            definition: store.vault().open(&binding(self.id), &self.definition)?,
        })
    }
}

fn binding(id: RoutineId) -> String {
    format!("routine:{id}")
}

/// The program's list of credentials opens the secret under this binding too.
fn secret_binding(id: RoutineId) -> String {
    format!("routine secret {id}")
}

fn select(condition: &str) -> AssertSqlSafe<String> {
    AssertSqlSafe(format!(
        "SELECT id, org_id, name, owner_id, room_id, is_private, status, definition
         FROM routines WHERE {condition} ORDER BY name"
    ))
}

/// A damaged routine is left out, so that it stops no other.
async fn open_all(store: &Store, query: Query<'_>) -> Result<Vec<Routine>> {
    let rows: Vec<Stored> = query.all_readable().await?;
    let warn = |error: &Error| tracing::error!(%error, "skipped a routine that cannot be read");
    let opened = rows.into_iter().map(|row| row.open(store));
    Ok(opened.filter_map(|it| it.inspect_err(warn).ok()).collect())
}

pub async fn all(db: &mut impl Reader, org: OrgId) -> Result<Vec<Routine>> {
    let store = db.store().clone();
    open_all(&store, db.sql(select("org_id = $1")).bind(org)).await
}

pub async fn named(db: &mut impl Reader, org: OrgId, name: &str) -> Result<Routine> {
    let found = find(db, org, name).await?;
    found.ok_or_else(|| Error::not_found(say::no_such_routine(name.trim())))
}

pub async fn find(db: &mut impl Reader, org: OrgId, name: &str) -> Result<Option<Routine>> {
    let store = db.store().clone();
    let query = db.sql(select("org_id = $1 AND name = $2"));
    let found = open_all(&store, query.bind(org).bind(name_key(name))).await?;
    Ok(found.into_iter().next())
}

pub(crate) async fn get(
    db: &mut impl Reader,
    org: OrgId,
    id: RoutineId,
) -> Result<Option<Routine>> {
    let store = db.store().clone();
    let query = db.sql(select("org_id = $1 AND id = $2"));
    Ok(open_all(&store, query.bind(org).bind(id)).await?.pop())
}

pub(crate) async fn in_room(store: &Store, org: OrgId, room: NamedRoomId) -> Result<Vec<Routine>> {
    let query = store.read(select("org_id = $1 AND room_id = $2"));
    open_all(store, query.bind(org).bind(room)).await
}

pub(crate) async fn owned_by(store: &Store, org: OrgId, owner: MemberId) -> Result<Vec<Routine>> {
    let query = store.read(select("org_id = $1 AND owner_id = $2"));
    open_all(store, query.bind(org).bind(owner)).await
}

/// Every org's routines that are watching a room.
pub(crate) async fn watching(store: &Store) -> Result<Vec<Routine>> {
    open_all(
        store,
        store.read(select("is_watching AND status = 'active'")),
    )
    .await
}

/// How many of a member's routines may still run.
pub(crate) async fn count_owned(db: &mut impl Reader, org: OrgId, owner: MemberId) -> Result<u32> {
    let sql = "SELECT COUNT(*) FROM routines
               WHERE org_id = $1 AND owner_id = $2 AND status <> 'finished'";
    db.sql(sql).bind(org).bind(owner).one().await
}

/// Stores a routine, in place of the one with its id.
pub(crate) async fn save(tx: &mut Tx, routine: &Routine) -> Result<()> {
    let vault = tx.store().vault();
    let definition = vault.seal(&binding(routine.id), &routine.definition)?;
    let trigger = &routine.definition.trigger;
    let now = tx.now();
    tx.sql(
        "INSERT INTO routines (id, org_id, name, owner_id, room_id, is_private, is_watching,
           definition, status, changed_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
         ON CONFLICT (id)
         DO UPDATE SET owner_id = $4, room_id = $5, is_private = $6, is_watching = $7,
           definition = $8, status = $9, changed_at = $10, failures = 0,
           secret = CASE WHEN $11 THEN routines.secret END",
    )
    .bind(routine.id)
    .bind(routine.org)
    .bind(&routine.name)
    .bind(routine.owner)
    .bind(routine.room)
    .bind(routine.is_private)
    .bind(matches!(trigger, Trigger::Watch { .. }))
    .bind(definition)
    .bind(routine.status)
    .bind(now)
    .bind(matches!(trigger, Trigger::Webhook(_)))
    .run()
    .await
    .map(drop)
}

pub(crate) async fn set_status(tx: &mut Tx, routine: &Routine, status: Status) -> Result<()> {
    let now = tx.now();
    let sql = "UPDATE routines SET status = $2, changed_at = $3, failures = 0 WHERE id = $1";
    let update = tx.sql(sql).bind(routine.id).bind(status).bind(now);
    update.run().await.map(drop)
}

pub(crate) async fn delete(tx: &mut Tx, routine: &Routine) -> Result<()> {
    let delete = tx.sql("DELETE FROM routines WHERE id = $1");
    delete.bind(routine.id).run().await.map(drop)
}

/// Counts a failure, and returns how many there have been in a row.
pub(crate) async fn add_failure(tx: &mut Tx, routine: &Routine) -> Result<u32> {
    let sql = "UPDATE routines SET failures = failures + 1 WHERE id = $1 RETURNING failures";
    tx.sql(sql).bind(routine.id).one().await
}

pub(crate) async fn clear_failures(tx: &mut Tx, routine: &Routine) -> Result<()> {
    let update = tx.sql("UPDATE routines SET failures = 0 WHERE id = $1 AND failures > 0");
    update.bind(routine.id).defer().await
}

/// Gives a routine a new secret for its webhook, and returns it.
pub(crate) async fn new_secret(tx: &mut Tx, id: RoutineId) -> Result<SecretString> {
    let secret = random_token();
    save_secret(tx, id, &secret).await?;
    Ok(secret.into())
}

pub(crate) async fn save_secret(tx: &mut Tx, id: RoutineId, secret: &str) -> Result<()> {
    let sealed = tx.store().vault().seal(&secret_binding(id), &secret)?;
    let update = tx.sql("UPDATE routines SET secret = $2 WHERE id = $1");
    update.bind(id).bind(sealed).run().await.map(drop)
}

/// Whether this is the secret of the routine's webhook.
pub(crate) async fn has_secret(tx: &mut Tx, id: RoutineId, secret: &str) -> Result<bool> {
    let select = tx.sql("SELECT secret FROM routines WHERE id = $1 AND secret IS NOT NULL");
    let sealed: Option<Sealed> = select.bind(id).optional().await?;
    let Some(sealed) = sealed else {
        return Ok(false);
    };
    let stored: String = tx.store().vault().open(&secret_binding(id), &sealed)?;
    Ok(stored == secret)
}

/// The org and the secret of the routine that has a webhook under this id. The secret is what
/// proves that a request is that org's.
pub(crate) async fn secret(store: &Store, id: RoutineId) -> Result<Option<(OrgId, SecretString)>> {
    let sql = "SELECT org_id, secret FROM routines WHERE id = $1 AND secret IS NOT NULL";
    let found: Option<(OrgId, Sealed)> = store.read(sql).bind(id).optional().await?;
    let Some((org, sealed)) = found else {
        return Ok(None);
    };
    let secret: String = store.vault().open(&secret_binding(id), &sealed)?;
    Ok(Some((org, secret.into())))
}
