//! The whole table of states and events, and what must hold of every cell in it.

use std::{fmt::Write, sync::LazyLock};

use assent_base::language::Localized;

use super::*;

const STATES: [State; 10] = [
    State::Parked,
    State::Seconding,
    State::Running,
    State::Succeeded,
    State::Failed,
    State::Unknown,
    State::Cancelled,
    State::Expired,
    State::Superseded,
    State::Stale,
];

static CAUSE: LazyLock<Localized> = LazyLock::new(|| Localized::from("its bot was removed"));
static PREVIEW: LazyLock<Localized> = LazyLock::new(|| Localized::from("Deploy"));

fn events() -> Vec<Event<'static>> {
    let cause = &*CAUSE;
    vec![
        Event::Approved(Tally::Enough),
        Event::Approved(Tally::Short(Vec::new())),
        Event::Approved(Tally::Impossible("too few could approve".into())),
        Event::Declined {
            by: "ana",
            reason: None,
        },
        Event::Declined {
            by: "ana",
            reason: Some("not today"),
        },
        Event::AskAgain(ReminderKind::AfterReply),
        Event::ReminderDue,
        Event::PromptLost,
        Event::CardLost(&[]),
        Event::SecondersChanged(&[]),
        Event::OnlyPromptLost,
        Event::Superseded,
        Event::Withdrawn,
        Event::Abandoned,
        Event::Blocked { cause },
        Event::TimedOut,
        Event::SlotLost,
        Event::Unreadable,
        Event::StepStarted,
        Event::StepSucceeded,
        Event::LastStepSucceeded,
        Event::StepFailed,
        Event::StepOutcomeUnknown,
        Event::TargetChanged { preview: &PREVIEW },
        Event::Stopped { by: "ana" },
        Event::Restored,
    ]
}

/// Calls `check` with each state and event that lead somewhere.
fn for_each_transition(check: impl Fn(State, &Event<'_>, &Transition<'_>)) {
    for event in events() {
        for state in STATES {
            if let Some(transition) = transition(state, &event) {
                check(state, &event, &transition);
            }
        }
    }
}

fn position(transition: &Transition<'_>, wanted: SideEffect<'_>) -> Option<usize> {
    let wanted = std::mem::discriminant(&wanted);
    let mut kinds = transition.effects.iter().map(std::mem::discriminant);
    kinds.position(|kind| kind == wanted)
}

#[test]
fn the_table_of_states_and_events() {
    let mut table = String::new();
    for event in events() {
        writeln!(table, "{event:?}").unwrap();
        let mut ignored_in = Vec::new();
        for state in STATES {
            let Some(transition) = transition(state, &event) else {
                ignored_in.push(state.to_string());
                continue;
            };
            writeln!(table, "  {state} -> {}", transition.next).unwrap();
            writeln!(table, "    effects: {:?}", transition.effects).unwrap();
            if let Some(explanation) = transition.explanation {
                writeln!(table, "    says: {:?}", explanation.to_string()).unwrap();
            }
        }
        writeln!(table, "  ignored in: {}\n", ignored_in.join(", ")).unwrap();
    }
    insta::assert_snapshot!("transitions", table);
}

#[test]
fn the_table_has_every_kind_of_event() {
    let mut kinds: Vec<_> = events().iter().map(std::mem::discriminant).collect();
    kinds.dedup();
    assert_eq!(kinds.len(), <Event<'_> as strum::EnumCount>::COUNT);
}

#[test]
fn an_ended_action_never_changes() {
    for_each_transition(|state, event, _| assert!(!state.has_ended(), "{state} took {event:?}"));
}

#[test]
fn only_enough_approvals_start_an_action_or_queue_its_run() {
    for_each_transition(|state, event, transition| {
        let has_enough = state.is_waiting() && matches!(event, Event::Approved(Tally::Enough));
        let starts = state != State::Running && transition.next == State::Running;
        let queues_run = position(transition, SideEffect::EnqueueRun).is_some();
        assert_eq!(starts, has_enough, "{state} on {event:?}");
        assert_eq!(queues_run, has_enough, "{state} on {event:?}");
    });
}

#[test]
fn an_action_never_goes_back() {
    for_each_transition(|state, event, transition| {
        let goes_back = match state {
            State::Seconding => transition.next == State::Parked,
            State::Running => transition.next.is_waiting(),
            _ => false,
        };
        assert!(!goes_back, "{state} on {event:?}");
    });
}

#[test]
fn every_transition_is_saved_and_every_ending_is_audited_first() {
    for_each_transition(|state, event, transition| {
        if matches!(event, Event::Unreadable) {
            return;
        }
        let saved = position(transition, SideEffect::Save);
        let audited = position(transition, SideEffect::AuditEnding);
        assert!(saved.is_some(), "{state} on {event:?}");
        assert_eq!(audited.is_some(), transition.next.has_ended());
        assert!(audited < saved, "{state} on {event:?}");
    });
}

#[test]
fn the_agent_goes_on_only_after_success() {
    for_each_transition(|state, event, transition| {
        let resumes = position(transition, SideEffect::ResumeAgent).is_some();
        let has_succeeded = transition.next == State::Succeeded;
        assert_eq!(resumes, has_succeeded, "{state} on {event:?}");
    });
}
