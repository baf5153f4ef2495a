//! Logs a run and queues it, unless the routine is paused or has made its runs of the hour.

use assent_adapter::{MessageId, Place, Quote};
use assent_base::error::{Error, Result};
use assent_core::{
    audit::{self, Actor},
    delivery::{Conversation, sent_prompts::PromptId},
    jobs::{Job, Placement, Queue, timers::Due},
    tenancy::{OrgId, orgs},
};
use assent_store::Tx;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    log::{self, Cause, Ending, NewEntry, Outcome, RunId},
    routine::{Routine, RoutineId, Status, Trigger, Work},
    say,
};

/// A timed routine has one run under way, and one waiting, at most.
const MAX_TIMED_RUNS: u32 = 2;

/// The job that makes one run. It runs on a node that has the routine's bot.
#[derive(Serialize, Deserialize)]
pub struct Run {
    pub org: OrgId,
    pub routine: RoutineId,
    pub id: RunId,
    pub cause: Cause,
    /// One line that says what started it.
    pub subject: String,
    pub due: Option<Due>,
    pub under: Option<Anchor>,
    /// The event, for the agent.
    pub quoted: Vec<Quote>,
    /// Otherwise it only learns the id of the event's message.
    pub does_work: bool,
}

impl Job for Run {
    const KIND: &'static str = "routine_run";
}

/// The message that a run answers.
#[derive(Serialize, Deserialize)]
pub enum Anchor {
    /// The one in which the routine posts its event, which may not have been sent yet.
    Announcement(PromptId),
    Message {
        place: Place,
        id: MessageId,
    },
}

impl Run {
    pub fn new(routine: &Routine, cause: Cause, subject: String) -> Self {
        Self {
            org: routine.org,
            routine: routine.id,
            id: RunId::for_new_run(),
            cause,
            subject,
            due: None,
            under: None,
            quoted: Vec::new(),
            does_work: true,
        }
    }

    /// Logs the run with the outcome that [`admit`] gave, and queues it if it has anything to do.
    pub async fn start(
        mut self,
        tx: &mut Tx,
        queue: &Queue,
        routine: &Routine,
        to: &Conversation,
        outcome: Outcome,
    ) -> Result<()> {
        self.does_work = outcome == Outcome::Queued;
        let entry = NewEntry {
            id: self.id,
            is_metered: self.does_work && is_metered(routine),
            is_posted: matches!(self.under, Some(Anchor::Announcement(_))),
            ..NewEntry::new(self.cause, &self.subject, outcome)
        };
        log::add(tx, routine.id, &entry).await?;
        if !self.does_work && !entry.is_posted {
            return Ok(());
        }
        if self.under.is_some() {
            return queue.enqueue(tx, after_run(self.id, to), &self).await;
        }
        let in_order = on_bot(format!("routine:{}", routine.id), to);
        if !queue.offer(tx, in_order, &self, MAX_TIMED_RUNS).await? {
            log::end(tx, self.id, &Ending::skipped(say::still_running())).await?;
        }
        Ok(())
    }
}

/// The lane of an event's run. Each has its own, so that a slow one holds up no other.
pub fn after_run(run: RunId, to: &Conversation) -> Placement {
    on_bot(format!("routine run:{run}"), to)
}

fn on_bot(lane: String, to: &Conversation) -> Placement {
    Placement {
        lane: Some(lane),
        host: Some(to.account.bot.to_string()),
        not_before: None,
    }
}

/// A watch is metered whatever it does, since its answer may set another bot off.
fn is_metered(routine: &Routine) -> bool {
    let definition = &routine.definition;
    matches!(definition.work, Work::Prompt(_))
        || matches!(definition.trigger, Trigger::Watch { .. })
}

/// [`Outcome::Queued`] if the routine may work now, and otherwise what the log is to say.
pub async fn admit(tx: &mut Tx, routine: &Routine) -> Result<Outcome> {
    if routine.status != Status::Active || matches!(routine.definition.work, Work::PostOnly) {
        return Ok(Outcome::Posted);
    }
    if is_over_limit(tx, routine).await? {
        return Ok(Outcome::OverLimit);
    }
    Ok(Outcome::Queued)
}

async fn is_over_limit(tx: &mut Tx, routine: &Routine) -> Result<bool> {
    if !is_metered(routine) {
        return Ok(false);
    }
    Ok(log::count_metered(tx, routine.id).await? >= routine.definition.max_runs)
}

/// Queues a run now, with no event, also of a routine that is paused.
pub async fn by_hand(tx: &mut Tx, queue: &Queue, by: Actor<'_>, routine: &Routine) -> Result<()> {
    orgs::lock(tx, routine.org).await?;
    let Some(to) = routine.conversation(tx).await? else {
        return Err(Error::invalid(say::has_no_room(&routine.name)));
    };
    if routine.owner.is_none() {
        return Err(Error::invalid(say::has_no_owner(&routine.name)));
    }
    if matches!(routine.definition.work, Work::PostOnly) {
        return Err(Error::invalid(say::only_posts(&routine.name)));
    }
    if is_over_limit(tx, routine).await? {
        let limit = routine.definition.max_runs;
        return Err(Error::invalid(say::over_limit(&routine.name, limit)));
    }
    let detail = json!({ "name": routine.name });
    audit::record(tx, routine.org, by, "routine.started", detail).await?;
    let run = Run::new(routine, Cause::ByHand, by.to_string());
    run.start(tx, queue, routine, &to, Outcome::Queued).await
}
