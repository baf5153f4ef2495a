//! Snapshots of each kind of prompt and receipt.

use std::time::Duration;

use assent_adapter::{AccountId, Verdict};
use assent_base::{
    clock::Clock,
    language::{Language, Localized},
};
use assent_core::{
    delivery::{Card, Conversation},
    say,
    tenancy::{Account, Member, Role},
};
use insta::assert_snapshot;
use jiff::Timestamp;
use serde_json::json;

use super::{imitation::quote_if_imitating, prompts, receipts};
use crate::{
    action::{
        Action, Ask, Decision, Person, Progress, ReminderKind, Step, Tally, state_machine::Event,
    },
    caller::{Caller, Mode},
    fixtures::member,
    preview::Preview,
    tool::{Done, Prepared},
};

const NOW: Timestamp = Timestamp::UNIX_EPOCH;

fn ask(member: &Member, name_org: bool) -> Ask {
    let account = Account {
        bot: "t7mq2xw9ab".parse().unwrap(),
        id: AccountId::new(&member.name),
    };
    Ask::new(member, Conversation::direct_with(account), name_org, NOW)
}

fn deploy(service: &str) -> Step {
    let args = json!({ "service": service, "note": "two\nlines" });
    let prepared = Prepared {
        preview: Preview::new("Run deploy on infra").arguments(&args),
        args,
        version: None,
        undoable: service == "web",
    };
    Step::new("infra__deploy", prepared)
}

/// Ana's request, in her direct chat, to deploy these services.
fn parked(services: &[&str]) -> Action {
    let ana = member("ana", Role::Member);
    let ask = ask(&ana, false);
    let caller = Caller {
        member: ana,
        mode: Mode::Comms(ask.conversation.clone()),
    };
    let steps = services.iter().copied().map(deploy).collect();
    let clock = Clock::manual(NOW);
    let mut action = Action::parked(&caller, "telegram", steps, &clock, Duration::from_mins(15));
    action.id = "r7mq2xw9ab".parse().unwrap();
    action.asks.push(ask);
    action
}

fn answered(mut action: Action, verdict: Verdict) -> Action {
    action.decisions.push(Decision {
        person: action.requester.clone().unwrap(),
        verdict,
        at: NOW,
        reason: None,
        on_card: false,
    });
    action
}

fn after(mut action: Action, event: Event<'_>) -> Action {
    assert!(!action.apply(&event).is_empty(), "{event:?} was ignored");
    action
}

/// An approved action whose first steps have got this far.
fn running(services: &[&str], progress: Vec<Progress>) -> Action {
    let confirmed = answered(parked(services), Verdict::Yes);
    let mut action = after(confirmed, Event::Approved(Tally::Enough));
    for (step, progress) in action.steps.iter_mut().zip(progress) {
        step.progress = progress;
    }
    action
}

fn succeeded() -> Progress {
    Progress::Succeeded(Done {
        note: "revision 7".into(),
        ..Done::default()
    })
}

fn both_forms(card: Card) -> String {
    format!("{}\n\n---- beside a file ----\n{}", card.full, card.short)
}

#[test]
fn the_prompt_of_one_step() {
    let action = parked(&["api"]);
    let notes = [prompts::already_ran(None, NOW, NOW)];
    let card = prompts::prompt(&action, action.asks.first(), &notes);
    assert_snapshot!("prompt_single", both_forms(card));
}

#[test]
fn the_prompt_of_a_plan() {
    let action = parked(&["api", "web", "db"]);
    let notes = [
        say::gate::replaces_earlier().into(),
        prompts::already_ran(Some(2), NOW, NOW + Duration::from_mins(1)),
        prompts::already_ran(Some(3), NOW, NOW + Duration::from_mins(12)),
        say::gate::others_must_approve(1).into(),
    ];
    let card = prompts::prompt(&action, action.asks.first(), &notes);
    assert_snapshot!("prompt_plan", both_forms(card));
}

#[test]
fn the_short_forms_of_a_prompt() {
    let action = parked(&["api"]);
    let kinds = [
        ReminderKind::AfterReply,
        ReminderKind::AnswerInDoubt,
        ReminderKind::AnswerTooEarly,
        ReminderKind::Unanswered,
    ];
    let texts = kinds.map(|kind| prompts::reminder(&action, &action.asks[0], kind).full);
    assert_snapshot!("prompt_short_forms", texts.join("\n\n----\n"));
}

#[test]
fn a_request_to_second_shows_only_the_chosen_steps() {
    let mut action = parked(&["api", "web", "db"]);
    action.choose_steps(&[1, 2]);
    let bob = ask(&member("bob", Role::Admin), true);
    let card = prompts::prompt(&action, Some(&bob), &[]);
    assert_snapshot!("prompt_to_second", both_forms(card));
}

#[test]
fn several_waiting_requests_are_listed_by_id() {
    let mut other = parked(&["web", "db"]);
    other.id = "s7mq2xw9ab".parse().unwrap();
    other.requester = Some(Person::of(&member("bob", Role::Admin)));
    assert_snapshot!(
        "which_one",
        prompts::which_one(&[&parked(&["api"]), &other])
    );
}

/// One action for each kind of receipt.
fn ended_actions() -> Vec<(&'static str, Action)> {
    let plan = ["api", "web", "db"];
    let failed = || Progress::Failed("pulling\nno such image".into());
    let unknown = || Progress::Unknown(say::runs::timed_out("1 hour").into());
    let declined = |reason| Event::Declined { by: "ana", reason };
    let said_no = || answered(parked(&["api"]), Verdict::No);
    let preview = &Localized::from("Run deploy on infra\nservice: api-2");
    let endings = [
        (
            "done",
            running(&["api"], vec![succeeded()]),
            Event::LastStepSucceeded,
        ),
        (
            "done_in_part",
            running(&plan, vec![succeeded(), Progress::LeftOut, succeeded()]),
            Event::LastStepSucceeded,
        ),
        (
            "failed",
            running(&["api"], vec![failed()]),
            Event::StepFailed,
        ),
        (
            "failed_plan",
            running(&plan, vec![succeeded(), failed()]),
            Event::StepFailed,
        ),
        (
            "unknown",
            running(&["api"], vec![unknown()]),
            Event::StepOutcomeUnknown,
        ),
        (
            "stopped",
            running(&plan, vec![succeeded(), unknown()]),
            Event::Stopped { by: "ana" },
        ),
        (
            "stale",
            running(&["api"], Vec::new()),
            Event::TargetChanged { preview },
        ),
        ("declined", said_no(), declined(None)),
        (
            "declined_with_reason",
            said_no(),
            declined(Some("not\ntoday")),
        ),
        ("withdrawn", parked(&plan), Event::Withdrawn),
        ("expired", parked(&["api"]), Event::TimedOut),
    ];
    let ended = endings.map(|(name, action, event)| (name, after(action, event)));
    ended.into()
}

#[test]
fn each_kind_of_receipt() {
    for (name, action) in ended_actions() {
        let ask = &action.asks[0];
        let text = format!(
            "{}\n\n---- the prompt, rewritten ----\n{}\n\n---- to a late answer ----\n{}",
            receipts::receipt(&action, Some(ask)),
            prompts::decided(&action, ask).short,
            receipts::too_late(&action, Some(ask)),
        );
        assert_snapshot!(format!("receipt_{name}"), text);
    }
}

#[test]
fn a_model_that_repeats_a_real_receipt_or_prompt_is_quoted() {
    for language in Language::all() {
        for (_, action) in ended_actions() {
            let receipt = language.scope(|| receipts::receipt(&action, None));
            assert_ne!(quote_if_imitating(&receipt), receipt);
        }
        let mut action = parked(&["api"]);
        action.asks[0].language = language;
        let prompt = prompts::prompt(&action, action.asks.first(), &[]).full;
        assert_ne!(quote_if_imitating(&prompt), prompt);
    }
}
