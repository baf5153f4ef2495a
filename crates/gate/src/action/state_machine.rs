//! The life of an action, as one function: [`transition`].
//!
//! ```text
//!              Approved(Short)              Approved(Short)
//!   Parked ─────────────────────► Seconding ◄──────┐
//!    │  │                           │  │  └────────┘
//!    │  │ Approved(Enough)          │  │ Approved(Enough)
//!    │  └───────────────────────────│──┴──► Running ─┬─ LastStepSucceeded ─► Succeeded
//!    │                              │        │   ▲   ├─ StepFailed ────────► Failed
//!    │◄─────────────────────────────┘        └───┘   ├─ StepOutcomeUnknown ► Unknown
//!    │                                 StepStarted,  ├─ TargetChanged ─────► Stale
//!    │                                 StepSucceeded └─ Stopped ───────────► Cancelled
//!    │
//!    ├─ Declined, Abandoned, Blocked, Approved(Impossible) ────────────────► Cancelled
//!    ├─ Withdrawn*, OnlyPromptLost* ───────────────────────────────────────► Cancelled
//!    ├─ TimedOut, Unreadable, SlotLost* ───────────────────────────────────► Expired
//!    └─ Superseded* ───────────────────────────────────────────────────────► Superseded
//!
//!   * from Parked only
//!   AskAgain, ReminderDue, PromptLost, CardLost and SecondersChanged leave its state as it is.
//!   Restored takes Parked, Seconding and Running to Unknown.
//! ```
//!
//! - `Running` is entered only on a YES whose [`Tally`] is enough.
//! - The states in the right-hand column are final: no event applies to them.
//! - An action's state is a private field, which only [`Action::apply`](super::Action::apply)
//!   writes, with what this function returns.
//! - [`Transitions`](crate::transitions::Transitions) carries out the side effects, in the order
//!   given here and in one transaction.

use assent_base::{language::Localized, text::one_line};
use assent_core::{catalogue::Phrase, say};

use super::{
    ask::ReminderKind,
    state::State,
    tally::{Candidate, Tally},
};

/// Something that happened to an action.
#[derive(Debug)]
#[cfg_attr(test, derive(strum::EnumCount))]
pub enum Event<'a> {
    /// A YES counted, and this is how the approvals now stand.
    Approved(Tally),
    /// A NO counted.
    Declined {
        by: &'a str,
        reason: Option<&'a str>,
    },
    /// One person must be shown the question again.
    AskAgain(ReminderKind),
    /// Half of the time for seconding has passed.
    ReminderDue,
    /// A platform would not take one of its prompts, but others can still answer.
    PromptLost,
    /// A platform would not take one of its cards, so those whom it needs are asked one by one.
    CardLost(&'a [Candidate]),
    /// The org's people have changed, and these should now have a prompt of their own.
    SecondersChanged(&'a [Candidate]),
    /// A platform would not take its only prompt.
    OnlyPromptLost,
    /// The requester made a newer request in the same thread.
    Superseded,
    /// The requester left the conversation without answering.
    Withdrawn,
    /// The program that asked for it gave up waiting.
    Abandoned,
    /// Something that it needs is gone, such as its bot or its approvers.
    Blocked {
        cause: &'a Localized,
    },
    /// Nobody answered in time.
    TimedOut,
    /// Redis no longer names it as its thread's request.
    SlotLost,
    /// It fell due, and its stored body cannot be opened.
    Unreadable,
    /// A step that acts outside assent is about to be called.
    StepStarted,
    /// A step succeeded, and more remain.
    StepSucceeded,
    LastStepSucceeded,
    StepFailed,
    StepOutcomeUnknown,
    /// A step would no longer do what its prompt showed. `preview` is what it would do now.
    TargetChanged {
        preview: &'a Localized,
    },
    /// The requester said `stop` after it was approved.
    Stopped {
        by: &'a str,
    },
    /// It was found unfinished in a restored backup, and may have run after the backup was made.
    Restored,
}

/// One thing to do as part of a transition.
#[derive(Clone, Copy, Debug)]
pub enum SideEffect<'a> {
    /// Marks each step that had not finished as having an unknown outcome.
    MarkStepsUnknown,
    /// Writes the ending into the audit log.
    AuditEnding,
    /// Deletes its thread's key in Redis, after the commit.
    FreeSlot,
    /// Takes it out of the threads of those who know that it no longer waits.
    StopWaiting,
    /// Sets when seconders are reminded, and when their time is up.
    SetSecondingDeadline,
    /// Sets the time by which the next step must start.
    SetStartDeadline,
    /// Shows on its cards who is still needed, and sends the prompt to each of these people who
    /// should have one of their own.
    AskSeconders(&'a [Candidate]),
    /// Sends the prompt to each of these people who has not had it.
    AskInDirectChats(&'a [Candidate]),
    /// Takes the buttons off its cards, now that it runs.
    CloseCards,
    /// Sends the prompt's short form to the thread that the event came from.
    SendReminder(ReminderKind),
    /// Sends everyone who has not answered the prompt's short form, or the prompt if they have had
    /// none.
    RemindSeconders,
    /// Writes the action to the ledger, on condition that it has not changed since it was read.
    Save,
    /// Queues the job that runs its steps.
    EnqueueRun,
    /// Wakes whoever waits for an ending, on any node, and counts it in the metrics.
    SignalEnding,
    /// Sends a receipt to each person who answered, and shows the ending in every prompt.
    SendReceiptsAndRewritePrompts,
    /// Shows the ending in every prompt.
    RewritePrompts,
    /// Sends the receipt to the direct chats of a requester who had no prompt in chat.
    TellAbsentRequester,
    /// If a model asked for it in chat, tells the agent how it ended.
    TellAgent,
    /// If a model asked for it in chat, gives the agent the results, to go on with.
    ResumeAgent,
}

/// What an event makes of an action.
pub struct Transition<'a> {
    pub next: State,
    /// Why the action ended, where its steps' outcomes do not say it all.
    pub explanation: Option<Phrase>,
    pub effects: Vec<SideEffect<'a>>,
}

/// Returns `None` if the event does not apply in this state, and so changes nothing.
pub fn transition<'a>(state: State, event: &'a Event<'_>) -> Option<Transition<'a>> {
    use SideEffect::*;
    use State::{
        Cancelled, Expired, Failed, Parked, Running, Seconding, Stale, Succeeded, Unknown,
    };

    let go = |next, effects| Transition {
        next,
        explanation: None,
        effects,
    };
    let end =
        |next, explanation, messages: &[SideEffect<'a>]| ending(state, next, explanation, messages);
    let tell_all = &[
        SendReceiptsAndRewritePrompts,
        TellAbsentRequester,
        TellAgent,
    ];
    let end_because = |next, explanation| end(next, Some(explanation), tell_all);

    Some(match (state, event) {
        // Answers.
        (Parked, Event::Approved(Tally::Enough)) => go(
            Running,
            vec![
                FreeSlot,
                StopWaiting,
                SetStartDeadline,
                Save,
                CloseCards,
                EnqueueRun,
            ],
        ),
        (Seconding, Event::Approved(Tally::Enough)) => go(
            Running,
            vec![StopWaiting, SetStartDeadline, Save, CloseCards, EnqueueRun],
        ),
        (Parked, Event::Approved(Tally::Short(people))) => go(
            Seconding,
            vec![SetSecondingDeadline, FreeSlot, AskSeconders(people), Save],
        ),
        (Seconding, Event::Approved(Tally::Short(people))) => {
            go(Seconding, vec![AskSeconders(people), Save])
        }
        (Parked | Seconding, Event::Approved(Tally::Impossible(cause))) => {
            end_because(Cancelled, say::gate_receipts::nothing_ran_because(cause))
        }
        (Parked, Event::Declined { reason: None, .. }) => end(Cancelled, None, tell_all),
        (Parked | Seconding, Event::Declined { by, reason }) => {
            end_because(Cancelled, declined(by, *reason))
        }

        // While it waits.
        (Parked | Seconding, Event::AskAgain(kind)) => go(state, vec![SendReminder(*kind), Save]),
        (Seconding, Event::ReminderDue) => go(Seconding, vec![RemindSeconders, Save]),
        (Parked | Seconding, Event::PromptLost) => go(state, vec![Save]),
        (Seconding, Event::CardLost(people) | Event::SecondersChanged(people)) => {
            go(Seconding, vec![AskInDirectChats(people), Save])
        }

        // Endings before it runs.
        (Parked, Event::OnlyPromptLost) => {
            end_because(Cancelled, say::gate_receipts::could_not_show())
        }
        // The newer request says so in its own prompt.
        (Parked, Event::Superseded) => end(State::Superseded, None, &[RewritePrompts]),
        // The agent is not told, because its conversation is being left too.
        (Parked, Event::Withdrawn) => end(
            Cancelled,
            Some(say::gate_receipts::left_unanswered()),
            &[SendReceiptsAndRewritePrompts, TellAbsentRequester],
        ),
        (Parked | Seconding, Event::Abandoned) => {
            end_because(Cancelled, say::gate_receipts::caller_withdrew())
        }
        (Parked | Seconding, Event::Blocked { cause }) => {
            end_because(Cancelled, say::gate_receipts::nothing_ran_because(*cause))
        }
        (Parked, Event::TimedOut) => end_because(Expired, say::gate_receipts::nothing_ran()),
        (Seconding, Event::TimedOut) => {
            end_because(Expired, say::gate_receipts::not_approved_in_time())
        }
        (Parked, Event::SlotLost) => end_because(Expired, say::gate_receipts::ask_again()),
        // Without its body, there is nothing to say and nobody to say it to.
        (Parked | Seconding, Event::Unreadable) => go(Expired, Vec::new()),

        // While it runs.
        (Running, Event::StepStarted) => go(Running, vec![Save]),
        (Running, Event::StepSucceeded) => go(Running, vec![SetStartDeadline, Save]),
        (Running, Event::LastStepSucceeded) => end(
            Succeeded,
            None,
            &[
                SendReceiptsAndRewritePrompts,
                TellAbsentRequester,
                ResumeAgent,
            ],
        ),
        (Running, Event::StepFailed) => end(Failed, None, tell_all),
        (Running, Event::StepOutcomeUnknown) => end(Unknown, None, tell_all),
        (Running, Event::TargetChanged { preview }) => {
            end_because(Stale, say::gate_receipts::target_changed(*preview))
        }
        (Running, Event::Stopped { by }) => {
            end_because(Cancelled, say::gate_receipts::said_stop(by))
        }

        (Parked | Seconding | Running, Event::Restored) => {
            let mut void = end(Unknown, None, tell_all);
            void.effects.insert(0, MarkStepsUnknown);
            void
        }

        _ => return None,
    })
}

/// A transition into a final state. `messages` are the effects that tell people and the agent.
fn ending<'a>(
    from: State,
    next: State,
    explanation: Option<Phrase>,
    messages: &[SideEffect<'a>],
) -> Transition<'a> {
    let mut effects = vec![SideEffect::AuditEnding];
    if from == State::Parked {
        effects.push(SideEffect::FreeSlot);
    }
    if from.is_waiting() {
        effects.push(SideEffect::StopWaiting);
    }
    effects.extend([SideEffect::Save, SideEffect::SignalEnding]);
    effects.extend(messages);
    Transition {
        next,
        explanation,
        effects,
    }
}

fn declined(name: &str, reason: Option<&str>) -> Phrase {
    match reason {
        Some(reason) => say::gate_receipts::said_no_because(name, &one_line(reason)),
        None => say::gate_receipts::said_no(name),
    }
}

#[cfg(test)]
mod tests;
