//! How often a turn waits for Postgres, counted at a proxy.

use std::sync::atomic::Ordering;

use assent_testkit::{
    doubles::proxy::TcpProxy, faults::FaultInjector, store::new_postgres_database,
};

use crate::install;

const SERIES: usize = 5;
const ROUNDS: usize = 8;

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_question_and_a_write_keep_to_their_round_trips() {
    let database = new_postgres_database().await;
    let proxy = TcpProxy::start(database, 5432, FaultInjector::default()).await;
    let world = install(Some(&proxy.url)).await;
    let node = world.serve().await;
    let mut ana = world.person(&[&node]).await;
    let take = || proxy.traffic.round_trips.swap(0, Ordering::Relaxed);

    let mut questions = Vec::new();
    for series in 0..SERIES {
        take();
        for round in 0..ROUNDS {
            ana.ask(&format!("{series}x{round}")).await;
        }
        questions.push(take() / ROUNDS);
    }
    let mut writes = Vec::new();
    for series in 0..SERIES {
        take();
        for round in 0..ROUNDS {
            ana.deploy(&format!("s{series}x{round}x")).await;
        }
        writes.push(take() / ROUNDS);
    }

    // Heartbeats and new connections add to some series, and nothing takes from one.
    assert!(questions.iter().any(|trips| *trips <= 12), "{questions:?}");
    assert!(writes.iter().any(|trips| *trips <= 45), "{writes:?}");
}
