//! `stop`, which takes effect as it arrives: it cancels the person's turn, and what has not started
//! of their actions.

use assent_adapter::{Content, Inbound, Verdict};
use assent_agent::history;
use assent_base::error::Result;
use assent_core::{
    delivery::{Conversation, Outgoing},
    jobs::Lease,
    say,
};
use assent_gate::{Action, Resume, State, Stop};
use assent_store::Tx;

use super::{
    addressing::is_said_to_the_bot,
    answers::reply_in,
    commands::Commands,
    connect,
    inbox::{InterruptedJob, ReceivedEvent},
    services::Services,
    turn::ChatTurn,
};

/// The person's actions that were asked here, or confirmed in the room above this thread. With
/// nothing of theirs here, a `stop` that is surely for the bot reaches those that they confirmed
/// elsewhere: in a hurry, people don't look for the right thread.
pub async fn actions_to_stop(
    services: &Services,
    said_in: &Conversation,
    event: &Inbound,
) -> Result<Vec<Action>> {
    let above = said_in.above();
    let mut here = Vec::new();
    let mut confirmed_elsewhere = Vec::new();
    for action in services.gate.stoppable(said_in).await? {
        let is_confirmed = action.state() != State::Parked;
        let is_above = above
            .as_ref()
            .is_some_and(|above| action.was_asked_in(above));
        if action.was_asked_in(said_in) || (is_confirmed && is_above) {
            here.push(action);
        } else if is_confirmed {
            confirmed_elsewhere.push(action);
        }
    }
    let means_elsewhere = here.is_empty()
        && is_said_to_the_bot(event)
        && services.queue.is_empty(&said_in.inbox_lane()).await?;
    Ok(if means_elsewhere {
        confirmed_elsewhere
    } else {
        here
    })
}

/// Stops the actions, and takes the place of the first turn in the conversation's queue. Returns
/// `false`, having done nothing, if there is neither.
pub async fn apply(
    services: &Services,
    commands: &Commands,
    tx: &mut Tx,
    said: &mut ReceivedEvent,
    actions: &[Action],
    stop: Stop,
) -> Result<bool> {
    let queue = &services.queue;
    said.stopped = services.gate.stop(tx, actions, stop).await?;

    let lane = said.conversation.inbox_lane();
    let mut slow_jobs = Vec::new();
    for queued in queue.list::<ReceivedEvent>(tx, &lane).await? {
        if may_take_long(commands, &queued.job) {
            slow_jobs.push((queued.position, InterruptedJob::Turn));
        }
    }
    for queued in queue.list::<Resume>(tx, &lane).await? {
        // One that has no results only notes a receipt, and asks no model.
        if queued.job.results.is_some() {
            slow_jobs.push((
                queued.position,
                InterruptedJob::Resume(Box::new(queued.job)),
            ));
        }
    }
    match slow_jobs.into_iter().min_by_key(|(position, _)| *position) {
        Some((position, interrupted)) => {
            said.interrupted = Some(interrupted);
            queue.preempt(tx, &lane, position, &*said).await?;
        }
        None if said.stopped.is_empty() => return Ok(false),
        None => queue.enqueue(tx, said.conversation.inbox(), &*said).await?,
    }
    Ok(true)
}

/// A NO or a quick command is over in a moment, so it is not interrupted.
fn may_take_long(commands: &Commands, queued: &ReceivedEvent) -> bool {
    let Content::Message(message) = &queued.event.content else {
        return false;
    };
    let is_no = reply_in(message).is_some_and(|reply| reply.verdict == Verdict::No);
    !is_no && !commands.is_quick(&message.text) && !connect::is_command(&message.text)
}

/// Ends each standing YES of the person's, anywhere. Returns whether they had one.
pub async fn end_standing_yes(turn: &ChatTurn<'_>) -> Result<bool> {
    let gate = &turn.services.gate;
    gate.end_standing_of(&turn.conversation.account).await
}

/// Answers a `stop` that changed nothing, perhaps because an earlier one came first.
pub async fn stopped_nothing(turn: &ChatTurn<'_>, lease: &mut Lease) -> Result<()> {
    let answer = if turn.services.gate.is_stopping(turn.conversation).await? {
        say::chat::stopping()
    } else {
        say::chat::nothing_to_stop()
    };
    turn.say(answer, lease).await
}

/// The turn of a `stop` that did something. It ends the stopped actions that still wait, and
/// answers. Those that are running send their own receipts.
pub async fn finish(turn: &ChatTurn<'_>, said: &ReceivedEvent, lease: &mut Lease) -> Result<()> {
    let gate = &turn.services.gate;
    let here = turn.conversation;
    let via = &turn.bot.bot.platform;
    let mut is_running = false;
    let mut has_receipt_here = false;
    for stopped in &said.stopped {
        if let Some(action) = gate
            .cancel_stopped(*stopped, here, via, turn.reply_token)
            .await?
        {
            is_running |= action.state() == State::Running;
            has_receipt_here |= action.was_asked_in(here);
        }
    }
    let answer = if is_running && !is_stop_now(&said.event) {
        Some(say::chat::stopping())
    } else if has_receipt_here {
        None
    } else {
        Some(say::chat::stopped())
    };

    let mut tx = turn.services.store.begin().await?;
    turn.lock_orgs(&mut tx, None).await?;
    if let Some(InterruptedJob::Resume(resume)) = &said.interrupted
        && let Some(caller) = turn.requester_of(resume)
    {
        history::note_result(&mut tx, &caller, here, &resume.calls, &resume.receipt).await?;
    }
    gate.forget_ended(&mut tx, &turn.waiting).await?;
    // The interrupted turn may have parked a request just as the `stop` came.
    gate.withdraw(&mut tx, &turn.waiting).await?;
    if let Some(answer) = answer {
        turn.send(&mut tx, Outgoing::Notice(turn.text(answer)))
            .await?;
    }
    lease.finish(tx).await
}

fn is_stop_now(event: &Inbound) -> bool {
    let Content::Message(message) = &event.content else {
        return false;
    };
    reply_in(message).is_some_and(|reply| reply.stop == Some(Stop::Now))
}
