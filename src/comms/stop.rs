//! `stop`, which takes effect as it arrives: it cancels the person's turn, and what has not started
//! of their actions.

use assent_adapter::{Content, Inbound, Verdict};
use assent_agent::history;
use assent_base::error::Result;
use assent_core::{
    delivery::{Conversation, Outgoing},
    jobs::Lease,
};
use assent_gate::{Action, Resume, State, Stop};
use assent_store::Tx;
use serde::{Deserialize, Serialize};

use super::{
    Comms,
    addressing::{is_said_to_the_bot, reply_in},
    commands, connect,
    intake::Received,
    turn::Turn,
};

const NOTHING_TO_STOP: &str =
    "Nothing of yours is running or waiting, so there is nothing to stop.";
const STOPPING: &str =
    "Stopping: no further step will start. To interrupt one that is running, say stop now.";

/// What a `stop` took the place of.
#[derive(Serialize, Deserialize)]
pub enum Interrupted {
    Turn,
    /// The agent must still learn how its action ended.
    Resume(Resume),
}

impl Comms {
    /// The person's actions that were asked here, or confirmed in the room above this thread. With
    /// nothing of theirs here, a `stop` that is surely for the bot reaches those that they
    /// confirmed elsewhere: in a hurry, people don't look for the right thread.
    pub(super) async fn actions_to_stop(
        &self,
        said_in: &Conversation,
        event: &Inbound,
    ) -> Result<Vec<Action>> {
        let above = said_in.above();
        let is_confirmed = |action: &Action| action.state() != State::Parked;
        let is_above = |action: &Action| {
            above
                .as_ref()
                .is_some_and(|above| action.was_asked_in(above))
        };
        let is_here = |action: &Action| {
            action.was_asked_in(said_in) || (is_confirmed(action) && is_above(action))
        };
        let (here, mut elsewhere): (Vec<_>, Vec<_>) = self
            .gate
            .stoppable(said_in)
            .await?
            .into_iter()
            .partition(is_here);
        let means_elsewhere = here.is_empty()
            && is_said_to_the_bot(event)
            && self.queue.is_empty(&said_in.inbox_lane()).await?;
        elsewhere.retain(is_confirmed);
        Ok(if means_elsewhere { elsewhere } else { here })
    }

    /// Stops the actions, and takes the place of the first turn in the conversation's queue.
    /// Returns `false`, having done nothing, if there is neither.
    pub(super) async fn stop(
        &self,
        tx: &mut Tx,
        said: &mut Received,
        actions: &[Action],
        stop: Stop,
    ) -> Result<bool> {
        said.stopped = self.gate.stop(tx, actions, stop).await?;

        let lane = said.conversation.inbox_lane();
        let turn = self
            .queue
            .list::<Received>(tx, &lane)
            .await?
            .into_iter()
            .find(|queued| may_be_stopped(&queued.job));
        // One that only notes a receipt asks no model.
        let resume = self
            .queue
            .list::<Resume>(tx, &lane)
            .await?
            .into_iter()
            .find(|queued| queued.job.results.is_some());
        let turn = turn.map(|queued| (queued.position, Interrupted::Turn));
        let resume = resume.map(|queued| (queued.position, Interrupted::Resume(queued.job)));
        match turn
            .into_iter()
            .chain(resume)
            .min_by_key(|(position, _)| *position)
        {
            Some((position, interrupted)) => {
                said.interrupted = Some(interrupted);
                self.queue.preempt(tx, &lane, position, &*said).await?;
            }
            None if said.stopped.is_empty() => return Ok(false),
            None => {
                self.queue
                    .enqueue(tx, said.conversation.inbox(), &*said)
                    .await?
            }
        }
        Ok(true)
    }
}

/// A NO or a quick command is over in a moment.
fn may_be_stopped(queued: &Received) -> bool {
    let Content::Message(message) = &queued.event.content else {
        return false;
    };
    let is_no = reply_in(message).is_some_and(|reply| reply.verdict == Verdict::No);
    !is_no && !commands::is_quick(&message.text) && !connect::is_command(&message.text)
}

impl Turn<'_> {
    /// Answers a `stop` that changed nothing, perhaps because an earlier one came first.
    pub(super) async fn stopped_nothing(&self, lease: &mut Lease) -> Result<()> {
        let is_stopping = self.comms.gate.is_stopping(self.conversation).await?;
        self.say(
            if is_stopping {
                STOPPING
            } else {
                NOTHING_TO_STOP
            },
            lease,
        )
        .await
    }

    /// Ends the stopped actions that still wait, and answers. Those that run send their own
    /// receipts.
    pub(super) async fn stopped(&self, said: &Received, lease: &mut Lease) -> Result<()> {
        let gate = &self.comms.gate;
        let via = &self.bot.bot.platform;
        let mut is_running = false;
        let mut is_told_here = false;
        for stopped in &said.stopped {
            let Some(action) = gate
                .cancel_stopped(*stopped, self.conversation, via, self.reply_token)
                .await?
            else {
                continue;
            };
            is_running |= action.state() == State::Running;
            is_told_here |= action.was_asked_in(self.conversation);
        }
        let is_now = matches!(&said.event.content, Content::Message(message)
            if reply_in(message).is_some_and(|reply| reply.stop == Some(Stop::Now)));
        let words = match (is_running && !is_now, is_told_here) {
            (true, _) => Some(STOPPING),
            (false, true) => None,
            (false, false) => Some("Stopped."),
        };

        let mut tx = self.comms.store.begin().await?;
        self.lock_orgs(&mut tx, None).await?;
        if let Some(Interrupted::Resume(resume)) = &said.interrupted
            && let Some(caller) = self.requester_of(resume)
        {
            history::note(
                &mut tx,
                &caller,
                &self.conversation.thread(),
                &resume.receipt,
            )
            .await?;
        }
        gate.forget_ended(&mut tx, &self.waiting).await?;
        // The turn may have parked this just as the `stop` came.
        gate.withdraw(&mut tx, &self.waiting).await?;
        if let Some(words) = words {
            self.send(&mut tx, Outgoing::Notice(words.to_owned()))
                .await?;
        }
        lease.finish(tx).await
    }
}
