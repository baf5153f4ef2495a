//! A request's one card, and seconding on it.

use std::time::Duration;

use assent_adapter::{Place, Verdict};
use assent_core::tenancy::Role;
use assent_gate::policy::{Rule, Who};
use assent_testkit::{
    doubles::model::ModelReply,
    store::Database,
    world::{Person, QUESTION, assert_says},
};

use super::{NONE, card_in, name_room, reply_to, team, under};
use crate::support::TestApp;

#[tokio::test]
async fn the_card_shows_who_asked_who_approved_and_who_is_needed() {
    the_card_follows_its_request(TestApp::new().await).await;
}

#[tokio::test]
#[ignore = "needs Postgres and Redis"]
async fn the_card_does_the_same_on_postgres() {
    the_card_follows_its_request(TestApp::on(Database::Postgres).await).await;
}

async fn the_card_follows_its_request(world: TestApp) {
    let people = team(&world).await;
    let [ana, bob, cat, dan] = people.clone().map(|it| it.in_room("ops"));
    world.require_approvals(3).await;
    let card = world.park(&ana, &["api"]).await;
    assert_says(&card.text, &["ana asks", "│ ship it", "service: api"]);
    let early = world.press(&bob, &card, Verdict::Yes).await;
    assert_says(&early, &["Only ana can confirm it"]);

    world.press(&ana, &card, Verdict::Yes).await;
    let waiting = world.reread(&card);
    let needed = "1 of 3: confirmed by ana. It needs 2 more, from admins.";
    assert_says(&waiting.text, &["│ ship it", "api", needed, QUESTION]);
    assert_eq!(waiting.buttons, card.buttons);
    let to_bob = world.last(&people[1]).text;
    assert_says(&to_bob, &["ana asked", "│ ship it", "api", QUESTION]);

    let outsider = world.press(&dan, &card, Verdict::No).await;
    assert_says(&outsider, &["not yours", "from admins"]);
    world.press(&ana, &card, Verdict::Yes).await;
    world.press(&bob, &card, Verdict::Yes).await;
    world.press(&bob, &card, Verdict::Yes).await;
    world.say(&people[1], "yes").await;
    assert_says(
        &world.reread(&card).text,
        &["2 of 3", "ana and bob", "one more"],
    );
    assert_eq!(world.runs(), NONE);

    assert_says(&world.press(&cat, &card, Verdict::Yes).await, &["Done:"]);
    assert_eq!(world.runs(), ["api"]);
    let decided = world.reread(&card);
    assert_says(
        &decided.text,
        &["Confirmed by ana and bob and cat. It ran."],
    );
    assert_eq!(decided.buttons, None);
    assert!(!world.last(&people[2]).text.starts_with("Done:"));
    let late = world.press(&dan, &card, Verdict::Yes).await;
    assert_says(&late, &["no longer waiting"]);
}

/// Ana's confirmed request in `ops`, which needs one admin.
async fn confirmed_in_ops() -> (TestApp, [Person; 4]) {
    let world = TestApp::new().await;
    let people = team(&world).await.map(|it| it.in_room("ops"));
    world.require_approvals(2).await;
    let card = world.park(&people[0], &["api"]).await;
    world.press(&people[0], &card, Verdict::Yes).await;
    (world, people)
}

#[tokio::test]
async fn an_id_a_reply_and_a_mention_under_the_card_each_second_it() {
    for way in ["id", "reply", "casual reply", "thread"] {
        let (world, [_, bob, ..]) = confirmed_in_ops().await;
        let card = card_in(&world, "ops");
        let id = card.buttons.clone().unwrap();
        match way {
            "id" => world.say(&bob, &format!("Yes {}", id.to_uppercase())).await,
            "reply" => reply_to(&world, &bob, &card, "yes").await,
            "casual reply" => reply_to(&world, &bob, &card, "lgtm").await,
            _ => world.mention(&under(&bob, &card), "yes").await,
        };
        assert_eq!(world.runs(), ["api"], "{way}");
    }
}

#[tokio::test]
async fn a_yes_that_does_not_name_the_card_seconds_nothing() {
    let (world, [_, bob, _, dan]) = confirmed_in_ops().await;
    let card = card_in(&world, "ops");
    let id = card.buttons.clone().unwrap();
    assert_eq!(world.say(&dan, "yes").await, "");
    assert_says(&world.say(&bob, "yes").await, &["use its button", &id]);
    assert_says(&world.mention(&bob, "ok").await, &["use its button", &id]);
    assert_eq!(world.say(&under(&bob, &card), "ok").await, "");
    let bare = world.say(&under(&bob, &card), "yes").await;
    assert_says(&bare, &["use its button", &id]);
    let elsewhere = world.say(&bob.in_room("lobby"), &format!("yes {id}")).await;
    assert_says(&elsewhere, &["another chat"]);
    let stranger = Person::stranger("sam").in_room("ops");
    world.press(&stranger, &card, Verdict::Yes).await;
    let forwarded = world.write(&bob, &format!("yes {id}"), |it| it.secondhand = true);
    world.send(forwarded).await;
    assert_eq!(world.runs(), NONE);
}

#[tokio::test]
async fn a_no_on_the_card_ends_the_request_with_its_reason() {
    let (world, [_, bob, cat, _]) = confirmed_in_ops().await;
    let card = card_in(&world, "ops");
    let receipt = reply_to(&world, &bob, &card, "no: not on a Friday").await;
    assert_says(&receipt, &["Cancelled:", "bob said no: not on a Friday"]);
    world.press(&cat, &card, Verdict::Yes).await;
    assert_eq!(world.runs(), NONE);
}

#[tokio::test]
async fn an_approver_can_ask_the_agent_about_the_request() {
    let (world, [_, bob, _, dan]) = confirmed_in_ops().await;
    let in_private = bob.in_room("bob");
    for (person, is_told) in [(&bob, true), (&in_private, true), (&dan, false)] {
        world.model.will(ModelReply::saying("It is small."));
        world.mention(person, "is that safe?").await;
        let heard = world.model.last_heard();
        assert_eq!(heard.contains("askedBy"), is_told, "{heard}");
    }
    assert_says(&world.say(&bob, "/pending").await, &["asked by ana", "api"]);
}

/// A deploy needs an admin, who is asked in `deploys`.
async fn asking_in_deploys() -> (TestApp, [Person; 4]) {
    let world = TestApp::new().await;
    let people = team(&world).await;
    let rule = Rule {
        approvals: 2,
        ask_in: Some(name_room(&world, "deploys").await.id),
        ..Rule::default()
    };
    world.set_policy("deploy", None, rule).await;
    (world, people)
}

#[tokio::test]
async fn policy_asks_in_its_room_which_is_shown_no_result() {
    let (world, [ana, bob, cat, _]) = asking_in_deploys().await;
    let prompt = world.park(&ana, &["api"]).await;
    assert_says(&prompt.text, &["your own words will be shown in #deploys"]);
    assert_eq!(world.posted(&Place::room("deploys")).len(), 0);
    world.say(&ana, "yes").await;
    let card = card_in(&world, "deploys");
    assert_says(&card.text, &["ana asks", "│ ship it", "api", "1 of 2"]);
    assert_eq!(world.last(&cat).buttons, None, "cat was asked directly");

    world
        .press(&bob.in_room("deploys"), &card, Verdict::Yes)
        .await;
    assert_says(&world.last(&ana).text, &["Done:", "api"]);
    let in_room = world.posted(&card.place);
    assert_eq!(in_room.len(), 1);
    assert_says(&in_room[0].text, &["Confirmed by ana and bob"]);
}

#[tokio::test]
async fn that_room_sees_the_time_of_a_run_from_the_console_and_none_of_its_output() {
    let (world, [_, bob, ..]) = asking_in_deploys().await;
    world.infra.state().prints = vec![b"row 1 of the payroll\n".to_vec()];
    world.infra.state().holds = true;
    let caller = assent_gate::Caller {
        member: world.named("ana").await,
        mode: assent_gate::Mode::User(None),
    };
    let gate = &world.node().gate;
    let called = gate.call(&caller, "deploy", serde_json::json!({ "service": "api" }));
    let Ok(assent_gate::Called::Write(step)) = called.await else {
        panic!("deploy is a write");
    };
    gate.submit(&caller, vec![step]).await.unwrap();
    world.settle().await;
    let bob = bob.in_room("deploys");
    let card = card_in(&world, "deploys");
    world.press(&bob, &card, Verdict::Yes).await;
    world.pass(Duration::from_secs(3)).await;
    assert_eq!(
        world.hears(&bob, "Running:").await,
        "Running: Deploy release 0 (service: api) · 3 s"
    );
}

#[tokio::test]
async fn those_who_can_second_are_asked_directly_at_the_reminder() {
    let (world, [ana, bob, ..]) = asking_in_deploys().await;
    world.park(&ana, &["api"]).await;
    world.say(&ana, "yes").await;
    world.pass(Duration::from_hours(2)).await;
    assert_says(&world.last(&bob).text, &["ana asked", "api", QUESTION]);
    assert_says(&world.say(&bob, "yes").await, &["Done:"]);
}

#[tokio::test]
async fn words_go_to_no_room_that_the_prompt_did_not_name() {
    let world = TestApp::new().await;
    let [ana, bob, ..] = team(&world).await;
    let room = name_room(&world, "deploys").await;
    world.require_approvals(2).await;
    world.park(&ana, &["api"]).await;
    let rule = Rule {
        approvals: 2,
        ask_in: Some(room.id),
        ..Rule::default()
    };
    world.set_policy("deploy", None, rule).await;
    world.say(&ana, "yes").await;
    assert_eq!(world.posted(&Place::room("deploys")).len(), 0);
    assert_says(&world.last(&bob).text, &["ana asked", QUESTION]);
}

#[tokio::test]
async fn a_card_that_its_room_refuses_goes_to_direct_chats() {
    let (world, [ana, bob, ..]) = asking_in_deploys().await;
    world.park(&ana, &["api"]).await;
    world.chat.state().blocked_in = Some(Place::room("deploys"));
    world.say(&ana, "yes").await;
    assert_says(&world.last(&bob).text, &["ana asked", QUESTION]);
}

#[tokio::test]
async fn a_bare_yes_beside_a_card_does_not_run_an_older_request_of_ones_own() {
    let (world, [ana, bob, ..]) = asking_in_deploys().await;
    let bob = bob.in_room("deploys");
    world.park(&bob, &["own"]).await;
    world.park(&ana, &["api"]).await;
    world.say(&ana, "yes").await;
    for answer in [
        world.say(&bob, "yes").await,
        world.mention(&bob, "yes").await,
    ] {
        assert_says(&answer, &["Which do you mean?", "api", "own"]);
    }
}

#[tokio::test]
async fn a_room_is_not_asked_about_a_tool_that_another_policy_keeps_from_it() {
    let (world, [_, bob, cat, _]) = asking_in_deploys().await;
    let admins_only = Rule {
        callers: Who::Role(Role::Admin),
        ..Rule::default()
    };
    world.set_policy("dep*", None, admins_only).await;
    let prompt = world.park(&bob, &["api"]).await;
    assert!(!prompt.text.contains("#deploys"), "{}", prompt.text);
    world.say(&bob, "yes").await;
    assert_eq!(world.posted(&Place::room("deploys")).len(), 0);
    assert_says(&world.last(&cat).text, &["bob asked", QUESTION]);
}
