//! A store of its own for each test, on both databases.

use assent_base::{clock::Clock, config::Config};
use assent_store::{Migrations, RandomId, Store};
use include_dir::{Dir, include_dir};
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;

/// A Monday, 08:00 UTC.
const START: &str = "2027-03-01T08:00:00Z";

static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../migrations");
pub static MIGRATIONS: Migrations = Migrations::new(&FOLDER);

pub struct TestStore {
    pub store: Store,
    pub config: Config,
    _folder: TempDir,
}

impl TestStore {
    pub async fn sqlite() -> Self {
        Self::open(Config::default()).await
    }

    /// A new database on the server that `TEST_POSTGRES_URL` names.
    pub async fn postgres() -> Self {
        let server = std::env::var("TEST_POSTGRES_URL")
            .expect("TEST_POSTGRES_URL, such as postgres://postgres@127.0.0.1");
        let name = format!("test_{}", RandomId::generate());
        let mut admin = PgConnection::connect(&format!("{server}/postgres"))
            .await
            .unwrap();
        sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}")))
            .execute(&mut admin)
            .await
            .unwrap();
        Self::open(Config {
            database_url: Some(format!("{server}/{name}").into()),
            ..Config::default()
        })
        .await
    }

    async fn open(config: Config) -> Self {
        assent_adapter::install_tls();
        let folder = tempfile::tempdir().unwrap();
        let config = Config {
            data_dir: folder.path().to_owned(),
            ..config
        };
        let store = Store::open(&config, MIGRATIONS, Clock::manual(START.parse().unwrap()))
            .await
            .unwrap();
        Self {
            store,
            config,
            _folder: folder,
        }
    }

    /// The same database and clock, as another process would hold them.
    pub async fn reopen(&self) -> Store {
        Store::open(&self.config, MIGRATIONS, self.store.clock().clone())
            .await
            .unwrap()
    }
}

/// Makes two tests of each named `async fn(&TestStore)`: one on SQLite, and an ignored one on
/// Postgres.
#[macro_export]
macro_rules! on_both_databases {
    ($($test:ident),+ $(,)?) => {
        mod sqlite {
            $(#[tokio::test]
            async fn $test() {
                super::$test(&$crate::store::TestStore::sqlite().await).await;
            })+
        }

        mod postgres {
            $(#[tokio::test]
            #[ignore = "needs Postgres at TEST_POSTGRES_URL"]
            async fn $test() {
                super::$test(&$crate::store::TestStore::postgres().await).await;
            })+
        }
    };
}
