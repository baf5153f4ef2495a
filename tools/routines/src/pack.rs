//! What this pack brings to the program.

use std::time::Duration;

use assent_adapter::Inbound;
use assent_base::{error::Result, language::Localized};
use assent_core::{
    audit::Actor,
    jobs::{Queue, Runner, timers},
    tenancy::{BotId, OrgId, rooms},
};
use assent_gate::{
    Owner, Tool,
    pack::{AnyReader, Command, ModelTier, Pack, QueuedWork, Removable, Specialist},
};
use assent_store::{Store, Tx};
use async_trait::async_trait;

use crate::{
    commands::COMMANDS,
    log::{self, Ending},
    manage,
    routine::{Routine, Status, Work},
    say,
    start::Run,
    storage,
    timer::{self, TimedRoutines},
    tools,
    watch::Watcher,
    webhook::storm::CountPoster,
};

/// How long the log is kept, and a routine whose one time has come.
const KEEP_FOR: Duration = Duration::from_hours(30 * 24);
const FINISHED: &str = "status = 'finished' AND changed_at < $1";
/// The run of an alert that still fires knows its thread.
const ENDED_RUN: &str =
    "at < $1 AND NOT EXISTS (SELECT 1 FROM routine_events WHERE run_id = routine_runs.id)";

/// The tools and commands of routines, and what starts them.
/// [`RoutineRunner`](crate::RoutineRunner) makes their runs.
pub struct Routines {
    store: Store,
    queue: Queue,
    watcher: Watcher,
}

impl Routines {
    pub fn new(store: &Store, queue: &Queue) -> Self {
        Self {
            store: store.clone(),
            queue: queue.clone(),
            watcher: Watcher::new(store, queue),
        }
    }
}

#[async_trait]
impl Pack for Routines {
    fn built_in_tools(&self) -> Result<Vec<Tool>> {
        tools::all(&self.store, &self.queue)
    }

    fn commands(&self) -> &'static [Command] {
        COMMANDS
    }

    fn specialists(&self) -> &'static [Specialist] {
        &[Specialist {
            owner: Owner::OPS,
            subject: "reminders and routines",
            model: ModelTier::Utility,
            advice: None,
        }]
    }

    async fn overhear(&self, bot: BotId, event: &Inbound) -> Result<()> {
        self.watcher.overhear(bot, event).await
    }

    fn register_jobs(&self, runner: &mut Runner) {
        timers::register(runner, &self.store, TimedRoutines(self.queue.clone()));
        runner.register(CountPoster {
            store: self.store.clone(),
            queue: self.queue.clone(),
        });
    }

    async fn prune(&self) -> Result<()> {
        let store = &self.store;
        let clock = store.clock();
        store
            .prune("routine_events", "expires_at < $1", clock.now())
            .await?;
        store
            .prune("routine_runs", ENDED_RUN, clock.ago(KEEP_FOR))
            .await?;
        store.prune("routines", FINISHED, clock.ago(KEEP_FOR)).await
    }

    async fn queued_work(
        &self,
        db: &mut AnyReader<'_>,
        org: OrgId,
    ) -> Result<Vec<Box<dyn QueuedWork>>> {
        let rooms = rooms::all(db, org).await?;
        let mut work: Vec<Box<dyn QueuedWork>> = Vec::new();
        for routine in storage::all(db, org).await? {
            if routine.status == Status::Finished {
                continue;
            }
            let room = rooms.iter().find(|room| Some(room.id) == routine.room);
            work.push(Box::new(StandingRoutine {
                queue: self.queue.clone(),
                bot: room.map(|room| room.bot_id),
                routine,
            }));
        }
        Ok(work)
    }

    async fn hold_after_restore(&self, tx: &mut Tx, _: &[OrgId]) -> Result<Vec<String>> {
        let mut held = Vec::new();
        for run in self.queue.take_all::<Run>(tx, None).await? {
            log::end(tx, run.id, &Ending::skipped(say::in_a_backup())).await?;
            if let Some(routine) = storage::get(tx, run.org, run.routine).await? {
                held.push(format!("a run of the routine {}", routine.name));
                let news = say::run_in_backup(&routine.name, &run.subject);
                manage::tell_owner(tx, &self.queue, &routine, &news).await?;
            }
        }
        held.extend(timer::skip_due(tx, &self.queue).await?);
        Ok(held)
    }
}

/// A routine, as a removal sees it.
struct StandingRoutine {
    queue: Queue,
    routine: Routine,
    /// Its room's.
    bot: Option<BotId>,
}

#[async_trait]
impl QueuedWork for StandingRoutine {
    fn describe(&self) -> String {
        let routine = &self.routine;
        let private = if routine.is_private { "private " } else { "" };
        format!("{private}routine {}", routine.name)
    }

    fn needs(&self, thing: &Removable) -> bool {
        match thing {
            Removable::Member(member) => self.routine.owner == Some(*member),
            Removable::Room(room) => self.routine.room == Some(room.id),
            Removable::Bot(bot) => self.bot == Some(*bot),
            Removable::Tools(names) => {
                matches!(&self.routine.definition.work, Work::Run(call) if names.contains(&call.tool))
            }
            Removable::File(_) | Removable::OfPack(_) => false,
        }
    }

    async fn fail(self: Box<Self>, tx: &mut Tx, cause: &Localized) -> Result<()> {
        let routine = &self.routine;
        if routine.is_private {
            return manage::remove(tx, Actor::Gateway, routine).await;
        }
        let status = if routine.find_owner(tx).await?.is_none() {
            Status::NoOwner
        } else if routine.conversation(tx).await?.is_none() {
            Status::NoRoom
        } else {
            // Its tool is gone, and may be added again.
            Status::Failing
        };
        manage::pause_because(tx, &self.queue, routine, status, cause).await
    }
}
