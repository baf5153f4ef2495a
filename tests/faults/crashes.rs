//! One story, from "event received" to "receipt sent", told again and again with a fault one step
//! later each time.

use std::sync::Arc;

use assent_testkit::{
    binary::{Receipt, ServeProcess, TelegramUser, TestBinary},
    doubles::proxy::{Connections, TcpProxy},
    faults::FaultInjector,
    store::new_postgres_database,
};
use sqlx::{ConnectOptions, Connection, Executor, sqlite::SqliteConnectOptions};

use crate::install;

/// A page in SQLite's write-ahead log. The smallest of the story's commits has three.
const FRAME: usize = 24 + 4096;

struct Stories {
    ana: TelegramUser,
    node: Arc<ServeProcess>,
    receipts: Vec<Receipt>,
}

impl Stories {
    async fn begin(world: &TestBinary) -> Self {
        let node = world.serve().await;
        Self {
            ana: world.person(&[&node]).await,
            node,
            receipts: Vec::new(),
        }
    }

    async fn tell(&mut self) {
        self.receipts.push(
            self.ana
                .deploy(&format!("service{}x", self.receipts.len()))
                .await,
        );
    }

    /// The conversation goes on, and whatever the fault held up has been done.
    async fn settle(&mut self) {
        self.ana
            .ask(&format!("settled{}", self.receipts.len()))
            .await;
    }

    /// Springs `fault` at each step in turn, until the story has no step left.
    async fn tell_with(
        &mut self,
        world: &TestBinary,
        faults: &FaultInjector,
        fault: impl Fn() + Clone + Send + 'static,
    ) {
        for step in 0.. {
            faults.arm(step, fault.clone());
            self.tell().await;
            let sprung = faults.disarm();
            self.settle().await;
            if !sprung {
                return self.judge(world).await;
            }
        }
    }

    async fn judge(&self, world: &TestBinary) {
        assert!(
            world.mcp.state().runs.values().all(|runs| *runs == 1),
            "an action ran twice"
        );
        assert!(
            self.receipts.len() > 8,
            "the story has more steps than {}",
            self.receipts.len()
        );
        assert!(!self.node.has_logged("panicked"));
        world.cli("audit verify").await;
        println!("{:?}", self.receipts);
    }
}

async fn kill_at_every_step(world: &TestBinary) {
    let mut stories = Stories::begin(world).await;
    let node = stories.node.clone();
    stories
        .tell_with(world, &world.faults, move || node.signal("KILL"))
        .await;
    assert!(
        stories.receipts.contains(&Receipt::Unknown),
        "no kill came while the tool ran"
    );
    assert_eq!(stories.node.deaths() as usize, stories.receipts.len() - 1);
}

#[tokio::test]
#[ignore = "starts the binary dozens of times"]
async fn killed_at_every_exchange_on_sqlite() {
    kill_at_every_step(&install(None).await).await;
}

#[tokio::test]
#[ignore = "needs Postgres at TEST_POSTGRES_URL"]
async fn killed_at_every_exchange_and_commit_on_postgres() {
    let database = new_postgres_database().await;
    let mut world = install(Some(&database)).await;
    let proxy = TcpProxy::start(database, 5432, world.faults.clone()).await;
    world
        .env
        .insert("ASSENT_DATABASE_URL", proxy.url.to_string());
    kill_at_every_step(&world).await;
}

/// A process that writes past its file size limit is killed then and there, here in the middle of a
/// commit.
#[tokio::test]
#[ignore = "needs prlimit"]
async fn killed_in_every_commit_on_sqlite() {
    let world = install(None).await;
    let mut stories = Stories::begin(&world).await;
    let database = SqliteConnectOptions::new().filename(world.data_dir().join("assent.db"));
    for frames in (0..).step_by(3) {
        let mut connection = database.connect().await.unwrap();
        connection
            .execute("PRAGMA wal_checkpoint(TRUNCATE)")
            .await
            .unwrap();
        connection.close().await.unwrap();
        let deaths = stories.node.deaths();
        stories
            .node
            .limit_files(&(frames * FRAME + FRAME / 2).to_string());
        stories.tell().await;
        stories.node.limit_files("unlimited");
        stories.settle().await;
        if stories.node.deaths() == deaths {
            break;
        }
    }
    assert!(
        stories.receipts.contains(&Receipt::Unknown),
        "no kill came while an outcome was being recorded"
    );
    stories.judge(&world).await;
}

/// The node lives on, not knowing whether its commit took.
#[tokio::test]
#[ignore = "needs Postgres at TEST_POSTGRES_URL"]
async fn cut_off_from_postgres_at_every_commit() {
    let database = new_postgres_database().await;
    let faults = FaultInjector::default();
    let mut world = install(Some(&database)).await;
    let proxy = TcpProxy::start(database, 5432, faults.clone()).await;
    world
        .env
        .insert("ASSENT_DATABASE_URL", proxy.url.to_string());
    let mut stories = Stories::begin(&world).await;
    stories
        .tell_with(&world, &faults, move || proxy.set(Connections::Open))
        .await;
    assert_eq!(stories.node.deaths(), 0);
}
