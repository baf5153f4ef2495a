//! The `memories` table. Each change here empties every process's cache as it commits.

use assent_adapter::RoomId;
use assent_base::{
    error::{Error, Result},
    text::{clip, one_line},
};
use assent_core::{
    audit::{self, Actor},
    tenancy::{BotId, Member, MemberId, OrgId, Role, name_key},
};
use assent_store::{Reader, Sealed, Signal, Tx, Vault, id, record};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{say, scope::Scope};

const SHOWN_ID_CHARS: usize = 40;

id!(MemoryId);

/// One thing that the agent was asked to remember.
#[derive(Clone, Debug)]
pub struct Memory {
    pub id: MemoryId,
    pub org: OrgId,
    pub scope: Scope,
    pub author: Author,
    pub text: String,
    pub created_at: Timestamp,
}

/// Who asked for it. A room's or an org's memory outlasts them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Author {
    pub id: MemberId,
    pub name: String,
}

#[derive(Serialize, Deserialize)]
struct Body {
    author: Author,
    text: String,
}

record! {
    struct MemoryRow {
        id: MemoryId,
        org_id: OrgId,
        member_id: Option<MemberId>,
        bot_id: Option<BotId>,
        room: Option<RoomId>,
        created_at: Timestamp,
        body: Sealed,
    }
}

record! {
    struct ScopeColumns {
        member_id: Option<MemberId>,
        bot_id: Option<BotId>,
        room: Option<RoomId>,
    }
}

impl From<ScopeColumns> for Scope {
    fn from(columns: ScopeColumns) -> Self {
        match (columns.member_id, columns.bot_id.zip(columns.room)) {
            (Some(member), _) => Self::Person(member),
            (None, Some((bot, room))) => Self::Room(bot, room),
            (None, None) => Self::Org,
        }
    }
}

impl MemoryRow {
    fn open(self, vault: &Vault) -> Result<Memory> {
        let scope = Scope::from(ScopeColumns {
            member_id: self.member_id,
            bot_id: self.bot_id,
            room: self.room,
        });
        let Body { author, text } =
            vault.open(&binding(self.org_id, self.id, &scope), &self.body)?;
        Ok(Memory {
            id: self.id,
            org: self.org_id,
            scope,
            author,
            text,
            created_at: self.created_at,
        })
    }
}

pub(crate) async fn add(
    tx: &mut Tx,
    author: &Member,
    scope: &Scope,
    text: String,
) -> Result<MemoryId> {
    let id = MemoryId::generate();
    let org = author.org.id;
    let author = Author {
        id: author.id,
        name: author.name.clone(),
    };
    let vault = tx.store().vault();
    let body = vault.seal(&binding(org, id, scope), &Body { author, text })?;
    let (member, bot, room) = match scope {
        Scope::Person(member) => (Some(member), None, None),
        Scope::Room(bot, room) => (None, Some(bot), Some(room)),
        Scope::Org => (None, None, None),
    };
    let now = tx.now();
    let insert = tx.sql(
        "INSERT INTO memories (id, org_id, member_id, bot_id, room, created_at, body)
         VALUES ($1, $2, $3, $4, $5, $6, $7)",
    );
    let insert = insert.bind(id).bind(org).bind(member).bind(bot).bind(room);
    insert.bind(now).bind(body).run().await?;
    tx.signal_settings_of(org).await?;
    Ok(id)
}

/// The memories of one scope, newest first.
pub(crate) async fn of(db: &mut impl Reader, org: OrgId, scope: &Scope) -> Result<Vec<Memory>> {
    let select = match scope {
        Scope::Person(member) => db
            .sql("SELECT * FROM memories WHERE org_id = $1 AND member_id = $2")
            .bind(org)
            .bind(member),
        Scope::Room(bot, room) => db
            .sql(
                "SELECT * FROM memories
                 WHERE org_id = $1 AND member_id IS NULL AND room = $2 AND bot_id = $3",
            )
            .bind(org)
            .bind(room)
            .bind(bot),
        Scope::Org => db
            .sql("SELECT * FROM memories WHERE org_id = $1 AND member_id IS NULL AND room IS NULL")
            .bind(org),
    };
    let rows = select.all_readable().await?;
    Ok(open_all(db.store().vault(), rows))
}

/// Every memory of an org, newest first. People's own are among them.
pub async fn all(db: &mut impl Reader, org: OrgId) -> Result<Vec<Memory>> {
    let select = db.sql("SELECT * FROM memories WHERE org_id = $1").bind(org);
    let rows = select.all_readable().await?;
    Ok(open_all(db.store().vault(), rows))
}

/// The memories that a member may read outside chat, newest first: their own and the org's. Nothing
/// tells who is in a room, so a room's are shown only to their authors and to admins.
pub async fn visible_to(db: &mut impl Reader, member: &Member) -> Result<Vec<Memory>> {
    let select = db
        .sql("SELECT * FROM memories WHERE org_id = $1 AND (member_id IS NULL OR member_id = $2)");
    let select = select.bind(member.org.id).bind(member.id);
    let rows = select.all_readable().await?;
    let mut memories = open_all(db.store().vault(), rows);
    memories.retain(|memory| {
        let is_of_a_room = matches!(memory.scope, Scope::Room(..));
        !is_of_a_room || memory.author.id == member.id || member.role == Role::Admin
    });
    Ok(memories)
}

/// The scopes in which the org has any memory.
pub(crate) async fn scopes_in_use(db: &mut impl Reader, org: OrgId) -> Result<Vec<Scope>> {
    let select = db.sql("SELECT DISTINCT member_id, bot_id, room FROM memories WHERE org_id = $1");
    let columns: Vec<ScopeColumns> = select.bind(org).all_readable().await?;
    Ok(columns.into_iter().map(Scope::from).collect())
}

/// Finds a memory by its id, as a person typed it.
pub async fn find(db: &mut impl Reader, org: OrgId, typed: &str) -> Result<Memory> {
    let id = name_key(typed);
    let id = id.trim_matches(|c: char| !c.is_alphanumeric());
    let select = db.sql("SELECT * FROM memories WHERE org_id = $1 AND id = $2");
    let row: Option<MemoryRow> = select.bind(org).bind(id).optional().await?;
    let shown = one_line(&clip(typed, SHOWN_ID_CHARS));
    let row = row.ok_or_else(|| Error::not_found(say::no_such_memory(&shown)))?;
    row.open(db.store().vault())
}

/// Deletes a memory. Its audit entry holds none of its text.
pub async fn remove(tx: &mut Tx, by: Actor<'_>, memory: &Memory) -> Result<()> {
    let detail = json!({
        "id": memory.id,
        "scope": memory.scope.kind(),
        "author": memory.author.name,
    });
    audit::record(tx, memory.org, by, "memory.removed", detail).await?;
    let delete = tx.sql("DELETE FROM memories WHERE org_id = $1 AND id = $2");
    delete.bind(memory.org).bind(memory.id).run().await?;
    tx.signal_settings_of(memory.org).await
}

/// Deletes what an org remembers in a room, and returns how many memories that was.
pub(crate) async fn remove_of_room(
    tx: &mut Tx,
    org: OrgId,
    bot: BotId,
    room: &RoomId,
) -> Result<u64> {
    let delete = tx.sql("DELETE FROM memories WHERE org_id = $1 AND bot_id = $2 AND room = $3");
    let removed = delete.bind(org).bind(bot).bind(room).run().await?;
    tx.signal_settings_of(org).await?;
    Ok(removed)
}

pub(crate) async fn move_room(tx: &mut Tx, bot: BotId, from: &RoomId, to: &RoomId) -> Result<()> {
    let update = tx.sql("UPDATE memories SET room = $3 WHERE bot_id = $1 AND room = $2");
    if update.bind(bot).bind(from).bind(to).run().await? > 0 {
        tx.signal(Signal::Settings).await?;
    }
    Ok(())
}

/// One that cannot be read is left out, and the rest still apply.
fn open_all(vault: &Vault, rows: Vec<MemoryRow>) -> Vec<Memory> {
    let warn = |error: &Error| tracing::error!(%error, "skipped a memory that cannot be read");
    let opened = rows.into_iter().map(|row| row.open(vault));
    let mut all: Vec<_> = opened.filter_map(|it| it.inspect_err(warn).ok()).collect();
    all.sort_by_key(|memory| std::cmp::Reverse((memory.created_at, memory.id)));
    all
}

/// It names the kind of scope, so that a person's own cannot be made the org's by editing its row.
fn binding(org: OrgId, id: MemoryId, scope: &Scope) -> String {
    format!("memory:{org}:{id}:{}", scope.kind())
}
