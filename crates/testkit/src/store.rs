//! A store of its own for each test, on either database.

use std::sync::Arc;

use assent_base::{clock::Clock, config::Config};
use assent_store::{Migrations, RandomId, Store};
use include_dir::{Dir, include_dir};
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;
use url::Url;

/// Where a test's clock starts: a Monday, at 09:00 in Berlin, where the test orgs are.
const START: &str = "2027-03-01T08:00:00Z";

static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../migrations");
/// The migrations that the program embeds.
pub static MIGRATIONS: Migrations = Migrations::new(&FOLDER);

/// Which database a test runs on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Database {
    Sqlite,
    Postgres,
}

/// A new, migrated store in a temporary folder.
pub struct TestStore {
    pub store: Store,
    pub config: Config,
    /// Deleted once this and every world on it are dropped.
    pub(crate) folder: Arc<TempDir>,
}

impl TestStore {
    pub async fn sqlite() -> Self {
        Self::on(Database::Sqlite).await
    }

    pub async fn on(database: Database) -> Self {
        let mut config = Config::default();
        if database == Database::Postgres {
            config.database_url = Some(new_postgres_database().await.to_string().into());
        }
        Self::with(config).await
    }

    /// Opens the store that `config` describes, on a clock that moves only when it is told to.
    /// The data folder is replaced by a temporary one.
    pub async fn with(config: Config) -> Self {
        Self::with_clock(config, Clock::manual(START.parse().unwrap())).await
    }

    pub(crate) async fn with_clock(mut config: Config, clock: Clock) -> Self {
        assent_adapter::install_tls();
        let folder = Arc::new(tempfile::tempdir().unwrap());
        config.data_dir = folder.path().to_owned();
        let store = Store::open(&config, MIGRATIONS, clock).await.unwrap();
        Self {
            store,
            config,
            folder,
        }
    }

    /// The same database and clock, as another process would hold them.
    pub async fn reopen(&self) -> Store {
        Store::open(&self.config, MIGRATIONS, self.store.clock().clone())
            .await
            .unwrap()
    }
}

/// Creates an empty database on the server that `TEST_POSTGRES_URL` names.
pub async fn new_postgres_database() -> Url {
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
    // Without TLS, so that the TCP proxy can read what passes through it.
    format!("{server}/{name}?sslmode=disable").parse().unwrap()
}

/// The server that `TEST_REDIS_URL` names.
pub fn redis_url() -> Url {
    let url = std::env::var("TEST_REDIS_URL").expect("TEST_REDIS_URL, such as redis://127.0.0.1");
    url.parse().unwrap()
}

/// Makes two tests of each named async function: one on SQLite, and an ignored one on Postgres.
///
/// The functions take a `&TestStore`. For another fixture, first name an async function that
/// starts it on a [`Database`], with `&` if the tests borrow it:
///
/// ```ignore
/// on_both_databases!(a_code_works_once, a_lockout_ends);
/// on_both_databases!(TestApp::on => a_card_is_approved);
/// on_both_databases!(&Site::on => the_person_decides);
/// ```
#[macro_export]
macro_rules! on_both_databases {
    (@tests $test:ident, $($start:tt)+) => {
        mod $test {
            use super::*;

            #[tokio::test]
            async fn on_sqlite() {
                $test($($start)+($crate::store::Database::Sqlite).await).await;
            }

            #[tokio::test]
            #[ignore = "needs TEST_POSTGRES_URL, and for a whole node TEST_REDIS_URL"]
            async fn on_postgres() {
                $test($($start)+($crate::store::Database::Postgres).await).await;
            }
        }
    };
    ($($test:ident),+ $(,)?) => {
        $($crate::on_both_databases!(@tests $test, &$crate::store::TestStore::on);)+
    };
    (&$start:path => $($test:ident),+ $(,)?) => {
        $($crate::on_both_databases!(@tests $test, &$start);)+
    };
    ($start:path => $($test:ident),+ $(,)?) => {
        $($crate::on_both_databases!(@tests $test, $start);)+
    };
}
