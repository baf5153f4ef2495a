//! The gate's rules for the console and for other agents.

use std::time::Duration;

use assent_adapter::Verdict;
use assent_core::{
    audit,
    delivery::ThreadId,
    tenancy::{Role, tokens},
};
use assent_gate::{Action, Called, Caller, ErrorCode, Mode, State, Step, ToolResult, Writes};
use assent_testkit::{
    doubles::model::ModelReply,
    world::{QUESTION, assert_says},
};
use serde_json::json;

use crate::support::{TestApp, callers::client};

async fn caller(world: &TestApp, name: &str, mode: Mode) -> Caller {
    Caller {
        member: world.named(name).await,
        mode,
    }
}

fn card() -> Mode {
    Mode::User(Some(ThreadId::named("a chat in the console")))
}

async fn step(world: &TestApp, caller: &Caller, service: &str) -> ToolResult<Vec<Step>> {
    match world
        .node()
        .gate
        .call(caller, "deploy", json!({ "service": service }))
        .await?
    {
        Called::Write(step) => Ok(vec![step]),
        Called::Read(_) => panic!("deploy is a write"),
    }
}

async fn submit(world: &TestApp, caller: &Caller, service: &str) -> ToolResult<Action> {
    let action = world
        .node()
        .gate
        .submit(caller, step(world, caller, service).await?)
        .await;
    world.settle().await;
    action
}

async fn propose(world: &TestApp, caller: &Caller, service: &str) -> Action {
    world
        .node()
        .gate
        .park_for_console(caller, step(world, caller, service).await.unwrap())
        .await
        .unwrap()
}

async fn click(
    world: &TestApp,
    name: &str,
    action: &Action,
    verdict: Verdict,
) -> ToolResult<Action> {
    let answered = world
        .node()
        .gate
        .answer_by_click(&world.named(name).await, action.id, verdict, None)
        .await;
    world.settle().await;
    answered
}

async fn settled(world: &TestApp, action: &Action) -> Action {
    world
        .node()
        .gate
        .settled(action.org, action.id)
        .await
        .unwrap()
}

#[tokio::test]
async fn a_click_is_a_yes_and_a_card_needs_one() {
    let world = TestApp::new().await;
    world.member("ana", Role::Member).await;
    world.member("ben", Role::Admin).await;
    let clicked = submit(
        &world,
        &caller(&world, "ana", Mode::User(None)).await,
        "api",
    )
    .await
    .unwrap();
    assert_says(
        &settled(&world, &clicked).await.receipt().unwrap(),
        &["Done: ", "api"],
    );

    let agent = caller(&world, "ana", card()).await;
    assert_eq!(
        submit(&world, &agent, "web").await.unwrap_err().code,
        ErrorCode::Forbidden
    );
    let older = propose(&world, &agent, "web").await;
    let newer = propose(&world, &agent, "db").await;
    assert_eq!(settled(&world, &older).await.state(), State::Superseded);
    click(&world, "ana", &older, Verdict::Yes)
        .await
        .unwrap_err();
    assert_eq!(
        click(&world, "ben", &newer, Verdict::Yes)
            .await
            .unwrap_err()
            .code,
        ErrorCode::Forbidden
    );
    assert_eq!(world.runs(), ["api"]);

    click(&world, "ana", &newer, Verdict::Yes).await.unwrap();
    click(&world, "ana", &newer, Verdict::Yes)
        .await
        .unwrap_err();
    let late = propose(&world, &agent, "cache").await;
    world.store.clock().advance(Duration::from_mins(16));
    assert_says(
        &click(&world, "ana", &late, Verdict::Yes)
            .await
            .unwrap_err()
            .message,
        &["Expired: "],
    );
    assert_eq!(world.runs(), ["api", "db"]);
}

#[tokio::test]
async fn what_was_asked_in_chat_is_confirmed_there_and_may_be_seconded_in_the_console() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let ben = world.member("ben", Role::Admin).await;
    world.require_approvals(2).await;
    world.park(&ana, &["api"]).await;
    let action = world
        .node()
        .gate
        .actions(world.acme.id, None, 1)
        .await
        .unwrap()
        .remove(0);
    assert_says(
        &click(&world, "ana", &action, Verdict::Yes)
            .await
            .unwrap_err()
            .message,
        &["Say YES there"],
    );
    click(&world, "ben", &action, Verdict::Yes)
        .await
        .unwrap_err();

    world.say(&ana, "yes").await;
    assert!(world.runs().is_empty());
    world.model.will(ModelReply::saying("NOTHING"));
    click(&world, "ben", &action, Verdict::Yes).await.unwrap();
    assert_eq!(world.runs(), ["api"]);
    for person in [ana, ben] {
        assert_says(&world.last(&person).text, &["Done: ", "api"]);
    }
}

#[tokio::test]
async fn policy_holds_for_a_token_that_writes_at_once() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let ben = world.member("ben", Role::Admin).await;
    let agent = client(&world, "ana", Writes::BuiltInAtOnce).await;
    submit(&world, &agent, "api").await.unwrap();
    world.require_approvals(2).await;
    let action = submit(&world, &agent, "web").await.unwrap();
    assert_eq!(world.runs(), ["api"]);
    assert_says(
        &world.last(&ben).text,
        &[
            "ana asked for this through the client “editor",
            "web",
            QUESTION,
        ],
    );

    world.say(&ben, "no: not today").await;
    assert_says(
        &settled(&world, &action).await.receipt().unwrap(),
        &["Cancelled: ", "ben said no: not today"],
    );
    assert_says(
        &world.last(&ana).text,
        &["Cancelled: ", "ben said no: not today"],
    );
    assert_eq!(world.runs(), ["api"]);
}

#[tokio::test]
async fn another_agents_request_displaces_nothing_and_one_yes_never_answers_two() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let agent = client(&world, "ana", Writes::Asked).await;
    let own = world.park(&ana, &["api"]).await;
    let action = submit(&world, &agent, "web").await.unwrap();
    let prompt = world.last(&ana);
    assert_says(
        &prompt.text,
        &["in your name, through the client “editor", "web", QUESTION],
    );
    assert!(
        !prompt.text.lines().any(|line| line.starts_with("Done")),
        "{}",
        prompt.text
    );
    click(&world, "ana", &action, Verdict::Yes)
        .await
        .unwrap_err();

    assert_says(&world.say(&ana, "yes").await, &["Which do you mean?"]);
    world.press(&ana, &prompt, Verdict::Yes).await;
    assert_eq!(settled(&world, &action).await.results().len(), 1);
    assert_eq!(world.runs(), ["web"]);
    assert!(world.reread(&own).text.ends_with(QUESTION));
}

#[tokio::test]
async fn a_caller_that_gives_up_cancels_its_prompt() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let action = submit(&world, &client(&world, "ana", Writes::Asked).await, "web")
        .await
        .unwrap();
    let prompt = world.last(&ana);
    world
        .node()
        .gate
        .abandon(action.org, action.id)
        .await
        .unwrap();
    assert_says(&world.say(&ana, "yes").await, &["no longer waiting"]);
    assert_says(&world.reread(&prompt).text, &["Withdrawn"]);
    assert!(world.runs().is_empty());
}

#[tokio::test]
async fn another_agents_requests_are_bounded_and_audited() {
    let world = TestApp::new().await;
    world.member("ana", Role::Member).await;
    world.invite(&world.acme, "ben", Role::Member).await;
    let refusal = async |name, writes| {
        submit(&world, &client(&world, name, writes).await, "x")
            .await
            .unwrap_err()
    };
    assert_says(
        &refusal("ana", Writes::Refused).await.message,
        &["can only read"],
    );
    let entry = audit::latest(&world.store, world.acme.id, 1)
        .await
        .unwrap()
        .remove(0);
    assert_eq!(
        (&*entry.event, &entry.detail["tool"]),
        ("tool.called", &json!("deploy"))
    );
    assert_says(
        &refusal("ben", Writes::Asked).await.message,
        &["no chat account"],
    );

    let agent = client(&world, "ana", Writes::Asked).await;
    let mut asked = Vec::new();
    for n in 0..20 {
        asked.push(submit(&world, &agent, &n.to_string()).await.unwrap().id);
    }
    assert_says(
        &refusal("ana", Writes::Asked).await.message,
        &["waiting already"],
    );

    let gate = &world.node().gate;
    let first = gate.actions(world.acme.id, None, 15).await.unwrap();
    let rest = gate
        .actions(world.acme.id, Some(first[14].id), 15)
        .await
        .unwrap();
    assert_eq!(rest.len(), 5);
    assert!(
        asked
            .iter()
            .all(|id| first.iter().chain(&rest).any(|action| action.id == *id))
    );
}

#[tokio::test]
async fn neither_seconding_nor_withdrawing_gets_round_that_bound() {
    let world = TestApp::new().await;
    world.member("ana", Role::Member).await;
    world.member("ben", Role::Admin).await;
    world.require_approvals(2).await;
    let agent = client(&world, "ana", Writes::BuiltInAtOnce).await;
    for n in 0..20 {
        let action = submit(&world, &agent, &n.to_string()).await.unwrap();
        world
            .node()
            .gate
            .abandon(action.org, action.id)
            .await
            .unwrap();
    }
    assert_says(
        &submit(&world, &agent, "x").await.unwrap_err().message,
        &["just cancelled"],
    );
    world.pass(Duration::from_mins(2)).await;
    assert_eq!(
        submit(&world, &agent, "x").await.unwrap().state(),
        State::Seconding
    );
}

#[tokio::test]
async fn unlinking_revokes_a_members_tokens_and_what_they_asked_for() {
    let world = TestApp::new().await;
    world.member("ana", Role::Member).await;
    let ben = world.member("ben", Role::Admin).await;
    world.require_approvals(2).await;
    let action = submit(
        &world,
        &client(&world, "ana", Writes::BuiltInAtOnce).await,
        "web",
    )
    .await
    .unwrap();
    let prompt = world.last(&ben);
    assert_says(
        &world.say(&ben, "/unlink ana").await,
        &["tokens no longer work"],
    );
    assert!(
        tokens::list(&mut &world.store, world.acme.id, None)
            .await
            .unwrap()
            .is_empty()
    );
    world.press(&ben, &prompt, Verdict::Yes).await;
    assert_says(
        &settled(&world, &action).await.receipt().unwrap(),
        &["token", "revoked"],
    );
    assert!(world.runs().is_empty());
}

#[tokio::test]
async fn a_card_warns_of_a_repeat() {
    let world = TestApp::new().await;
    world.member("ana", Role::Member).await;
    submit(
        &world,
        &caller(&world, "ana", Mode::User(None)).await,
        "web",
    )
    .await
    .unwrap();
    let again = propose(&world, &caller(&world, "ana", card()).await, "web").await;
    assert_says(&again.warning().unwrap(), &["The same call already ran"]);
}
