//! Runs the jobs that this node claims, and keeps its lease.

use std::{
    collections::{HashMap, HashSet},
    marker::PhantomData,
    panic::AssertUnwindSafe,
    sync::Arc,
    time::{Duration, Instant},
};

use assent_base::{
    clock::backoff,
    error::{Error, Result},
    metrics, telemetry,
};
use assent_store::Signal;
use async_trait::async_trait;
use futures::FutureExt;
use jiff::Timestamp;
use tokio::{sync::mpsc, task::JoinSet};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::{ClaimKey, ClaimedJob, HEARTBEAT, Job, Lease, Queue};

/// A job is given up after it has failed this many times.
pub const MAX_FAILURES: u32 = 5;
/// A job is given up after this many nodes have died while holding it. That is seldom the job's
/// fault, so this is higher than [`MAX_FAILURES`].
pub const MAX_CRASHES: u32 = 10;
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// How long running jobs have to end once the node is told to stop.
const GRACE: Duration = Duration::from_secs(20);
/// How long a job that this build cannot do is put off for, each time that it falls due.
pub(super) const POSTPONE_FOR: Duration = Duration::from_mins(10);

/// Does one kind of job.
#[async_trait]
pub trait Worker<J: Job>: Send + Sync + 'static {
    /// Does the job. To commit its effects and its end together, pass their transaction to
    /// [`Lease::finish`]; otherwise `Ok` finishes it. After an error it is tried again.
    async fn work(&self, job: J, lease: &mut Lease) -> Result<()>;

    /// Called instead of `work` after too many failures or crashes, to tell whoever waits. It is
    /// tried until it succeeds.
    async fn give_up(&self, job: J, lease: &mut Lease) -> Result<()>;
}

/// A [`Worker`] without its job's type, so that one map can hold all of them.
#[async_trait]
trait AnyWorker: Send + Sync {
    fn while_stopping(&self) -> bool;
    async fn attempt(&self, lease: &mut Lease) -> Result<()>;
}

/// Puts a job off, untouched, without counting that as a failure.
struct Postponer;

#[async_trait]
impl AnyWorker for Postponer {
    fn while_stopping(&self) -> bool {
        false
    }

    async fn attempt(&self, lease: &mut Lease) -> Result<()> {
        let tx = lease.queue.0.store.begin().await?;
        let due_at = tx.now() + POSTPONE_FOR;
        lease.postpone(tx, due_at).await
    }
}

struct TypedWorker<J, W>(W, PhantomData<J>);

#[async_trait]
impl<J: Job, W: Worker<J>> AnyWorker for TypedWorker<J, W> {
    fn while_stopping(&self) -> bool {
        J::WHILE_STOPPING
    }

    async fn attempt(&self, lease: &mut Lease) -> Result<()> {
        let job = lease.queue.open(&lease.claim.lane, &lease.claim.body);
        if lease.claim.failures < MAX_FAILURES && lease.claim.crashes < MAX_CRASHES {
            let (job, traceparent) = job?;
            let span = assent_base::span!("job", otel.name = J::KIND, otel.kind = "consumer");
            telemetry::continue_trace(&span, traceparent);
            return self.0.work(job, lease).instrument(span).await;
        }
        tracing::error!(
            kind = J::KIND,
            id = lease.claim.id,
            "a job keeps failing, and is set aside"
        );
        metrics::SET_ASIDE.add([J::KIND]);
        // One that cannot even be read has nobody to tell.
        let Ok((job, _)) = job else { return Ok(()) };
        self.0.give_up(job, lease).await
    }
}

/// Runs this node's jobs, each as a task of its own.
pub struct Runner {
    queue: Queue,
    claims: mpsc::UnboundedReceiver<(ClaimedJob, CancellationToken)>,
    workers: HashMap<&'static str, Arc<dyn AnyWorker>>,
}

impl Runner {
    pub(super) fn new(
        queue: Queue,
        claims: mpsc::UnboundedReceiver<(ClaimedJob, CancellationToken)>,
    ) -> Self {
        Self {
            queue,
            claims,
            workers: HashMap::new(),
        }
    }

    /// Sets the worker for the jobs of type `J`.
    pub fn register<J: Job>(&mut self, worker: impl Worker<J>) {
        self.workers
            .insert(J::KIND, Arc::new(TypedWorker(worker, PhantomData)));
    }

    /// Leaves the jobs of this kind in the queue, for a build that has their worker.
    pub fn postpone_always(&mut self, kind: &'static str) {
        self.workers.insert(kind, Arc::new(Postponer));
    }

    /// Runs jobs until `stop`. Then it lets running jobs end, and gives back the rest.
    /// `instance_key` is the one that the queue [joined](Queue::join) with.
    pub async fn run(mut self, instance_key: &str, stop: CancellationToken) -> Result<()> {
        let queue = self.queue.clone();
        let mut tasks = JoinSet::new();
        let grace_over = async {
            stop.cancelled().await;
            queue.0.store.clock().sleep(GRACE).await;
        };
        tokio::select! {
            () = self.dispatch(&mut tasks, &stop) => {}
            () = queue.keep_lease(instance_key) => {}
            () = keep_claiming(&queue) => {}
            () = grace_over => tracing::warn!(jobs = tasks.len(), "stopping with jobs unfinished"),
        }
        tasks.shutdown().await;
        queue.leave().await
    }

    fn spawn(
        &self,
        tasks: &mut JoinSet<()>,
        claim: ClaimedJob,
        cancel: CancellationToken,
        is_stopping: bool,
    ) {
        let worker = self.workers.get(claim.kind.as_str()).cloned();
        if is_stopping
            && !worker
                .as_ref()
                .is_some_and(|worker| worker.while_stopping())
        {
            return;
        }
        let lease = Lease {
            queue: self.queue.clone(),
            claim,
            ended: false,
        };
        let job = run_job(worker, lease);
        tasks.spawn(cancel.run_until_cancelled_owned(job).map(drop));
    }

    async fn dispatch(&mut self, tasks: &mut JoinSet<()>, stop: &CancellationToken) {
        while !(stop.is_cancelled() && tasks.is_empty() && self.claims.is_empty()) {
            tokio::select! {
                Some((claim, cancel)) = self.claims.recv() => {
                    self.spawn(tasks, claim, cancel, stop.is_cancelled());
                }
                Some(_) = tasks.join_next() => {}
                () = stop.cancelled(), if !stop.is_cancelled() => {}
            }
        }
    }
}

async fn run_job(worker: Option<Arc<dyn AnyWorker>>, mut lease: Lease) {
    let began = Instant::now();
    let outcome = match worker {
        Some(worker) => {
            AssertUnwindSafe(worker.attempt(&mut lease))
                .catch_unwind()
                .await
        }
        None => Ok(Err(Error::unreadable(
            "a newer assent wrote this kind of job",
        ))),
    };
    metrics::time_job(&lease.claim.kind, began.elapsed());
    let outcome = outcome.unwrap_or_else(|_| Err(Error::invalid("the job panicked")));
    if lease.ended || matches!(outcome, Err(Error::LeaseLost)) {
        return;
    }
    // If even this fails, the node's heartbeat finds the job held but not running, and frees it.
    if let Err(error) = Box::pin(end_job(&mut lease, outcome)).await {
        tracing::warn!(%error, kind = lease.claim.kind, "could not record how a job ended");
    }
}

async fn end_job(lease: &mut Lease, outcome: Result<()>) -> Result<()> {
    let Err(error) = outcome else {
        return lease.finish(lease.queue.0.store.begin().await?).await;
    };
    tracing::warn!(
        %error,
        kind = lease.claim.kind,
        id = lease.claim.id,
        "a job failed, and will be tried again"
    );
    metrics::JOB_FAILURES.add([&lease.claim.kind]);
    lease.claim.failures += 1;
    let tx = lease.queue.0.store.begin().await?;
    let due_at = tx.now() + backoff(lease.claim.failures, FIRST_PAUSE, LONGEST_PAUSE);
    lease.postpone(tx, due_at).await
}

async fn keep_claiming(queue: &Queue) {
    let clock = queue.0.store.clock();
    let mut signal = queue.0.store.watch(Signal::Work);
    let mut idle_claims = IdleClaims::default();
    loop {
        let looked = async {
            idle_claims.release(queue).await?;
            queue.claim_ready().await
        };
        let next_due = looked.await.unwrap_or_else(|error| {
            tracing::warn!(%error, "could not look for jobs");
            None
        });
        let wake_at = next_due
            .unwrap_or(Timestamp::MAX)
            .min(clock.after(HEARTBEAT));
        tokio::select! {
            () = clock.sleep_until(wake_at) => {}
            () = queue.0.wake_claimer.notified() => {}
            _ = signal.changed() => {}
        }
    }
}

/// Jobs that this node holds but is not running. That is true of any job for a moment as it starts
/// or ends, so one is released only if it is still so a heartbeat later.
#[derive(Default)]
struct IdleClaims {
    seen_before: HashSet<ClaimKey>,
    release_at: Timestamp,
}

impl IdleClaims {
    async fn release(&mut self, queue: &Queue) -> Result<()> {
        let Some(node) = *queue.0.node.borrow() else {
            return Ok(());
        };
        let found = queue.reconcile(node).await?;
        let clock = queue.0.store.clock();
        if clock.now() >= self.release_at {
            for key in found.intersection(&self.seen_before) {
                queue.release(*key).await?;
            }
            *self = Self {
                seen_before: found,
                release_at: clock.after(HEARTBEAT),
            };
        }
        Ok(())
    }
}
