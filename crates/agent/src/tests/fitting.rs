//! Whatever there is to show, each request fits. The model double checks that of every one.

use std::collections::HashSet;

use assent_ai::{Message, Reply, ToolCall, estimate_tokens};
use assent_gate::{Owner, Tool};
use assent_testkit::{doubles::model::ModelReply, store::TestStore};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

use super::fixture::{Setup, hand_back, read};
use crate::{
    TurnRecord,
    oversized::OversizedResults,
    record::{Round, ShownTo},
    window::{Task, Window},
};

const SMALL: usize = 4_096;

fn four_hundred_tools() -> Vec<Tool> {
    let filler = (1..400).map(|n| {
        (
            format!("cloud__list_things{n}"),
            format!("Lists the things of kind {n} in a region."),
        )
    });
    let wanted = (
        "cloud__listInvoices".to_owned(),
        "Lists what is owed.".to_owned(),
    );
    filler
        .chain([wanted])
        .map(|(name, about)| read(&name, Owner::OPS, &about, json!("17 invoices")))
        .collect()
}

fn five_megabytes() -> Tool {
    let lines = |count| "2027-03-01 é 皆 all is well\n".repeat(count);
    let log = format!(
        "first line\n{}PANIC in the middle\n{}last line",
        lines(90_000),
        lines(90_000)
    );
    assert!(log.len() > 5_000_000);
    read("logs", Owner::OPS, "Reads the log.", json!(log))
}

#[tokio::test]
async fn four_hundred_tools_are_searched_and_loaded_on_demand() {
    for context in [128_000, SMALL] {
        let test = TestStore::sqlite().await;
        let world = Setup {
            context,
            tools: four_hundred_tools(),
            ..Setup::FLAT
        }
        .on(&test)
        .await;
        let search = ModelReply::calling("searchTools", json!({ "query": "list the Invoice" }));
        let played = world
            .ask(
                "what do we owe?",
                [
                    search,
                    ModelReply::calling("cloud__listInvoices", json!({})),
                    ModelReply::saying("17."),
                ],
            )
            .await;
        assert_eq!(played.seen[0].tools(), ["searchTools"]);
        assert_eq!(played.seen[1].tools()[0], "cloud__listInvoices");
        assert!(played.seen[2].last("tool").contains("17 invoices"));
        let follow_up = world
            .ask("and now?", [ModelReply::saying("The same.")])
            .await;
        assert_eq!(
            follow_up.seen[0].tools(),
            ["cloud__listInvoices", "searchTools"]
        );
    }
}

#[tokio::test]
async fn a_few_tools_that_fill_a_quarter_of_the_context_are_searched_too() {
    let test = TestStore::sqlite().await;
    let tools = vec![read(
        "wordy",
        Owner::OPS,
        &"Much to say. ".repeat(400),
        json!("ok"),
    )];
    let world = Setup {
        context: SMALL,
        tools,
        ..Setup::FLAT
    }
    .on(&test)
    .await;
    let played = world
        .ask(
            "go",
            [
                ModelReply::calling("searchTools", json!({ "query": "wordy status" })),
                ModelReply::saying("Fine."),
            ],
        )
        .await;
    assert!(
        played.seen[1]
            .last("tool")
            .contains(r#""loaded":["status"],"noRoomFor":["wordy"]"#)
    );
}

#[tokio::test]
async fn five_megabytes_are_shown_by_head_and_tail_and_can_be_paged() {
    for context in [128_000, SMALL] {
        let test = TestStore::sqlite().await;
        let world = Setup {
            context,
            tools: vec![five_megabytes()],
            ..Setup::FLAT
        }
        .on(&test)
        .await;
        let script = [
            ModelReply::calling("logs", json!({})),
            ModelReply::calling("readMore", json!({ "id": 1, "offset": 23 })),
            ModelReply::calling("readMore", json!({ "id": 1, "find": "panic" })),
            ModelReply::saying("It panicked."),
        ];
        let played = world.ask("what went wrong?", script).await;
        assert!(
            !played.seen[0].tools().contains(&"readMore")
                && played.seen[1].tools().contains(&"readMore")
        );
        let shown = played.seen[1].last("tool");
        assert!(
            ["first line", "readMore with id 1", "last line"]
                .iter()
                .all(|words| shown.contains(words))
        );
        assert!(!shown.contains("PANIC") && played.seen[2].last("tool").contains("offsets 22 to"));
        assert!(played.seen[3].last("tool").contains("PANIC in the middle"));
        assert!(serde_json::to_string(&played.answer.record).unwrap().len() < 50_000);

        let later = world
            .ask(
                "read on",
                [
                    ModelReply::calling("readMore", json!({ "id": 1 })),
                    ModelReply::saying("I must look again."),
                ],
            )
            .await;
        assert!(later.seen[1].last("tool").contains("call its tool again"));
    }
}

#[tokio::test]
async fn a_long_talk_with_large_everything_fits_a_small_context() {
    let test = TestStore::sqlite().await;
    let tools = four_hundred_tools()
        .into_iter()
        .chain([five_megabytes()])
        .collect();
    let world = Setup {
        context: SMALL,
        tools,
        ..Setup::SUPERVISED
    }
    .on(&test)
    .await;
    let huge = json!({ "service": "x".repeat(300_000) }).to_string();
    for n in 0..3 {
        let script = [
            ModelReply::calling("ops", json!({ "task": "investigate ".repeat(2_000) })),
            ModelReply::calling("searchTools", json!({ "query": "things" })),
            ModelReply::calling_all(&[("logs", "{}"), ("logs", "{}"), ("deploy", &huge)]),
            ModelReply::calling("logs", json!({})),
            ModelReply::saying(&format!("Answer {n}.")),
        ];
        let script = (n > 0).then(hand_back).into_iter().chain(script);
        let played = world
            .ask(&format!("{} question {n}", "blah ".repeat(5_000)), script)
            .await;
        assert_eq!(played.text(), format!("Answer {n}."));
        assert!(
            played
                .seen
                .iter()
                .all(|request| request.holds(&format!("question {n}")))
        );
    }
    for n in 0..50 {
        let request = world
            .ask(
                &format!("small talk {n}. {}", "blah ".repeat(50)),
                [ModelReply::saying("Quite.")],
            )
            .await
            .seen
            .remove(0);
        assert!(n == 0 || request.holds(&format!("small talk {}.", n - 1)));
    }
}

fn turn() -> impl Strategy<Value = TurnRecord> {
    let text = || (0..600usize).prop_map(|length| "é ".repeat(length));
    let audience = prop::sample::select(&[ShownTo::Supervisor, ShownTo::Workers, ShownTo::All][..]);
    let round =
        (prop::collection::vec((text(), text()), 1..4), audience).prop_map(|(pairs, audience)| {
            let (arguments, results): (Vec<_>, _) = pairs.into_iter().unzip();
            let call = |(n, arguments)| ToolCall {
                id: format!("{n}"),
                name: "status".into(),
                arguments,
            };
            let tool_calls = arguments.into_iter().enumerate().map(call).collect();
            Round {
                reply: Reply {
                    tool_calls,
                    ..Reply::default()
                },
                results,
                audience,
            }
        });
    (
        text(),
        prop::collection::vec(round, 0..4),
        prop::option::of(text()),
    )
        .prop_map(|(ask, rounds, said)| TurnRecord {
            ask,
            rounds,
            said,
            ..TurnRecord::default()
        })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(200)
    })]

    #[test]
    fn trimming_fits_and_never_leaves_half_a_call(
        history in prop::collection::vec(turn(), 0..5),
        turn in turn(),
        handed_after in prop::option::of(0..4usize),
        tokens in 0..12_000usize,
    ) {
        let task = handed_after.map(|after| Task {
            text: "the task".into(),
            after: after.min(turn.rounds.len()),
        });
        let window = Window {
            audience: ShownTo::Workers,
            history: &history,
            turn: &turn,
            pictures: &[],
            task: task.as_ref(),
        };
        let Some(messages) = window.messages(tokens) else {
            prop_assert!(tokens < 2_000);
            return Ok(());
        };
        prop_assert!(messages.iter().map(Message::tokens).sum::<usize>() <= tokens);
        prop_assert_eq!(format!("{messages:?}").contains("the task"), task.is_some());

        let mut unanswered = HashSet::new();
        let mut user_may_speak = true;
        for message in &messages {
            match message {
                Message::Tool { call_id, .. } => prop_assert!(unanswered.remove(call_id)),
                Message::User { .. } => prop_assert!(std::mem::take(&mut user_may_speak)),
                Message::Assistant(reply) => {
                    prop_assert!(unanswered.is_empty() && !user_may_speak);
                    unanswered.extend(reply.tool_calls.iter().map(|call| &call.id));
                    user_may_speak = unanswered.is_empty();
                }
            }
        }
        prop_assert!(unanswered.is_empty() && !user_may_speak);
    }

    #[test]
    fn pages_fit_and_add_up_to_the_whole_text(
        text in "[aé皆👍\n]{800,2000}",
        tokens in 120..250usize,
    ) {
        let mut oversized = OversizedResults::default();
        prop_assert!(estimate_tokens(&oversized.fit(text.clone(), tokens)) <= tokens);
        let mut read = String::new();
        while let Ok(page) = oversized.page(serde_json::from_value(json!({
            "id": 1,
            "offset": read.len(),
        })).unwrap(), tokens) {
            prop_assert!(estimate_tokens(&page) <= tokens);
            read.push_str(page.split_once("]\n").unwrap().1);
        }
        prop_assert_eq!(read, text);
    }
}
