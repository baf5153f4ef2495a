//! One person's request, from its prompt to its receipt.

mod interruptions;

use std::time::Duration;

use assent_adapter::{ErrorKind, MessageId, Place, Quote, TopicId, Verdict};
use assent_core::{
    audit,
    audit::Actor,
    tenancy::{Role, links},
};
use assent_gate::firewall;
use assent_testkit::{
    doubles::{
        chat::{MESSAGE_CHARS, SendFault},
        model::ModelReply,
    },
    world::{Person, QUESTION, assert_says},
};
use serde_json::json;

use crate::support::TestApp;

const NONE: [&str; 0] = [];

async fn with_ana() -> (TestApp, Person) {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    (world, ana)
}

#[tokio::test]
async fn a_write_is_shown_waits_runs_once_and_is_reported() {
    let (world, ana) = with_ana().await;
    let prompt = world.park(&ana, &["api"]).await;
    assert_eq!(
        prompt.text,
        format!("Deploy release 0\nservice: api\n\nThis can't be undone.\n\n{QUESTION}")
    );
    assert_eq!(world.runs(), NONE);

    assert_eq!(
        world.say(&ana, "Yes!").await,
        "Done: Deploy release 0 (service: api)"
    );
    let decided = world.reread(&prompt);
    assert_eq!(
        (&*decided.text, decided.buttons),
        (
            "Deploy release 0\nservice: api\n\n✅ Confirmed by ana. It ran.",
            None
        )
    );
    assert_says(
        &world.model.last_heard(),
        &["needsConfirmation", "deployed", "api"],
    );

    assert_says(
        &world.press(&ana, &prompt, Verdict::Yes).await,
        &["no longer waiting"],
    );
    assert_eq!(world.runs(), ["api"]);
    let events: Vec<_> = audit::latest(&world.store, world.acme.id, 3)
        .await
        .unwrap()
        .into_iter()
        .map(|entry| entry.event)
        .collect();
    assert_eq!(
        events,
        ["action.parked", "action.decided", "action.succeeded"]
    );
}

#[tokio::test]
async fn the_agent_goes_on_after_done_and_its_next_write_asks_again() {
    let (world, ana) = with_ana().await;
    world.park(&ana, &["api"]).await;
    world.model.will(ModelReply::deploying(&["web"]));
    assert_says(
        &world.say(&ana, "yes").await,
        &["Done:", "api", "web", QUESTION],
    );
    assert_eq!(world.runs(), ["api"]);
}

#[tokio::test]
async fn a_no_is_final_and_its_reason_reaches_the_agent() {
    let (world, ana) = with_ana().await;
    let prompt = world.park(&ana, &["api"]).await;
    assert_says(
        &world.say(&ana, "no: wrong region").await,
        &["Cancelled:", "api", "wrong region"],
    );
    assert_eq!(world.model.requests().len(), 1);
    world.press(&ana, &prompt, Verdict::Yes).await;
    world.say(&ana, "yes").await;
    assert_says(&world.model.last_heard(), &["wrong region"]);
    assert_eq!(world.runs(), NONE);
}

#[tokio::test]
async fn a_question_while_it_waits_is_answered_and_followed_by_the_prompt() {
    let (world, ana) = with_ana().await;
    world.park(&ana, &["api"]).await;
    world
        .model
        .will(ModelReply::saying("The EU one. Want the details?"));
    assert_says(
        &world.say(&ana, "wait, which cluster is that?").await,
        &["Want the details?", "Still waiting:", "api", QUESTION],
    );
    let reminder = world.last(&ana);
    assert_says(&world.say(&ana, "yes").await, &["Done:"]);
    assert_eq!(world.reread(&reminder).buttons, None);
}

#[tokio::test]
async fn a_yes_to_the_model_is_not_a_yes_to_the_prompt() {
    let (world, ana) = with_ana().await;
    world.park(&ana, &["api"]).await;
    world.model.will(ModelReply::saying("Want the details?"));
    let before_the_reminder = world.write(&ana, "yes", |_| {});
    world.say(&ana, "what's our uptime?").await;
    let question = world
        .posted(&ana.place)
        .into_iter()
        .find(|posted| posted.text == "Want the details?")
        .unwrap();
    assert!(world.send(before_the_reminder).await.ends_with(QUESTION));

    let quote = Quote {
        id: Some(MessageId::new(question.order)),
        ours: true,
        ..Quote::default()
    };
    assert!(
        world
            .send(world.write(&ana, "yes", |message| message.reply_to = Some(quote)))
            .await
            .ends_with(QUESTION)
    );
    assert_eq!(world.runs(), NONE);
}

#[tokio::test]
async fn a_yes_with_nothing_waiting_goes_to_the_model() {
    let (world, ana) = with_ana().await;
    world.model.will(ModelReply::saying("Here they are."));
    assert_eq!(world.say(&ana, "Yes").await, "Here they are.");
}

#[tokio::test]
async fn a_yes_typed_ahead_or_while_the_prompt_is_held_up_runs_nothing() {
    let (world, ana) = with_ana().await;
    let early = world.write(&ana, "yes", |_| {});
    world.park(&ana, &["api"]).await;
    assert_says(&world.send(early).await, &["nothing ran", "api", QUESTION]);

    world.model.will(ModelReply::deploying(&["web"]));
    world
        .chat
        .state()
        .faults
        .push_back(SendFault::Refuse(ErrorKind::TryLater(Some(
            Duration::from_secs(2),
        ))));
    assert_eq!(world.say(&ana, "ship it").await, "");
    world
        .send(world.write(&ana, "yes", |message| message.order = None))
        .await;
    world.pass(Duration::from_secs(2)).await;
    assert_eq!(world.runs(), NONE);
    assert_says(&world.say(&ana, "yes").await, &["Done:", "web"]);
}

#[tokio::test]
async fn only_the_requesters_own_words_in_that_conversation_count() {
    let (world, ana) = with_ana().await;
    let ana_here = ana.in_room("team");
    let bob_here = world.member("bob", Role::Admin).await.in_room("team");
    let prompt = world.park(&ana_here, &["api"]).await;
    assert_says(
        &world.press(&bob_here, &prompt, Verdict::Yes).await,
        &["not yours"],
    );
    world.mention(&bob_here, "yes").await;
    world
        .press(
            &Person::stranger("stranger").in_room("team"),
            &prompt,
            Verdict::Yes,
        )
        .await;
    world.say(&ana, "yes").await;
    assert_says(
        &world
            .say(&ana, &format!("yes {}", prompt.buttons.unwrap()))
            .await,
        &["shown in another chat"],
    );
    world
        .send(world.write(&ana_here, "yes", |message| message.secondhand = true))
        .await;
    let mut anonymous = world.write(&ana_here, "yes", |_| {});
    anonymous.sender = None;
    world.send(anonymous).await;
    assert_eq!(
        world.say(&ana_here, "ok").await,
        "",
        "in a group, a casual word is for the people there"
    );
    assert_says(
        &world.say(&ana_here, "yes").await,
        &["To be sure", QUESTION],
    );
    assert_eq!(world.runs(), NONE);
    assert_says(&world.say(&ana_here, "yes").await, &["Done:"]);
}

#[tokio::test]
async fn a_newer_request_replaces_the_older_and_says_so() {
    let (world, ana) = with_ana().await;
    let older = world.park(&ana, &["older"]).await;
    assert_says(
        &world.park(&ana, &["newer"]).await.text,
        &["newer", "replaces your earlier request"],
    );
    assert_says(&world.reread(&older).text, &["Replaced"]);
    world.press(&ana, &older, Verdict::Yes).await;
    world.say(&ana, "yes").await;
    assert_eq!(world.runs(), ["newer"]);
}

#[tokio::test]
async fn only_the_first_message_after_an_expiry_is_told_of_it() {
    let (world, ana) = with_ana().await;
    let prompt = world.park(&ana, &["api"]).await;
    world.pass(Duration::from_mins(15)).await;
    assert_says(&world.reread(&prompt).text, &["expired"]);
    assert!(
        world
            .say(&ana, "yes")
            .await
            .starts_with("Expired: Deploy release 0 (service: api)")
    );
    world.model.will(ModelReply::saying("Yes to what?"));
    assert_eq!(world.say(&ana, "yes").await, "Yes to what?");
    assert_eq!(world.runs(), NONE);
}

#[tokio::test]
async fn a_prompt_warns_of_the_same_call_within_the_hour() {
    let (world, ana) = with_ana().await;
    world
        .say(&ana, r#"/run deploy {"service": "api", "note": "x"}"#)
        .await;
    world.say(&ana, "yes").await;
    let again = r#"/run deploy {"note": "x", "service": "api"}"#;
    world.pass(Duration::from_mins(12)).await;
    assert_says(
        &world.say(&ana, again).await,
        &["The same call already ran 12 minutes ago."],
    );
    world.pass(Duration::from_mins(48)).await;
    assert!(!world.say(&ana, again).await.contains("already ran"));
}

#[tokio::test]
async fn what_would_be_refused_is_refused_before_any_prompt() {
    let (world, ana) = with_ana().await;
    let viewer = world.member("viewer", Role::Viewer).await;
    assert_says(
        &world
            .say(&viewer, r#"/run deploy {"service": "api"}"#)
            .await,
        &["viewer, who can only read"],
    );
    assert_says(
        &world.say(&ana, r#"/run deploy {"service": 7}"#).await,
        &["service", "string"],
    );
    let huge = json!({ "service": "api", "note": "x".repeat(256 * 1024) });
    assert_says(
        &world.say(&ana, &format!("/run deploy {huge}")).await,
        &["over 256 KB"],
    );
    world
        .change(async |tx| firewall::set(tx, world.acme.id, Actor::Operator, "dep*", false).await)
        .await;
    assert_says(
        &world.say(&ana, r#"/run deploy {"service": "api"}"#).await,
        &["firewall"],
    );
    assert!(
        world
            .chat
            .state()
            .posted
            .iter()
            .all(|posted| posted.buttons.is_none())
    );
}

#[tokio::test]
async fn role_firewall_and_link_are_checked_again_at_the_yes() {
    let (world, ana) = with_ana().await;
    world.park(&ana, &["api"]).await;
    world.set_role("ana", Role::Viewer).await;
    assert_says(&world.say(&ana, "yes").await, &["Failed:", "viewer"]);

    world.set_role("ana", Role::Member).await;
    world.park(&ana, &["api"]).await;
    world
        .change(async |tx| firewall::set(tx, world.acme.id, Actor::Operator, "status", true).await)
        .await;
    assert_says(&world.say(&ana, "yes").await, &["Failed:", "firewall"]);

    world
        .change(async |tx| firewall::remove(tx, world.acme.id, Actor::Operator, "status").await)
        .await;
    let prompt = world.park(&ana, &["api"]).await;
    let member = world.named("ana").await;
    world
        .change(async |tx| links::unlink_member(tx, &member).await)
        .await;
    world.say(&ana, "yes").await;
    world.press(&ana, &prompt, Verdict::Yes).await;
    assert_eq!(world.runs(), NONE);
}

#[tokio::test]
async fn a_target_that_changed_runs_nothing_and_shows_its_new_state() {
    let (world, ana) = with_ana().await;
    world.park(&ana, &["api"]).await;
    world.infra.state().version = 1;
    assert_says(
        &world.say(&ana, "yes").await,
        &["Cancelled: Deploy release 0", "changed", "Deploy release 1"],
    );
    assert_eq!(world.runs(), NONE);
}

#[tokio::test]
async fn past_four_messages_a_prompt_goes_as_a_file_or_not_at_all() {
    let (world, ana) = with_ana().await;
    let long = format!(
        "/run deploy {}",
        json!({ "service": "api", "note": format!("{} lastword", "x".repeat(4 * MESSAGE_CHARS)) })
    );
    assert_says(
        &world.say(&ana, &long).await,
        &["request.txt", "api", QUESTION],
    );
    assert_says(
        &String::from_utf8_lossy(&world.chat.state().files[0].bytes),
        &["lastword"],
    );

    world.chat.state().refuses_files = true;
    assert_says(
        &world.say(&ana, &long).await,
        &["Cancelled:", "could not show you"],
    );
    world.say(&ana, "yes").await;
    assert_eq!(world.runs(), NONE);
}
