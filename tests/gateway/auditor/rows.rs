//! What a row says of each way in which an action can come about and end.

use std::time::Duration;

use assent_adapter::{Place, RoomId, Verdict};
use assent_core::{
    delivery::{Conversation, bots},
    tenancy::{Role, members, rooms},
};
use assent_gate::{
    Audience, Called, Caller, Mode, Proposal, QuestionTerms, ScriptMessage, Step, Writes,
    policy::{Rule, Who},
};
use assent_store::Reader;
use assent_testkit::{on_both_databases, world::assert_says};
use serde_json::json;

use super::{deploy_command, pick, rows, services};
use crate::support::{TestApp, callers::client};

on_both_databases!(
    TestApp::on =>
    a_row_outlasts_the_ledger_and_its_people,
    a_period_is_whole_days_in_the_orgs_zone
);

async fn name_ops(world: &TestApp) -> Conversation {
    let bot = bots::all(&mut &world.store).await.unwrap()[0].id;
    let room = RoomId::new("C1");
    world
        .change(async |tx| rooms::name(tx, world.acme.id, bot, &room, "ops").await)
        .await;
    Conversation::with_room(bot, Place::room("C1"))
}

async fn in_console(world: &TestApp, name: &str) -> Caller {
    Caller {
        member: world.named(name).await,
        mode: Mode::User(None),
    }
}

async fn deploy_step(world: &TestApp, caller: &Caller, service: &str) -> Vec<Step> {
    let args = json!({ "service": service });
    match world.node().gate.call(caller, "deploy", args).await {
        Ok(Called::Write(step)) => vec![step],
        _ => panic!("deploy is a write"),
    }
}

async fn a_row_outlasts_the_ledger_and_its_people(world: TestApp) {
    let ana = world.member("Ána", Role::Member).await.in_room("C1");
    let bob = world.member("bob", Role::Admin).await;
    name_ops(&world).await;
    world.require_approvals(2).await;
    let prompt = world.park(&ana, &["billing"]).await;
    world.press(&ana, &prompt, Verdict::Yes).await;
    assert_eq!(rows(&world, json!({})).await[0]["outcome"], "seconding");
    world.pass(Duration::from_mins(5)).await;
    world.press(&bob, &world.last(&bob), Verdict::Yes).await;

    let gone = world.named("Ána").await;
    world
        .change(async |tx| {
            members::remove(tx, &gone).await?;
            tx.sql("DELETE FROM actions").run().await
        })
        .await;
    let found = rows(&world, json!({ "member": " @ÁNA", "approver": "Bob" })).await;
    let fields = "at requester where words confirmation approved_by outcome ended_at";
    assert_eq!(
        pick(&found[0], fields),
        json!([
            "2027-03-01T09:00:00+01:00",
            "Ána",
            "#ops (memory)",
            "ship it",
            "reply",
            ["Ána", "bob"],
            "succeeded",
            "2027-03-01T09:05:00+01:00",
        ])
    );
    assert_eq!(found[0]["steps"][0]["args"]["service"], "billing");
    assert!(rows(&world, json!({ "member": "bob" })).await.is_empty());
}

async fn a_period_is_whole_days_in_the_orgs_zone(world: TestApp) {
    let ana = world.member("ana", Role::Member).await;
    // From 09:00 in Berlin to a minute before midnight there, and then to midnight.
    for (minutes, service) in [(899, "monday"), (1, "tuesday")] {
        world.pass(Duration::from_mins(minutes)).await;
        world.say(&ana, &deploy_command(service)).await;
    }
    world.say(&ana, "yes").await;
    let monday = json!({ "since": "2027-03-01", "until": "1 Mar" });
    assert_eq!(services(&world, monday.clone()).await, ["monday"]);
    assert_eq!(
        rows(&world, monday).await[0]["outcome"],
        "superseded",
        "it ended after the period"
    );
    let since = json!({ "since": "2027/3/2" });
    assert_eq!(services(&world, since).await, ["tuesday"]);
    let done = json!({ "outcome": "Succeeded", "tool": "DEP*" });
    assert_eq!(services(&world, done).await, ["tuesday"]);
    assert!(rows(&world, json!({ "tool": "status" })).await.is_empty());
}

#[tokio::test]
async fn a_plan_is_one_row_with_the_outcome_of_each_step() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.infra.state().failing = Some("c".into());
    world.park(&ana, &["a", "b", "c", "d"]).await;
    world.say(&ana, "yes 1,3,4").await;
    world.say(&ana, &deploy_command("e")).await;
    world.say(&ana, "no: not on a Monday").await;

    let [plan, declined] = &rows(&world, json!({})).await[..] else {
        panic!("there were two actions")
    };
    let steps = plan["steps"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(steps.iter().map(|step| step["outcome"].clone())),
        ["succeeded", "left_out", "failed", "not_run"]
    );
    assert_says(steps[2]["note"].as_str().unwrap(), &["disk is full"]);
    assert_eq!(
        pick(plan, "where outcome"),
        json!(["direct chat (memory)", "failed"])
    );
    assert_eq!(
        pick(declined, "confirmation approved_by declined_by outcome"),
        json!([null, [], "ana", "cancelled"])
    );
    assert_says(declined["reason"].as_str().unwrap(), &["not on a Monday"]);
}

#[tokio::test]
async fn a_write_that_had_no_prompt_says_what_stood_for_its_yes() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let rule = Rule {
        standing: Some(Duration::from_hours(1)),
        ..Rule::default()
    };
    world.set_policy("deploy", None, rule).await;
    world.say(&ana, &deploy_command("first")).await;
    world.say(&ana, "yes for 30m").await;
    world.say(&ana, &deploy_command("covered")).await;
    let token = client(&world, "ana", Writes::BuiltInAtOnce).await;
    for caller in [in_console(&world, "ana").await, token] {
        let steps = deploy_step(&world, &caller, "direct").await;
        world.node().gate.submit(&caller, steps).await.unwrap();
        world.settle().await;
    }

    let found = rows(&world, json!({ "outcome": "succeeded" })).await;
    let fields = "requester confirmation standing_yes approved_by";
    assert_eq!(
        Vec::from_iter(found.iter().map(|row| pick(row, fields))),
        [
            json!(["ana", "reply", null, ["ana"]]),
            json!(["ana", "standing", found[0]["id"], ["ana"]]),
            json!(["ana", "click", null, ["ana"]]),
            json!(["ana", "token", null, []]),
        ]
    );
    assert_eq!(found[2]["where"], "console");
    assert_says(found[3]["where"].as_str().unwrap(), &["editor", "(token)"]);
}

#[tokio::test]
async fn a_proposal_is_its_takers_and_a_question_its_askers() {
    let world = TestApp::new().await;
    world.member("ana", Role::Member).await;
    let bob = world.member("bob", Role::Member).await.in_room("C1");
    let ops = name_ops(&world).await;
    let ana = in_console(&world, "ana").await;
    let gate = &world.node().gate;
    let proposal = Proposal {
        org: world.acme.id,
        by: "The routine triage".into(),
        words: Some("The disk is full"),
        steps: deploy_step(&world, &ana, "api").await,
        by_model: false,
        open_to: Who::Role(Role::Member),
        audience: Audience::Room(ops),
        wait: Duration::from_hours(1),
        via: "memory",
        seconders: None,
        tell: None,
    };
    world
        .change(async |tx| Ok(gate.propose(tx, proposal).await.unwrap()))
        .await;
    assert_eq!(rows(&world, json!({})).await[0]["requester"], json!(null));
    world.press(&bob, &world.last(&bob), Verdict::Yes).await;

    let question = ScriptMessage {
        org: &world.acme,
        member: Some(&ana.member),
        room: "ops",
        text: "Promote 812?",
    };
    let asked = gate.ask_room(&question, QuestionTerms::default());
    asked.await.unwrap();
    world.settle().await;
    world.press(&bob, &world.last(&bob), Verdict::Yes).await;

    let found = rows(&world, json!({ "outcome": "succeeded" })).await;
    let fields = "requester where words approved_by";
    assert_eq!(
        Vec::from_iter(found.iter().map(|row| pick(row, fields))),
        [
            json!(["bob", "#ops (memory)", "The disk is full", ["bob"]]),
            json!(["ana", "#ops (script)", "Promote 812?", ["bob"]]),
        ]
    );
    assert_eq!(found[0]["proposed_by"], "The routine triage");
}

#[tokio::test]
async fn a_persons_own_memory_has_a_row_without_its_text() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.say(&ana, "/remember I am away on Tuesdays").await;
    world.say(&ana, "yes").await;
    let found = rows(&world, json!({ "tool": "memoryAdd" })).await;
    assert_eq!(
        pick(&found[0], "requester outcome withheld"),
        json!(["ana", "succeeded", true])
    );
    assert!(!found[0].to_string().contains("Tuesdays"));
}
