//! Work that a pack has queued, as a removal sees it.

use assent_base::{error::Result, language::Localized};
use assent_core::{
    files::FileId,
    tenancy::{BotId, MemberId, rooms::NamedRoom},
};
use assent_store::{Query, Reader, Store, Tx};
use async_trait::async_trait;
use sqlx::SqlSafeStr;

/// A thing that can be removed while work still needs it.
#[derive(Clone, Debug)]
pub enum Removable {
    Bot(BotId),
    File(FileId),
    Member(MemberId),
    Room(NamedRoom),
    /// A thing of a pack's own, by the id that its tools take.
    OfPack(String),
    /// Tools of an org's own, by their names.
    Tools(Vec<String>),
}

/// One piece of work that a pack has yet to do.
#[async_trait]
pub trait QueuedWork: Send + Sync {
    /// One line that tells a person which work this is.
    fn describe(&self) -> String;

    fn needs(&self, thing: &Removable) -> bool;

    /// Ends the work, and tells whoever asked for it. `cause` is a clause, such as "the bot tg was
    /// removed". The org is locked.
    async fn fail(self: Box<Self>, tx: &mut Tx, cause: &Localized) -> Result<()>;
}

/// A [`Reader`] for a trait object's method, which cannot be generic.
pub enum AnyReader<'a> {
    Store(&'a Store),
    Tx(&'a mut Tx),
}

impl Reader for AnyReader<'_> {
    fn sql(&mut self, sql: impl SqlSafeStr) -> Query<'_> {
        match self {
            Self::Store(store) => store.read(sql),
            Self::Tx(tx) => tx.sql(sql),
        }
    }

    fn store(&self) -> &Store {
        match self {
            Self::Store(store) => store,
            Self::Tx(tx) => tx.store(),
        }
    }
}
