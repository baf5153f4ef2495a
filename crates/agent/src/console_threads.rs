//! A member's threads in the console, as they saw them. Titles and entries are sealed, and theirs
//! alone.

use assent_base::{
    error::{Error, Result},
    text::clip,
};
use assent_core::{delivery::ThreadId, files::FileId, tenancy::Member};
use assent_gate::ActionId;
use assent_store::{Reader, Sealed, Store, Tx, record};
use serde::{Deserialize, Serialize};

use crate::history;

const MAX_ID_CHARS: usize = 128;
const TITLE_CHARS: usize = 80;
const THREADS_PER_PAGE: u32 = 100;
const ENTRIES_PER_PAGE: u32 = 300;

/// One of a member's threads. It need not be stored yet.
pub struct ConsoleThread {
    pub member: Member,
    /// The client's choice.
    id: String,
}

/// One thing that a thread shows.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ThreadEntry {
    Said {
        text: String,
    },
    Reply {
        markdown: String,
    },
    Call {
        name: String,
        args: String,
        result: Option<String>,
    },
    File {
        file: FileId,
    },
    Card {
        action: ActionId,
    },
    /// Shows nothing. The agent has had this action's receipt, and has yet to hear how the work
    /// that it queued ends.
    AwaitedWork {
        action: ActionId,
    },
    /// Code's own words.
    Notice {
        text: String,
    },
}

record! {
    struct ThreadRow {
        id: String,
        title: Sealed,
    }
}

record! {
    struct EntryRow {
        id: i64,
        body: Sealed,
    }
}

/// A thread, as the list of threads shows it.
#[derive(Serialize)]
pub struct ThreadSummary {
    id: String,
    /// The start of its first message.
    title: String,
}

/// Part of a list that goes back in time.
pub struct Page<T> {
    pub items: Vec<T>,
    pub has_earlier: bool,
}

/// The latest in use first, after the first `skip`.
pub async fn latest(store: &Store, member: &Member, skip: u32) -> Result<Page<ThreadSummary>> {
    let select = store.read(
        "SELECT id, title FROM agent_threads WHERE org_id = $1 AND member_id = $2 ORDER BY \
         updated_at DESC, id LIMIT $3 OFFSET $4",
    );
    let mut rows: Vec<ThreadRow> = select
        .bind(member.org.id)
        .bind(member.id)
        .bind(THREADS_PER_PAGE + 1)
        .bind(skip)
        .all()
        .await?;
    let has_earlier = rows.len() > THREADS_PER_PAGE as usize;
    rows.truncate(THREADS_PER_PAGE as usize);
    let open = |ThreadRow { id, title }| {
        Ok(ThreadSummary {
            title: store.vault().open(&name(member, &id), &title)?,
            id,
        })
    };
    let items = rows.into_iter().map(open).collect::<Result<_>>()?;
    Ok(Page { items, has_earlier })
}

impl ConsoleThread {
    pub fn new(member: Member, id: &str) -> Result<Self> {
        if !(1..=MAX_ID_CHARS).contains(&id.len())
            || !id
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c))
        {
            return Err(Error::invalid(format!(
                "a thread's id is 1 to {MAX_ID_CHARS} letters, digits and - _ . :"
            )));
        }
        Ok(Self {
            member,
            id: id.to_owned(),
        })
    }

    /// What the gate and the model's history know it by.
    pub fn key(&self) -> ThreadId {
        ThreadId::named(&self.name())
    }

    /// The same id names another history where there are no tools.
    pub fn key_without_tools(&self) -> ThreadId {
        ThreadId::named(&format!("{}/without tools", self.name()))
    }

    /// The person's words begin a thread. Nothing else does, so one that was removed during a turn
    /// stays so.
    pub async fn append(&self, tx: &mut Tx, entries: &[ThreadEntry]) -> Result<()> {
        let org = self.member.org.id;
        let member = self.member.id;
        let now = tx.now();
        let store = tx.store().clone();
        for entry in entries {
            if let ThreadEntry::Said { text } = entry {
                let title = clip(
                    &text.split_whitespace().collect::<Vec<_>>().join(" "),
                    TITLE_CHARS,
                );
                let title = store.vault().seal(&self.name(), &title)?;
                let upsert = tx.sql(
                    "INSERT INTO agent_threads (org_id, member_id, id, title, updated_at) SELECT \
                     org_id, id, $3, $4, $5 FROM members WHERE org_id = $1 AND id = $2 ON \
                     CONFLICT (member_id, id) DO UPDATE SET updated_at = $5",
                );
                upsert
                    .bind(org)
                    .bind(member)
                    .bind(&self.id)
                    .bind(title)
                    .bind(now)
                    .run()
                    .await?;
            }
            let untold = match entry {
                ThreadEntry::Card { action } | ThreadEntry::AwaitedWork { action } => Some(*action),
                _ => None,
            };
            let body = store.vault().seal(&self.name(), entry)?;
            let insert = tx.sql(
                "INSERT INTO agent_entries (org_id, member_id, thread, at, body, untold) SELECT \
                 org_id, member_id, id, $4, $5, $6 FROM agent_threads WHERE org_id = $1 AND \
                 member_id = $2 AND id = $3",
            );
            insert
                .bind(org)
                .bind(member)
                .bind(&self.id)
                .bind(now)
                .bind(body)
                .bind(untold)
                .run()
                .await?;
        }
        Ok(())
    }

    /// The latest entries whose numbers are below `before`, oldest first, each with its number.
    pub async fn entries(
        &self,
        store: &Store,
        before: Option<i64>,
    ) -> Result<Page<(i64, ThreadEntry)>> {
        let select = store.read(
            "SELECT id, body FROM agent_entries WHERE org_id = $1 AND member_id = $2 AND thread = \
             $3 AND id < $4 ORDER BY id DESC LIMIT $5",
        );
        let select = select
            .bind(self.member.org.id)
            .bind(self.member.id)
            .bind(&self.id)
            .bind(before.unwrap_or(i64::MAX))
            .bind(ENTRIES_PER_PAGE + 1);
        let mut rows: Vec<EntryRow> = select.all().await?;
        let has_earlier = rows.len() > ENTRIES_PER_PAGE as usize;
        rows.truncate(ENTRIES_PER_PAGE as usize);
        rows.reverse();
        let items = self.open(store, &rows)?;
        Ok(Page { items, has_earlier })
    }

    /// The cards and the awaited work whose ends the agent has not heard of, oldest first, each
    /// with its number.
    pub async fn untold(&self, store: &Store) -> Result<Vec<(i64, ThreadEntry)>> {
        let select = store.read(
            "SELECT id, body FROM agent_entries WHERE org_id = $1 AND member_id = $2 AND thread = \
             $3 AND untold IS NOT NULL ORDER BY id",
        );
        let select = select
            .bind(self.member.org.id)
            .bind(self.member.id)
            .bind(&self.id);
        let rows: Vec<EntryRow> = select.all().await?;
        self.open(store, &rows)
    }

    /// Takes the number of an [untold](Self::untold) entry. False if another run got there first.
    pub async fn mark_told(&self, tx: &mut Tx, entry: i64) -> Result<bool> {
        let update = tx.sql(
            "UPDATE agent_entries SET untold = NULL WHERE org_id = $1 AND member_id = $2 AND \
             thread = $3 AND id = $4 AND untold IS NOT NULL",
        );
        Ok(update
            .bind(self.member.org.id)
            .bind(self.member.id)
            .bind(&self.id)
            .bind(entry)
            .run()
            .await?
            > 0)
    }

    /// The model forgets it too.
    pub async fn remove(&self, tx: &mut Tx) -> Result<()> {
        let org = self.member.org.id;
        let member = self.member.id;
        for key in [self.key(), self.key_without_tools()] {
            history::clear(tx, org, member, &key).await?;
        }
        let delete =
            tx.sql("DELETE FROM agent_threads WHERE org_id = $1 AND member_id = $2 AND id = $3");
        delete
            .bind(org)
            .bind(member)
            .bind(&self.id)
            .run()
            .await
            .map(drop)
    }

    fn open(&self, store: &Store, rows: &[EntryRow]) -> Result<Vec<(i64, ThreadEntry)>> {
        rows.iter()
            .map(|EntryRow { id, body }| Ok((*id, store.vault().open(&self.name(), body)?)))
            .collect()
    }

    fn name(&self) -> String {
        name(&self.member, &self.id)
    }
}

fn name(member: &Member, id: &str) -> String {
    format!("console:{}:{}:{id}", member.org.id, member.id)
}
