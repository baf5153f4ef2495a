//! The queue's guarantees, with several nodes on one store.

use std::time::Duration;

use assent_base::error::Error;
use assent_testkit::{on_both_databases, store::TestStore};
use async_trait::async_trait;
use serde::Deserialize;
use tokio::sync::Semaphore;

use super::*;

on_both_databases!(
    a_lane_runs_in_order_and_holds_up_no_other,
    a_job_that_is_rolled_back_never_runs,
    a_job_that_runs_again_is_told_the_steps_that_it_recorded,
    a_job_waits_for_its_time_and_its_host,
    a_failing_job_is_given_up_and_its_lane_goes_on,
    a_node_that_lost_its_lease_commits_nothing,
    a_preempted_job_is_cancelled,
    a_job_for_another_build_is_kept_and_does_not_fail,
    a_full_lane_refuses_an_offer,
    a_job_that_keeps_taking_its_node_down_is_given_up,
    a_job_claimed_by_a_node_that_is_gone_is_freed,
    after_an_outage_the_others_get_a_whole_lease_to_return,
);

#[derive(Serialize, Deserialize)]
struct Note(String);

impl Job for Note {
    const KIND: &'static str = "note";
}

/// Logs what it does. The note `hold` waits for a permit, and the note `panic` panics.
struct LoggingWorker {
    store: Store,
    log: mpsc::UnboundedSender<String>,
    permits: Arc<Semaphore>,
}

#[async_trait]
impl Worker<Note> for LoggingWorker {
    async fn work(&self, Note(text): Note, lease: &mut Lease) -> Result<()> {
        assert_ne!(text, "panic");
        if text == "steps" {
            self.log.send(format!("{:?}", lease.steps_done())).unwrap();
            if lease.steps_done().is_none() {
                let mut tx = self.store.begin().await?;
                lease.save_steps_done(&mut tx, 3).await?;
                return lease.postpone(tx, self.store.clock().now()).await;
            }
        }
        if text == "hold" {
            self.log.send("holding".into()).unwrap();
            self.permits.acquire().await.unwrap().forget();
        }
        let finished = lease.finish(self.store.begin().await?).await;
        self.log
            .send(if matches!(finished, Err(Error::LeaseLost)) {
                "fenced".into()
            } else {
                text
            })
            .unwrap();
        finished
    }

    async fn give_up(&self, Note(text): Note, _: &mut Lease) -> Result<()> {
        self.log.send(format!("gave up {text}")).unwrap();
        Ok(())
    }
}

struct Node {
    queue: Queue,
    log: mpsc::UnboundedReceiver<String>,
    permits: Arc<Semaphore>,
}

impl Node {
    async fn start(store: &Store, instance_key: &'static str) -> Self {
        let (queue, mut runner) = Queue::new(store);
        let (sender, log) = mpsc::unbounded_channel();
        let permits = Arc::new(Semaphore::new(0));
        runner.register(LoggingWorker {
            store: store.clone(),
            log: sender,
            permits: permits.clone(),
        });
        queue.join(instance_key).await.unwrap();
        tokio::spawn(runner.run(instance_key, CancellationToken::new()));
        Self {
            queue,
            log,
            permits,
        }
    }

    async fn add(&self, placement: Placement, text: &str) {
        let mut tx = self.queue.0.store.begin().await.unwrap();
        self.queue
            .enqueue(&mut tx, placement, &Note(text.into()))
            .await
            .unwrap();
        tx.commit().await.unwrap();
    }

    async fn expect(&mut self, entries: &[&str]) {
        for entry in entries {
            assert_eq!(self.log.recv().await.unwrap(), *entry);
        }
    }
}

fn lane(name: &str) -> Placement {
    Placement {
        lane: Some(name.into()),
        ..Placement::default()
    }
}

async fn a_lane_runs_in_order_and_holds_up_no_other(test: &TestStore) {
    let mut node = Node::start(&test.store, "one").await;
    node.add(lane("slow"), "hold").await;
    node.expect(&["holding"]).await;
    for (name, text) in [("slow", "second"), ("slow", "third"), ("quick", "other")] {
        node.add(lane(name), text).await;
    }
    node.expect(&["other"]).await;
    node.permits.add_permits(1);
    node.expect(&["hold", "second", "third"]).await;
}

async fn a_job_that_runs_again_is_told_the_steps_that_it_recorded(test: &TestStore) {
    let mut node = Node::start(&test.store, "one").await;
    node.add(lane("a"), "steps").await;
    node.expect(&["None", "Some(3)", "steps"]).await;
}

async fn a_job_that_is_rolled_back_never_runs(test: &TestStore) {
    let mut node = Node::start(&test.store, "one").await;
    let mut tx = test.store.begin().await.unwrap();
    node.queue
        .enqueue(&mut tx, lane("a"), &Note("never".into()))
        .await
        .unwrap();
    drop(tx);
    node.add(lane("a"), "kept").await;
    node.expect(&["kept"]).await;
}

async fn a_job_waits_for_its_time_and_its_host(test: &TestStore) {
    let mut node = Node::start(&test.store, "one").await;
    let hour = Duration::from_hours(1);
    node.add(
        Placement {
            not_before: Some(test.store.clock().after(hour)),
            ..Placement::default()
        },
        "later",
    )
    .await;
    node.add(
        Placement {
            host: Some("bot".into()),
            ..Placement::default()
        },
        "hosted",
    )
    .await;
    node.add(Placement::default(), "now").await;
    node.expect(&["now"]).await;
    let _serving = node.queue.serve("bot".into());
    node.expect(&["hosted"]).await;
    test.store.clock().advance(hour);
    node.queue.drain().await.unwrap();
    node.expect(&["later"]).await;
}

async fn a_failing_job_is_given_up_and_its_lane_goes_on(test: &TestStore) {
    let mut node = Node::start(&test.store, "one").await;
    node.add(lane("a"), "panic").await;
    node.add(lane("a"), "next").await;
    for _ in 0..MAX_FAILURES {
        node.queue.drain().await.unwrap();
        assert!(node.log.is_empty());
        test.store.clock().advance(Duration::from_secs(11));
    }
    node.queue.drain().await.unwrap();
    node.expect(&["gave up panic", "next"]).await;
}

async fn a_node_that_lost_its_lease_commits_nothing(test: &TestStore) {
    let mut paused = Node::start(&test.store, "same").await;
    let serving = paused.queue.serve("bot".into());
    let mut ended = paused.queue.0.ended.subscribe();
    paused
        .add(
            Placement {
                host: Some("bot".into()),
                ..lane("a")
            },
            "hold",
        )
        .await;
    paused.expect(&["holding"]).await;
    // It only stands for a paused node, and must not claim the job anew.
    drop(serving);
    let mut successor = Node::start(&test.reopen().await, "same").await;
    let _serving = successor.queue.serve("bot".into());
    successor.expect(&["holding"]).await;
    paused.permits.add_permits(1);
    // It is either cancelled, or stopped at its commit.
    ended.recv().await.unwrap();
    assert_ne!(paused.log.try_recv().ok().as_deref(), Some("hold"));
    successor.permits.add_permits(1);
    successor.expect(&["hold"]).await;
}

async fn a_preempted_job_is_cancelled(test: &TestStore) {
    let mut node = Node::start(&test.store, "one").await;
    node.add(lane("a"), "hold").await;
    node.add(lane("a"), "queued").await;
    node.expect(&["holding"]).await;
    let mut tx = test.store.begin().await.unwrap();
    let head = node
        .queue
        .list::<Note>(&mut tx, "a")
        .await
        .unwrap()
        .remove(0);
    assert_eq!(head.job.0, "hold");
    node.queue
        .preempt(&mut tx, "a", head.position, &Note("stop".into()))
        .await
        .unwrap();
    tx.commit().await.unwrap();
    node.expect(&["stop", "queued"]).await;
    node.queue.drain().await.unwrap();
    assert!(node.queue.0.running.lock().is_empty());
}

async fn a_full_lane_refuses_an_offer(test: &TestStore) {
    let mut node = Node::start(&test.store, "one").await;
    for (name, text, taken) in [
        ("a", "hold", true),
        ("a", "second", true),
        ("a", "third", false),
        ("b", "other", true),
    ] {
        let mut tx = test.store.begin().await.unwrap();
        assert_eq!(
            node.queue
                .offer(&mut tx, lane(name), &Note(text.into()), 2)
                .await
                .unwrap(),
            taken,
            "{text}"
        );
        tx.commit().await.unwrap();
        if text == "hold" {
            node.expect(&["holding"]).await;
        }
    }
    node.expect(&["other"]).await;
    node.permits.add_permits(1);
    node.queue.drain().await.unwrap();
    node.expect(&["hold", "second"]).await;
    assert!(node.log.is_empty());
}

/// Moves the clock, and waits for the heartbeat that this brings on.
async fn beat(node: &Node, after: Duration) {
    let mut renewals = node.queue.0.renewal.subscribe();
    node.queue.0.store.clock().advance(after);
    renewals.changed().await.unwrap();
}

async fn a_job_claimed_by_a_node_that_is_gone_is_freed(test: &TestStore) {
    let mut survivor = Node::start(&test.store, "one").await;
    let (zombie, _never_run) = Queue::new(&test.reopen().await);
    zombie.join("two").await.unwrap();
    let mut tx = zombie.0.store.begin().await.unwrap();
    tx.sql("DELETE FROM nodes WHERE seat = 'two'")
        .run()
        .await
        .unwrap();
    zombie
        .enqueue(&mut tx, lane("a"), &Note("orphan".into()))
        .await
        .unwrap();
    tx.commit().await.unwrap();
    beat(&survivor, HEARTBEAT).await;
    survivor.expect(&["orphan"]).await;
}

async fn after_an_outage_the_others_get_a_whole_lease_to_return(test: &TestStore) {
    let mut first_back = Node::start(&test.store, "one").await;
    let (silent, _never_run) = Queue::new(&test.reopen().await);
    silent.join("two").await.unwrap();
    let mut tx = silent.0.store.begin().await.unwrap();
    silent
        .enqueue(&mut tx, lane("a"), &Note("taken over".into()))
        .await
        .unwrap();
    tx.commit().await.unwrap();

    beat(&first_back, Duration::from_mins(10)).await;
    for _ in 0..3 {
        beat(&first_back, HEARTBEAT).await;
        assert_eq!(
            test.store
                .read("SELECT COUNT(*) FROM nodes")
                .one::<i64>()
                .await
                .unwrap(),
            2
        );
    }
    beat(&first_back, HEARTBEAT).await;
    first_back.expect(&["taken over"]).await;
}

async fn a_job_that_keeps_taking_its_node_down_is_given_up(test: &TestStore) {
    for crash in 0..MAX_CRASHES {
        let (doomed, _never_run) = Queue::new(&test.store);
        doomed.join("same").await.unwrap();
        if crash == 0 {
            let mut tx = test.store.begin().await.unwrap();
            doomed
                .enqueue(&mut tx, lane("a"), &Note("poison".into()))
                .await
                .unwrap();
            doomed
                .enqueue(&mut tx, lane("a"), &Note("next".into()))
                .await
                .unwrap();
            tx.commit().await.unwrap();
        }
        test.store.clock().advance(Duration::from_mins(1));
        doomed.claim_ready().await.unwrap();
    }
    let mut node = Node::start(&test.store, "same").await;
    test.store.clock().advance(Duration::from_mins(1));
    node.queue.drain().await.unwrap();
    node.expect(&["gave up poison", "next"]).await;
}

async fn a_job_for_another_build_is_kept_and_does_not_fail(test: &TestStore) {
    let store = &test.store;
    let (queue, mut runner) = Queue::new(store);
    runner.postpone_always(Note::KIND);
    queue.join("without").await.unwrap();
    let stop = CancellationToken::new();
    let running = tokio::spawn(runner.run("without", stop.clone()));
    let mut tx = store.begin().await.unwrap();
    let note = Note("kept".into());
    queue
        .enqueue(&mut tx, Placement::default(), &note)
        .await
        .unwrap();
    tx.commit().await.unwrap();

    let let_go = "SELECT failures FROM jobs WHERE node_id IS NULL AND due_at > $1";
    let failures: u32 = loop {
        let select = store.read(let_go).bind(store.clock().now());
        if let Some(failures) = select.optional().await.unwrap() {
            break failures;
        }
    };
    assert_eq!(failures, 0);
    stop.cancel();
    running.await.unwrap().unwrap();

    store.clock().advance(runner::POSTPONE_FOR);
    Node::start(store, "with").await.expect(&["kept"]).await;
}
