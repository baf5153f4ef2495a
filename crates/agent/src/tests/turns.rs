//! The loop, the hand-overs and the history.

use assent_core::tenancy::Role;
use assent_gate::{MAX_STEPS, Step};
use assent_store::Sealed;
use assent_testkit::{
    doubles::model::ModelReply, factories::member, on_both_databases, store::TestStore,
};
use serde_json::json;

use super::fixture::{Setup, hand_back, hand_over};
use crate::{Input, agent::DEADLINE, history, turn_loop::MAX_MODEL_CALLS};

const API: &str = r#"{"service":"api"}"#;

on_both_databases!(history_is_sealed_and_kept_for_one_org_member_and_thread);

async fn history_is_sealed_and_kept_for_one_org_member_and_thread(test: &TestStore) {
    let mut world = Setup::FLAT.on(test).await;
    let store = &test.store;
    assert_eq!(
        history::last_turn_at(store, &world.thread).await.unwrap(),
        None
    );
    world
        .ask("the word is quince", [ModelReply::saying("Noted.")])
        .await;
    let mut tx = store.begin().await.unwrap();
    history::note(&mut tx, &world.caller, &world.thread, "Cancelled: Deploy")
        .await
        .unwrap();
    tx.commit().await.unwrap();
    let seen = world
        .ask("which word?", [ModelReply::saying("Quince.")])
        .await
        .seen;
    assert!(seen[0].holds("quince") && seen[0].holds("Cancelled: Deploy"));
    let stored: Vec<Sealed> = store.read("SELECT body FROM turns").all().await.unwrap();
    assert!(
        stored
            .iter()
            .all(|body| !String::from_utf8_lossy(body.as_bytes()).contains("quince"))
    );

    let ana = world.caller.member.clone();
    for (org, name) in [("acme", "colleague"), ("globex", "ana")] {
        world.caller.member = member(store, org, name, Role::Member).await;
        assert!(
            history::load(store, &world.caller, &world.thread)
                .await
                .unwrap()
                .is_empty()
        );
    }
    world.caller.member = ana;

    let last = history::last_turn_at(store, &world.thread)
        .await
        .unwrap()
        .unwrap();
    history::prune(store, last).await.unwrap();
    assert_eq!(
        history::load(store, &world.caller, &world.thread)
            .await
            .unwrap()
            .len(),
        1
    );
    let mut tx = store.begin().await.unwrap();
    history::clear(
        &mut tx,
        world.caller.org(),
        world.caller.member.id,
        &world.thread,
    )
    .await
    .unwrap();
    tx.commit().await.unwrap();
    assert!(
        history::load(store, &world.caller, &world.thread)
            .await
            .unwrap()
            .is_empty()
    );
}

#[tokio::test]
async fn a_plain_question_takes_one_call_and_a_look_up_three() {
    let test = TestStore::sqlite().await;
    let world = Setup::SUPERVISED.on(&test).await;
    let plain = world.ask("hello", [ModelReply::saying("Hi.")]).await;
    assert_eq!(
        (plain.text(), plain.streamed.as_str(), plain.seen.len()),
        ("Hi.", "Hi.", 1)
    );
    assert_eq!(
        plain.seen[0].tools(),
        ["integrationList", "analytics", "ops"]
    );

    let look_up = world
        .ask(
            "is it up?",
            [
                hand_over("ops"),
                ModelReply::calling("status", json!({})),
                ModelReply::saying("It is green."),
            ],
        )
        .await;
    assert_eq!((look_up.text(), look_up.seen.len()), ("It is green.", 3));
    let specialist = &look_up.seen[2];
    assert_eq!(specialist.tools(), ["status", "deploy", "supervisor"]);
    assert!(
        ["hello", "is it up?", "see to the api", "green"]
            .iter()
            .all(|words| specialist.holds(words))
    );

    let script = [hand_back(), hand_over("ops"), ModelReply::saying("Still.")];
    let later = world.ask("and now?", script).await;
    assert!(later.seen[1].holds(r#""name":"ops""#) && !later.seen[1].holds(r#""name":"status""#));
    assert!(later.seen[2].holds(r#""name":"status""#) && !later.seen[2].holds(r#""name":"ops""#));
}

#[tokio::test]
async fn more_returns_to_the_supervisor_and_later_specialists_see_earlier_work() {
    let test = TestStore::sqlite().await;
    let script = [
        ModelReply::calling("integrationList", json!({})),
        ModelReply::calling(
            "analytics",
            json!({ "task": "find the time", "more": true }),
        ),
        ModelReply::calling("bestTime", json!({})),
        ModelReply::saying("Post on a Tuesday."),
        hand_over("ops"),
        ModelReply::calling("deploy", json!({ "service": "api" })),
    ];
    let played = Setup::SUPERVISED
        .on(&test)
        .await
        .ask("deploy at the best time", script)
        .await;
    assert!(played.seen[4].last("tool").contains("Post on a Tuesday."));
    assert!(played.seen[5].holds("feed1") && played.seen[5].holds("Tuesdays"));
    assert!(played.seen[5].last("user").ends_with("see to the api"));
    assert_eq!(
        (
            played.answer.plan.len(),
            played.answer.text,
            played.streamed
        ),
        (1, None, String::new())
    );
}

#[tokio::test]
async fn the_writes_of_one_reply_are_one_plan_and_are_remembered_as_not_run() {
    let test = TestStore::sqlite().await;
    let mut world = Setup::FLAT.on(&test).await;
    let played = world
        .ask(
            "ship it",
            [ModelReply::calling_all(&[
                ("deploy", API),
                ("status", ""),
                ("deploy", r#"{"service":"web"}"#),
            ])],
        )
        .await;
    let summaries: Vec<_> = played.answer.plan.iter().map(Step::summary).collect();
    assert_eq!(
        summaries,
        ["Deploy (service: api)", "Deploy (service: web)"]
    );

    world.pending = Some(summaries.join("; "));
    let next = &world
        .ask(
            "wait, which cluster is that?",
            [ModelReply::saying("The main one.")],
        )
        .await
        .seen[0];
    let remembered =
        r#"{"needsConfirmation":true,"summary":"Deploy (service: api)","status":"not run"}"#;
    assert!(next.texts("tool")[0].contains(remembered), "{next:?}");
    assert!(
        next.situation()
            .contains("waits for their YES or NO: \"Deploy (service: api); Deploy")
    );
}

#[tokio::test]
async fn no_part_of_a_faulty_plan_is_parked() {
    let test = TestStore::sqlite().await;
    let world = Setup::FLAT.on(&test).await;
    for (reply, told) in [
        (
            ModelReply::calling_all(&[("deploy", API), ("deploy", r#"{"service":7}"#)]),
            "do not fit deploy",
        ),
        (
            ModelReply::calling_all(&[("deploy", API), ("dpeloy", API)]),
            "no tool named dpeloy",
        ),
        (
            ModelReply::calling_all(&[("deploy", API), ("deploy", r#"{"service":"we"#)]),
            "are cut off",
        ),
        (
            ModelReply::calling_all(&[("deploy", API), ("deploy", "")]).cut_off(),
            "cut off at the output limit",
        ),
        (
            ModelReply::calling_all(&[("deploy", API); MAX_STEPS + 1]),
            "at most",
        ),
    ] {
        let played = world
            .ask("ship it", [reply, ModelReply::saying("That failed.")])
            .await;
        assert!(played.answer.plan.is_empty(), "{told}");
        assert!(
            played.seen[1].last("tool").contains(told),
            "{}",
            played.seen[1].last("tool")
        );
        assert!(!played.seen[1].holds("needsConfirmation"));
    }
    let failed_read = world
        .ask(
            "ship it",
            [ModelReply::calling_all(&[
                ("status", r#"{"service":7}"#),
                ("deploy", API),
            ])],
        )
        .await;
    assert_eq!(failed_read.answer.plan.len(), 1);
}

#[tokio::test]
async fn a_viewer_is_offered_no_write_and_cannot_park_one() {
    let test = TestStore::sqlite().await;
    let mut world = Setup::FLAT.on(&test).await;
    assert!(
        world.ask("hello", [ModelReply::saying("Hi.")]).await.seen[0]
            .tools()
            .contains(&"deploy")
    );
    let mut tx = world.store.begin().await.unwrap();
    assent_core::tenancy::members::set_role(&mut tx, &world.caller.member, Role::Viewer)
        .await
        .unwrap();
    tx.commit().await.unwrap();
    world.caller.member.role = Role::Viewer;
    let played = world
        .ask(
            "ship it",
            [
                ModelReply::calling_all(&[("deploy", API)]),
                ModelReply::saying("You cannot."),
            ],
        )
        .await;
    assert!(played.answer.plan.is_empty() && !played.seen[0].tools().contains(&"deploy"));
}

#[tokio::test]
async fn a_resume_is_silent_unless_it_has_more_to_say_or_do() {
    let test = TestStore::sqlite().await;
    let world = Setup::FLAT.on(&test).await;
    let outcome = || Input::Outcome {
        receipt: "Done: Deploy".into(),
        results: vec![json!("build 17")],
    };
    for reply in [
        ModelReply::saying("NOTHING"),
        ModelReply::saying(" **Nothing.**\n"),
        ModelReply::saying(""),
        ModelReply::refusing(),
    ] {
        let played = world.play(outcome(), [reply]).await;
        assert!(played.seen[0].last("user").contains("build 17"));
        assert_eq!((played.answer.text, played.streamed), (None, String::new()));
    }
    assert_eq!(
        world
            .play(outcome(), [ModelReply::saying("Nothing broke.")])
            .await
            .text(),
        "Nothing broke."
    );
    assert_eq!(
        world
            .play(outcome(), [ModelReply::calling_all(&[("deploy", API)])])
            .await
            .answer
            .plan
            .len(),
        1
    );
}

#[tokio::test]
async fn what_a_person_says_is_always_answered() {
    let test = TestStore::sqlite().await;
    let mut world = Setup::FLAT.on(&test).await;
    assert!(
        world
            .ask("hello", [ModelReply::saying(" ")])
            .await
            .text()
            .contains("empty answer")
    );
    assert!(
        world
            .ask("hello", [ModelReply::refusing()])
            .await
            .text()
            .contains("not today")
    );
    assert!(
        world
            .ask("hello", [ModelReply::saying("Once upon a").cut_off()])
            .await
            .text()
            .ends_with("cut short._")
    );
    let looping = world
        .ask(
            "hello",
            vec![ModelReply::calling("status", json!({})); MAX_MODEL_CALLS],
        )
        .await;
    assert!(looping.text().contains("24 steps") && looping.seen.len() == MAX_MODEL_CALLS);

    world.caller.member = member(&world.store, "globex", "ana", Role::Member).await;
    assert!(
        world
            .ask("hello", [])
            .await
            .text()
            .contains("assent provider add")
    );
    world.agent.services.config.enabled = false;
    assert!(world.ask("hello", []).await.text().contains("turned off"));
}

#[tokio::test]
async fn the_deadline_cancels_the_call_in_flight() {
    let test = TestStore::sqlite().await;
    let world = Setup::FLAT.on(&test).await;
    let (played, ()) = tokio::join!(
        world.ask(
            "hello",
            [ModelReply::calling("status", json!({})), ModelReply::Hang]
        ),
        async {
            world.model.asked.notified().await;
            world.store.clock().advance(DEADLINE);
        }
    );
    assert!(played.text().contains("10 minutes"), "{}", played.text());
    world.model.abandoned.notified().await;
    assert!(
        world
            .ask("try again", [ModelReply::saying("Green.")])
            .await
            .seen[0]
            .holds("green")
    );
}

#[tokio::test]
async fn dropping_a_turn_cancels_the_call_in_flight() {
    let test = TestStore::sqlite().await;
    let world = Setup::FLAT.on(&test).await;
    tokio::select! {
        _ = world.ask("hello", [ModelReply::Hang]) => panic!("it was answered"),
        () = world.model.asked.notified() => {}
    }
    world.model.abandoned.notified().await;
}
