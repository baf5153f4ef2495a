use assent_base::error::Result;
use jiff::Timestamp;
use sqlx::SqlSafeStr;

use super::{
    Db, Query, Reader, Store, postgres,
    query::{Lite, Pg},
    sqlite,
};

/// A transaction. Dropping it rolls it back, which is also the only way on after one of its
/// statements fails.
pub struct Tx {
    store: Store,
    open: Open,
    after_commit: Vec<Box<dyn FnOnce() + Send>>,
}

pub(super) enum Open {
    Sqlite(sqlite::Turn),
    Postgres(postgres::Link),
}

impl Open {
    pub(super) async fn begin(db: &Db, urgent: bool) -> Result<Self> {
        Ok(match db {
            Db::Sqlite(sqlite) => Self::Sqlite(sqlite.begin().await?),
            Db::Postgres(postgres) => Self::Postgres(Box::pin(postgres.begin(urgent)).await?),
        })
    }

    pub(super) fn sql(&mut self, sql: impl SqlSafeStr) -> Query<'_> {
        match self {
            Self::Sqlite(turn) => Query::on_sqlite(Lite::Tx(turn), sql),
            Self::Postgres(link) => Query::on_postgres(Pg::Tx(link), sql),
        }
    }

    pub(super) async fn commit(self) -> Result<()> {
        match self {
            Self::Sqlite(turn) => turn.commit().await,
            Self::Postgres(link) => Ok(Box::pin(link.commit()).await?),
        }
    }
}

impl Tx {
    pub(super) async fn begin(store: &Store, urgent: bool) -> Result<Self> {
        let open = Open::begin(&store.0.db, urgent).await?;
        Ok(Self {
            store: store.clone(),
            open,
            after_commit: Vec::new(),
        })
    }

    pub fn now(&self) -> Timestamp {
        self.store.clock().now()
    }

    /// Waits until no other transaction holds `name`, and holds it to the end of this one.
    pub async fn lock(&mut self, name: &str) -> Result<()> {
        if self.store.is_shared() {
            self.sql("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))")
                .bind(name)
                .run()
                .await?;
        }
        Ok(())
    }

    pub fn after_commit(&mut self, then: impl FnOnce() + Send + 'static) {
        self.after_commit.push(Box::new(then));
    }

    pub async fn commit(self) -> Result<()> {
        self.open.commit().await?;
        self.after_commit.into_iter().for_each(|then| then());
        Ok(())
    }

    /// Commits, and returns only once the commit is on the disk.
    pub async fn commit_durably(self) -> Result<()> {
        let store = self.store.clone();
        self.commit().await?;
        store.flush().await
    }
}

impl Reader for Tx {
    fn sql(&mut self, sql: impl SqlSafeStr) -> Query<'_> {
        self.open.sql(sql)
    }

    fn store(&self) -> &Store {
        &self.store
    }
}
