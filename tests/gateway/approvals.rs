//! Plans, policy, seconding, and the brake.

use std::time::Duration;

use assent_adapter::Verdict;
use assent_core::{audit, tenancy::Role};
use assent_gate::policy::{Rule, Who};
use assent_testkit::{
    doubles::model::ModelReply,
    world::{Person, QUESTION, assert_says},
};

use crate::support::TestApp;

const NONE: [&str; 0] = [];

/// `ana` is a member, `bob` and `cat` are admins, and a deploy needs two people.
async fn two_person_rule() -> (TestApp, [Person; 3]) {
    let world = TestApp::new().await;
    let people = [
        world.member("ana", Role::Member).await,
        world.member("bob", Role::Admin).await,
        world.member("cat", Role::Admin).await,
    ];
    world.require_approvals(2).await;
    (world, people)
}

async fn confirm(world: &TestApp, person: &Person, service: &str) {
    world.park(person, &[service]).await;
    assert_says(&world.say(person, "yes").await, &["still needs approval"]);
}

#[tokio::test]
async fn a_plan_runs_the_chosen_steps_in_order_until_one_fails() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let prompt = world.park(&ana, &["a", "b", "c", "d"]).await;
    assert_says(
        &prompt.text,
        &[
            "1. ",
            "service: a",
            "2. ",
            "service: b",
            "4. ",
            "service: d",
            "yes 1,4",
        ],
    );
    assert_says(&world.say(&ana, "yes 1,5").await, &["no step 5"]);
    world.infra.state().failing = Some("c".into());
    let receipt = world.say(&ana, "yes 4, 3, 1").await;
    assert_says(
        &receipt,
        &[
            "Failed: 1 of 4",
            "1. done",
            "2. left out",
            "3. failed",
            "disk is full",
            "4. not run",
        ],
    );
    assert_eq!(world.runs(), ["a", "c"]);
}

#[tokio::test]
async fn a_second_person_approves_and_every_prompt_shows_it() {
    let (world, [ana, bob, cat]) = two_person_rule().await;
    assert_says(
        &world.park(&ana, &["api"]).await.text,
        &["one more person must approve"],
    );
    assert_says(&world.say(&ana, "yes").await, &["I asked bob, cat"]);
    assert_says(&world.say(&ana, "yes").await, &["still needs approval"]);
    assert_says(
        &world.last(&bob).text,
        &[
            "ana asked for this in a direct chat on memory",
            "service: api",
            QUESTION,
        ],
    );
    assert_says(
        &world.say(&ana, "/pending").await,
        &["Yours, waiting", "api"],
    );
    let cats = world.last(&cat);
    assert_says(
        &world.say(&cat, "/pending").await,
        &["Waiting for you", "asked by ana", "api"],
    );
    assert_eq!(world.runs(), NONE);

    assert_says(&world.say(&bob, "yes").await, &["Done:"]);
    assert_says(&world.last(&ana).text, &["Done:", "api"]);
    assert_says(&world.reread(&cats).text, &["Confirmed by ana and bob"]);
    assert_says(&world.say(&cat, "yes").await, &["no longer waiting"]);
    assert_eq!(world.runs(), ["api"]);

    audit::verify(&world.store, world.acme.id, None)
        .await
        .unwrap();
    let log = serde_json::to_string(&audit::latest(&world.store, world.acme.id, 6).await.unwrap())
        .unwrap();
    assert_says(
        &log,
        &[
            "parked",
            "member:ana",
            r#""args":{"service":"api"}"#,
            QUESTION,
            "decided",
            "member:bob",
            "memory",
            "succeeded",
        ],
    );
}

#[tokio::test]
async fn any_no_ends_it_and_its_reason_reaches_the_requester_and_the_agent() {
    let (world, [ana, bob, cat]) = two_person_rule().await;
    confirm(&world, &ana, "api").await;
    world.say(&bob, "no: wrong region").await;
    assert_says(
        &world.last(&ana).text,
        &["Cancelled:", "bob said no: wrong region"],
    );
    world.say(&cat, "yes").await;
    world.say(&ana, "why not?").await;
    assert_says(&world.model.last_heard(), &["wrong region"]);

    confirm(&world, &ana, "web").await;
    assert_says(&world.say(&ana, "no").await, &["Cancelled:", "web"]);
    assert_eq!(world.runs(), NONE);
}

#[tokio::test]
async fn people_count_and_not_accounts() {
    let (world, [ana, bob, cat]) = two_person_rule().await;
    world.require_approvals(3).await;
    let bobs_other = Person::stranger("bob's other");
    world
        .say(
            &bobs_other,
            &world.code_for(&world.named("bob").await).await,
        )
        .await;
    confirm(&world, &ana, "api").await;
    world.say(&bob, "yes").await;
    assert_says(
        &world.say(&bobs_other, "yes").await,
        &["still needs approval"],
    );
    assert_eq!(world.runs(), NONE);
    assert_says(&world.say(&cat, "yes").await, &["Done:"]);
}

#[tokio::test]
async fn a_bare_yes_never_guesses_between_prompts() {
    let (world, [ana, bob, cat]) = two_person_rule().await;
    confirm(&world, &ana, "first").await;
    let first = world.last(&bob).buttons.unwrap();
    confirm(&world, &ana, "second").await;
    assert_says(
        &world.say(&bob, "yes").await,
        &["Which do you mean?", &first, "first", "second"],
    );
    assert_eq!(world.runs(), NONE);
    world.say(&bob, &format!("yes {first}")).await;

    // The first was decided while `cat` had both on screen, so a YES may have been meant for it.
    assert_says(
        &world.say(&cat, "yes").await,
        &["To be sure", "second", QUESTION],
    );
    assert_eq!(world.runs(), ["first"]);
    world.say(&cat, "yes").await;
    assert_eq!(world.runs(), ["first", "second"]);
}

#[tokio::test]
async fn a_request_to_second_displaces_nothing_and_takes_no_yes_meant_for_the_model() {
    let (world, [ana, bob, cat]) = two_person_rule().await;
    let own = world.park(&bob, &["own"]).await;
    world.model.will(ModelReply::saying("Want the details?"));
    world.say(&cat, "how are we doing?").await;
    confirm(&world, &ana, "api").await;
    assert_says(&world.say(&bob, "yes").await, &["Which do you mean?"]);
    assert_says(&world.say(&cat, "yes").await, &["To be sure", "api"]);
    assert_eq!(world.runs(), NONE);
    assert_says(&world.say(&cat, "yes").await, &["Done:"]);
    assert_says(
        &world.press(&bob, &own, Verdict::Yes).await,
        &["still needs approval"],
    );
}

#[tokio::test]
async fn approvers_are_reminded_once_and_the_requester_is_told_of_the_expiry() {
    let (world, [ana, bob, _]) = two_person_rule().await;
    confirm(&world, &ana, "api").await;
    for _ in 0..4 {
        world.pass(Duration::from_hours(1)).await;
    }
    assert_eq!(
        world.posted(&bob.place).len(),
        3,
        "a welcome, a prompt and a reminder"
    );
    assert_says(
        &world.last(&ana).text,
        &["Expired:", "api", "not approved in time"],
    );
    assert_says(&world.say(&bob, "yes").await, &["Expired:"]);
    assert_eq!(world.runs(), NONE);
}

#[tokio::test]
async fn the_strictest_policy_since_the_yes_holds_and_loosening_is_announced() {
    let (world, [ana, bob, cat]) = two_person_rule().await;
    confirm(&world, &ana, "api").await;
    let bobs = world.last(&bob);
    let cats = world.last(&cat);
    world.require_approvals(3).await;
    assert_says(
        &world.press(&bob, &bobs, Verdict::Yes).await,
        &["still needs approval", "cat"],
    );
    world.require_approvals(1).await;
    assert_says(
        &world.last(&bob).text,
        &[
            "[acme] The policy for deploy was loosened",
            "2 more from admins",
        ],
    );
    assert_eq!(world.runs(), NONE);

    world.set_role("bob", Role::Member).await;
    assert_says(
        &world.press(&cat, &cats, Verdict::Yes).await,
        &["Cancelled:", "too few people"],
    );
    assert_eq!(world.runs(), NONE);
}

#[tokio::test]
async fn a_policy_names_its_calls_its_callers_and_its_seconders() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let bob = world.member("bob", Role::Admin).await;
    let dan = world.member("dan", Role::Member).await;
    let seconders = Who::Members(vec![world.named("dan").await.id]);
    world
        .set_policy(
            "dep*",
            Some("service=billing"),
            Rule {
                approvals: 2,
                seconders,
                ..Rule::default()
            },
        )
        .await;
    world
        .set_policy(
            "status",
            None,
            Rule {
                callers: Who::Role(Role::Admin),
                ..Rule::default()
            },
        )
        .await;

    assert_says(
        &world.say(&ana, r#"/run status {"service": "api"}"#).await,
        &["does not let ana call status"],
    );
    assert_says(
        &world.say(&bob, r#"/run status {"service": "api"}"#).await,
        &["From status"],
    );
    world.park(&ana, &["web", "Billing"]).await;
    assert_says(&world.say(&ana, "yes 1").await, &["Done:"]);
    confirm(&world, &ana, "Billing").await;
    assert_eq!(world.last(&bob).buttons, None);
    world.say(&dan, "yes").await;
    assert_eq!(world.runs(), ["web", "Billing"]);
}

#[tokio::test]
async fn a_freeze_stops_new_writes_and_waiting_ones() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let bob = world.member("bob", Role::Admin).await;
    world.park(&ana, &["api"]).await;
    assert_says(&world.say(&bob, "/freeze").await, &["acme is frozen"]);
    assert_says(&world.say(&ana, "yes").await, &["Failed:", "frozen"]);
    assert_says(
        &world.say(&ana, r#"/run deploy {"service": "api"}"#).await,
        &["frozen"],
    );
    assert_says(
        &world.say(&ana, r#"/run status {"service": "api"}"#).await,
        &["From status"],
    );
    assert_says(&world.say(&ana, "/unfreeze").await, &["only an admin"]);
    world.say(&bob, "/unfreeze").await;
    world.park(&ana, &["web"]).await;
    world.say(&ana, "yes").await;
    assert_eq!(world.runs(), ["web"]);
}

#[tokio::test]
async fn a_freeze_names_its_command_with_the_readers_prefix() {
    let mut world = TestApp::new().await;
    world.chat.state().command_prefix = Some('!');
    world.crash().await;
    let ana = world.member("ana", Role::Member).await;
    let bob = world.member("bob", Role::Admin).await;
    let eve = world.member("eve", Role::Admin).await;
    world.park(&ana, &["api"]).await;
    assert_says(&world.say(&bob, "!freeze").await, &["sends !unfreeze"]);
    assert_says(&world.last(&eve).text, &["sends !unfreeze"]);
    let receipt = world.say(&ana, "yes").await;
    assert_says(&receipt, &["Failed:", "sends !unfreeze"]);
    let refusal = world.say(&ana, r#"!run deploy {"service": "api"}"#).await;
    assert_says(&refusal, &["sends !unfreeze"]);
}

#[tokio::test]
async fn the_requester_is_told_at_once_if_no_approver_can_be_reached() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let bob = world.member("bob", Role::Admin).await;
    world.require_approvals(2).await;
    world.chat.state().blocked_in = Some(bob.place);
    world.park(&ana, &["api"]).await;
    assert_says(
        &world.say(&ana, "yes").await,
        &["Cancelled:", "too few people"],
    );
}

#[tokio::test]
async fn a_repeated_yes_to_ones_own_request_does_not_approve_anothers() {
    let (world, [ana, bob, _]) = two_person_rule().await;
    world.say(&bob, r#"/run deploy {"service": "own"}"#).await;
    let own = world.last(&bob);
    confirm(&world, &ana, "api").await;
    world.press(&bob, &own, Verdict::Yes).await;
    assert_says(&world.say(&bob, "yes").await, &["To be sure", "api"]);
    assert_eq!(world.runs(), NONE);
}
