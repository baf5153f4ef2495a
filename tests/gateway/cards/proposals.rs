//! Writes that no member asked for.

use std::time::Duration;

use assent_adapter::{Place, Verdict};
use assent_core::{delivery::Conversation, tenancy::Role};
use assent_gate::{
    Audience, Called, Caller, Mode, Proposal,
    policy::{Rule, Who},
};
use assent_testkit::{
    doubles::chat::Posted,
    world::{QUESTION, assert_says},
};
use serde_json::json;

use super::{NONE, card_in, name_room, reply_to, team};
use crate::support::TestApp;

async fn propose_in_ops(world: &TestApp, service: &str) -> Posted {
    let room = name_room(world, "ops").await;
    let gate = &world.node().gate;
    let caller = Caller {
        member: world.named("bob").await,
        mode: Mode::User(None),
    };
    let called = gate.call(&caller, "deploy", json!({ "service": service }));
    let Ok(Called::Write(step)) = called.await else {
        panic!("deploy is a write")
    };
    let proposal = Proposal {
        org: world.acme.id,
        by: "The routine triage".into(),
        words: None,
        steps: vec![step],
        by_model: false,
        open_to: Who::Role(Role::Member),
        audience: Audience::Room(Conversation::with_room(room.bot_id, Place::room("ops"))),
        wait: Duration::from_hours(1),
        via: "memory",
        seconders: None,
        tell: None,
    };
    world
        .change(async |tx| Ok(gate.propose(tx, proposal).await.unwrap()))
        .await;
    card_in(world, "ops")
}

#[tokio::test]
async fn whoever_says_yes_becomes_the_requester() {
    let world = TestApp::new().await;
    let [ana, ..] = team(&world).await.map(|it| it.in_room("ops"));
    let vic = world.member("vic", Role::Viewer).await.in_room("ops");
    let own = world.park(&ana, &["own"]).await;
    let card = propose_in_ops(&world, "api").await;
    assert_says(
        &card.text,
        &["The routine triage proposes", "api", QUESTION],
    );
    assert_says(
        &world.press(&vic, &card, Verdict::Yes).await,
        &["not yours"],
    );
    let standing = reply_to(&world, &ana, &card, "yes for 30m").await;
    assert_says(&standing, &["only for what you asked for"]);
    assert_eq!(world.runs(), NONE);

    assert_says(
        &reply_to(&world, &ana, &card, "yes").await,
        &["Done:", "api"],
    );
    assert_says(&world.reread(&card).text, &["Confirmed by ana. It ran."]);
    assert_says(&world.say(&ana, "/history").await, &["api", "It ran"]);
    world.press(&ana, &own, Verdict::Yes).await;
    assert_eq!(world.runs(), ["api", "own"], "it displaced nothing");
}

#[tokio::test]
async fn policy_applies_to_whoever_takes_it_up() {
    let world = TestApp::new().await;
    let [ana, bob, cat, _] = team(&world).await.map(|it| it.in_room("ops"));
    let rule = Rule {
        approvals: 2,
        callers: Who::Role(Role::Admin),
        rooms: Some(vec![name_room(&world, "ops").await.id]),
        ..Rule::default()
    };
    let card = propose_in_ops(&world, "api").await;
    world.set_policy("deploy", None, rule).await;
    for verdict in [Verdict::Yes, Verdict::No] {
        let refusal = world.press(&ana, &card, verdict).await;
        assert_says(&refusal, &["does not let ana call deploy"]);
    }
    world.press(&bob, &card, Verdict::Yes).await;
    world.press(&bob, &card, Verdict::Yes).await;
    assert_says(&world.reread(&card).text, &["1 of 2: confirmed by bob"]);
    assert_eq!(world.runs(), NONE);
    assert_says(&world.press(&cat, &card, Verdict::Yes).await, &["Done:"]);
}

#[tokio::test]
async fn it_waits_out_a_freeze_and_its_room_is_told_of_its_expiry() {
    let world = TestApp::new().await;
    let [ana, bob, ..] = team(&world).await.map(|it| it.in_room("ops"));
    let card = propose_in_ops(&world, "api").await;
    world.say(&bob, "/freeze").await;
    let refusal = world.press(&ana, &card, Verdict::Yes).await;
    assert_says(&refusal, &["still waits", "frozen"]);
    world.pass(Duration::from_hours(1)).await;
    assert_says(&world.last(&ana).text, &["Expired:", "api"]);
    assert_eq!(world.reread(&card).buttons, None);
    assert_eq!(world.runs(), NONE);
}

#[tokio::test]
async fn the_only_seconder_does_not_end_it_by_saying_yes_first() {
    let world = TestApp::new().await;
    let [ana, bob, ..] = team(&world).await.map(|it| it.in_room("ops"));
    let card = propose_in_ops(&world, "api").await;
    world.set_role("cat", Role::Member).await;
    world.require_approvals(2).await;
    let early = world.press(&bob, &card, Verdict::Yes).await;
    assert_says(&early, &["somebody else must say YES first"]);
    world.press(&ana, &card, Verdict::Yes).await;
    assert_says(&world.press(&bob, &card, Verdict::Yes).await, &["Done:"]);
}
