//! Commits the end of a run: its messages, its proposal, its history and its entry in the log.

use assent_agent::history;
use assent_base::{
    error::Result,
    language::Localized,
    text::{clip, one_line},
};
use assent_core::{
    catalogue::Phrase,
    delivery::Outgoing,
    jobs::Lease,
    spell,
    tenancy::{Role, orgs},
};
use assent_gate::{ActionId, Audience, Caller, Proposal, Step, policy::Who};
use assent_store::Tx;

use super::{
    Recipient, RoutineRunner, may_work,
    work::{Findings, Record, Trouble, announcement},
};
use crate::{
    log::{self, Cause, Ending, Outcome},
    manage,
    routine::{Routine, Status, Work},
    say, seen,
    start::Run,
    storage,
};

const MAX_FAILURES: u32 = 5;
const MAX_CAUSE_CHARS: usize = 500;

impl RoutineRunner {
    pub(super) async fn finish(
        &self,
        run: &Run,
        caller: &Caller,
        to: &Recipient,
        mut findings: Findings,
        lease: &mut Lease,
    ) -> Result<()> {
        let waiting = self.gate.waiting(to.conversation.thread()).await?;
        let mut tx = self.store.begin().await?;
        let mut to_lock: Vec<_> = waiting.orgs().chain([run.org]).collect();
        to_lock.sort();
        for org in to_lock {
            orgs::lock(&mut tx, org).await?;
        }
        let Some(routine) = storage::get(&mut tx, run.org, run.routine).await? else {
            return lease.finish(tx).await;
        };
        let cost = findings.cost;
        let ending = match findings.trouble.take() {
            _ if !may_work(&routine, run) => Ending::skipped(say::is_paused()),
            Some(Trouble::Frozen) => Ending::skipped(say::is_frozen()),
            Some(Trouble::Failed(cause)) => self.fail(&mut tx, &routine, Some(to), &cause).await?,
            None => {
                storage::clear_failures(&mut tx, &routine).await?;
                let has_spoken = findings.message.is_some();
                let ending = self
                    .report(&mut tx, &routine, run, caller, to, findings)
                    .await?;
                // A prompt that waits in a direct chat must have the last word there.
                if has_spoken && routine.is_private && ending.action.is_none() {
                    self.gate.ask_again(&mut tx, &waiting, None).await?;
                }
                ending
            }
        };
        log::end(&mut tx, run.id, &Ending { cost, ..ending }).await?;
        lease.finish(tx).await
    }

    /// Ends a run that cannot speak in its room, as a failure that its owner is told of.
    pub(super) async fn fail_aside(
        &self,
        run: &Run,
        cause: Phrase,
        lease: &mut Lease,
    ) -> Result<()> {
        let mut tx = self.store.begin().await?;
        orgs::lock(&mut tx, run.org).await?;
        if let Some(routine) = storage::get(&mut tx, run.org, run.routine).await? {
            let ending = self
                .fail(&mut tx, &routine, None, &Localized::new(cause))
                .await?;
            log::end(&mut tx, run.id, &ending).await?;
        }
        lease.finish(tx).await
    }

    /// Ends a run whose event the room did not take. The event is forgotten, so a repeat is posted.
    pub(super) async fn fail_unposted(
        &self,
        run: &Run,
        routine: &Routine,
        lease: &mut Lease,
    ) -> Result<()> {
        let mut tx = self.store.begin().await?;
        orgs::lock(&mut tx, run.org).await?;
        seen::forget_run(&mut tx, run.id).await?;
        log::set_unposted(&mut tx, run.id).await?;
        let cause = Localized::new(say::room_refuses());
        let ending = self.fail(&mut tx, routine, None, &cause).await?;
        log::end(&mut tx, run.id, &ending).await?;
        lease.finish(tx).await
    }

    async fn report(
        &self,
        tx: &mut Tx,
        routine: &Routine,
        run: &Run,
        caller: &Caller,
        to: &Recipient,
        mut findings: Findings,
    ) -> Result<Ending> {
        let mut ending = Ending::new(Outcome::Nothing);
        if run.cause == Cause::Alert
            && !findings.plan.is_empty()
            && seen::count_firing(tx, run.id).await? == 0
        {
            findings.plan.clear();
            ending.remark = Some(say::resolved_first().into());
        }
        if findings.message.is_none() && findings.plan.is_empty() {
            return Ok(ending);
        }
        let thread = &to.conversation;
        if findings.record.is_some() {
            // An event's text must not steer a later call that nobody is asked about.
            self.gate.end_standing_in(tx, thread).await?;
        }
        match &findings.record {
            Some(Record::Turn(turn)) => history::append(tx, caller, thread, turn).await?,
            Some(Record::Read(call, shown)) => {
                let note = format!("The routine {} ran {}.\n{shown}", routine.name, call.tool);
                history::note_result(tx, caller, thread, std::slice::from_ref(call), &note).await?;
            }
            None => {}
        }
        if let Some(due) = run.due.filter(|due| due.is_late(tx.now())) {
            let due = spell::instant(due.at, caller.member.zone());
            let late = if routine.is_private {
                say::late_reminder(&due)
            } else {
                say::late_run(&routine.name, &due)
            };
            findings.message = Some(after_line(&late.text(to.locale()), findings.message));
            ending.remark = Some(late.into());
        }
        if let Some(message) = findings.message {
            to.send(tx, &self.queue, message).await?;
            ending.outcome = Outcome::Answered;
        }
        for file in findings.files {
            to.send(tx, &self.queue, file).await?;
        }
        if !findings.plan.is_empty() {
            ending.action = Some(self.propose(tx, routine, caller, to, findings.plan).await?);
            ending.outcome = Outcome::Proposed;
        }
        Ok(ending)
    }

    async fn propose(
        &self,
        tx: &mut Tx,
        routine: &Routine,
        caller: &Caller,
        to: &Recipient,
        steps: Vec<Step>,
    ) -> Result<ActionId> {
        let (open_to, audience) = if routine.is_private {
            (Who::Members(vec![caller.member.id]), Audience::DirectChats)
        } else {
            (
                Who::Role(Role::Member),
                Audience::Room(to.conversation.clone()),
            )
        };
        let proposal = Proposal {
            org: routine.org,
            by: say::proposer(&routine.name).into(),
            words: None,
            steps,
            by_model: matches!(routine.definition.work, Work::Prompt(_)),
            open_to,
            audience,
            wait: routine.definition.wait,
            via: &to.bot.bot.platform,
            seconders: None,
            tell: None,
        };
        let action = self.gate.propose(tx, proposal).await;
        Ok(action.map_err(assent_base::error::Error::invalid)?.id)
    }

    /// Counts a failure. The first of a row is told, and the fifth pauses the routine.
    async fn fail(
        &self,
        tx: &mut Tx,
        routine: &Routine,
        to: Option<&Recipient>,
        cause: &Localized,
    ) -> Result<Ending> {
        let cause = Localized::from_fn(|| one_line(&clip(cause, MAX_CAUSE_CHARS)));
        let failures = storage::add_failure(tx, routine).await?;
        let is_active = routine.status == Status::Active;
        let news = say::run_failed(&routine.name, &cause);
        match to {
            _ if failures >= MAX_FAILURES && is_active => {
                let why = Localized::new(say::failed_in_a_row(MAX_FAILURES, &cause));
                manage::pause_because(tx, &self.queue, routine, Status::Failing, &why).await?;
                if let Some(to) = to.filter(|_| !routine.is_private) {
                    let news = say::paused_until_resumed(&routine.name, &why).text(to.locale());
                    to.send(tx, &self.queue, announcement(news)).await?;
                }
            }
            _ if failures > 1 => {}
            Some(to) => {
                let news = announcement(news.text(to.locale()));
                to.send(tx, &self.queue, news).await?;
            }
            None => manage::tell_owner(tx, &self.queue, routine, &news).await?,
        }
        Ok(Ending {
            remark: Some(cause.into()),
            ..Ending::new(Outcome::Failed)
        })
    }
}

/// The message, with a line of code's own before it.
fn after_line(line: &str, message: Option<Outgoing>) -> Outgoing {
    let Some(mut message) = message else {
        return announcement(line);
    };
    if let Outgoing::Reply { markdown: text, .. }
    | Outgoing::Announcement { text, .. }
    | Outgoing::Notice(text)
    | Outgoing::Receipt(text) = &mut message
    {
        *text = format!("{line}\n\n{text}");
    }
    message
}
