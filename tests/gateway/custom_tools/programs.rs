//! A program as a tool, through chat.

use assent::{admin, admin::Admin, app};
use assent_commands::{Draft, this_node};
use assent_core::{audit, tenancy::Role};
use assent_gate::ToolSource;
use assent_store::Reader;
use assent_testkit::{
    doubles::model::ModelReply,
    on_both_databases,
    world::{QUESTION, assert_says},
};
use serde_json::json;

use super::{Scripts, add, named};
use crate::support::TestApp;

const SHIP_API: &str = r#"/run ship {"service": "api"}"#;

on_both_databases!(&TestApp::on =>
    a_script_waits_for_a_yes_and_gets_its_values_and_defaults,
    removing_a_tool_ends_the_request_that_waits_on_it,
    a_credential_is_struck_from_results_and_kept_out_of_the_audit_log,
);

async fn a_script_waits_for_a_yes_and_gets_its_values_and_defaults(world: &TestApp) {
    let scripts = Scripts::new();
    let arguments = ["service:api|web", "version=latest", "replicas:int=2"];
    let draft = Draft {
        about: Some("Deploy a service.".into()),
        ..scripts.tool(
            &arguments,
            "./deploy.sh {service} --tag={version} {replicas}",
        )
    };
    add(world, &draft).await;
    let ana = world.member("ana", Role::Member).await;
    let call = json!({ "replicas": 3.0, "service": "web" });
    world.model.will(ModelReply::calling("ship", call));
    let prompt = world.say(&ana, "ship the site").await;
    let lines = "Deploy a service\nservice: web\nversion: latest\nreplicas: 3\n";
    assert_says(&prompt, &[lines, QUESTION]);
    assert_eq!(scripts.read("ran"), "");
    world.model.will(ModelReply::saying("NOTHING"));
    assert_says(&world.say(&ana, "yes").await, &["Done: Deploy a service"]);
    assert_eq!(scripts.read("ran"), "web\n--tag=latest\n3\n");
}

async fn removing_a_tool_ends_the_request_that_waits_on_it(world: &TestApp) {
    let scripts = Scripts::new();
    add(world, &scripts.tool(&["service"], "./deploy.sh {service}")).await;
    let ana = world.member("ana", Role::Member).await;
    let bo = world.member("bo", Role::Member).await;
    world.say(&ana, SHIP_API).await;
    world.park(&bo, &["ship"]).await;

    let removals = app::removals(&world.config, &world.store, &world.node().queue).unwrap();
    let operator = Admin::operator(&world.store, &world.acme);
    let ended = admin::custom_tools::remove(&operator, &removals, "SHIP").await;
    let [ended] = &ended.unwrap()[..] else {
        panic!("only ana's request calls it")
    };
    assert_says(ended, &["of ana: ship (service: api)"]);
    world.settle().await;
    assert_says(&world.last(&ana).text, &["Cancelled:", "ship was removed"]);
    assert!(!world.say(&ana, SHIP_API).await.contains(QUESTION));
}

async fn a_credential_is_struck_from_results_and_kept_out_of_the_audit_log(world: &TestApp) {
    let scripts = Scripts::new();
    scripts.script("tell.sh", r#"echo "$API_KEY $REGION $ASSENT_MEMBER $*""#);
    let draft = Draft {
        is_read_only: true,
        env: vec![named("API_KEY", "hush-hush"), named("REGION", "eu-central")],
        ..scripts.tool(&[], "./tell.sh --token keep-quiet get secret production")
    };
    add(world, &draft).await;
    let ana = world.member("ana", Role::Viewer).await;
    assert_says(
        &world.say(&ana, "/run ship").await,
        &["[secret] eu-central ana --token [secret] get secret production"],
    );
    let entries = audit::latest(&world.store, world.acme.id, 50)
        .await
        .unwrap();
    let added = entries.iter().find(|it| it.event == "tool.added").unwrap();
    let detail = json!(added.detail).to_string();
    assert!(detail.contains("tell.sh") && !detail.contains("hush") && !detail.contains("quiet"));
}

#[tokio::test]
async fn text_cannot_become_an_option_but_a_number_a_choice_and_a_default_can() {
    let world = TestApp::new().await;
    let scripts = Scripts::new();
    let arguments = ["a=", "b=-v", "by:int=0", "mode:-x|-y=-x", "id:/[a-z-]*/=x"];
    add(
        &world,
        &scripts.tool(&arguments, "./deploy.sh {a}{b} {by} {mode} {id}-f"),
    )
    .await;
    let ana = world.member("ana", Role::Member).await;
    for call in [
        json!({ "a": "--all" }),
        json!({ "b": "--all" }),
        json!({ "id": "--all" }),
        json!({ "id": "" }),
    ] {
        let answer = world.say(&ana, &format!("/run ship {call}")).await;
        assert_says(&answer, &["an option"]);
    }
    let nul = world.say(&ana, r#"/run ship {"a": "x\u0000"}"#).await;
    assert_says(&nul, &["NUL"]);
    world
        .say(&ana, r#"/run ship {"by": -3, "mode": "-y"}"#)
        .await;
    assert_says(&world.say(&ana, "yes").await, &["Done:"]);
    assert_eq!(scripts.read("ran"), "-v\n-3\n-y\nx-f\n");
}

#[tokio::test]
async fn a_pattern_must_match_the_whole_value() {
    let world = TestApp::new().await;
    let scripts = Scripts::new();
    add(
        &world,
        &scripts.tool(&[r"tag:/v\d+|main/"], "./deploy.sh {tag}"),
    )
    .await;
    let ana = world.member("ana", Role::Member).await;
    for (tag, fits) in [
        ("v42; x", false),
        ("x main", false),
        ("main\n", false),
        ("v42", true),
    ] {
        let answer = world
            .say(&ana, &format!("/run ship {}", json!({ "tag": tag })))
            .await;
        assert_eq!(answer.contains(QUESTION), fits, "{tag}: {answer}");
    }
}

#[tokio::test]
async fn a_definition_that_changed_after_the_prompt_runs_nothing() {
    let world = TestApp::new().await;
    let scripts = Scripts::new();
    let draft = scripts.tool(&["service"], "./deploy.sh {service}");
    add(&world, &draft).await;
    let ana = world.member("ana", Role::Member).await;
    world.say(&ana, SHIP_API).await;
    add(
        &world,
        &scripts.tool(&["service"], "./deploy.sh --wipe {service}"),
    )
    .await;
    assert_says(&world.say(&ana, "yes").await, &["nothing ran"]);
    assert_eq!(scripts.read("ran"), "");

    add(&world, &draft).await;
    world.say(&ana, SHIP_API).await;
    add(&world, &draft).await;
    assert_says(&world.say(&ana, "yes").await, &["Done:"]);
}

#[tokio::test]
async fn a_node_that_lacks_the_program_or_its_folder_is_named() {
    let world = TestApp::new().await;
    let scripts = Scripts::new();
    add(&world, &scripts.tool(&["service"], "./deploy.sh {service}")).await;
    let ana = world.member("ana", Role::Member).await;
    world.say(&ana, SHIP_API).await;
    std::fs::remove_file(scripts.path().join("deploy.sh")).unwrap();
    let node = this_node();
    assert_says(
        &world.say(&ana, "yes").await,
        &["Failed:", &node, "no program ./deploy.sh"],
    );
    drop(scripts);
    assert_says(&world.say(&ana, SHIP_API).await, &[&node, "no folder"]);
}

#[tokio::test]
async fn a_tool_is_compiled_once_and_a_damaged_one_costs_no_other() {
    let world = TestApp::new().await;
    let scripts = Scripts::new();
    let inventory = app::inventory(&world.config, &world.store, &world.node().queue).unwrap();
    let find = async |name: &str| {
        let tools = inventory.tools(world.acme.id).await.unwrap();
        tools.iter().find(|tool| tool.name() == name).cloned()
    };
    let draft = scripts.tool(&[], "./deploy.sh");
    add(&world, &draft).await;
    let first = find("ship").await.unwrap();
    let other = Draft {
        name: "other".into(),
        ..draft
    };
    add(&world, &other).await;
    let damage = "UPDATE tool_sets SET definitions = secrets WHERE name_key = 'other'";
    world.change(async |tx| tx.sql(damage).run().await).await;
    assert!(find("other").await.is_none());
    assert!(std::sync::Arc::ptr_eq(&first, &find("ship").await.unwrap()));
}

#[tokio::test]
async fn a_credential_beside_a_placeholder_is_struck_too() {
    let world = TestApp::new().await;
    let scripts = Scripts::new();
    scripts.script("tell.sh", r#"echo "$DB ${COOKIE#*=} $1""#);
    let draft = Draft {
        is_read_only: true,
        env: vec![
            named("DB", "postgres://app:hush-one@db/{db}"),
            named("COOKIE", "session=hush-two; db={db}"),
        ],
        ..scripts.tool(&["db=orders"], "./tell.sh https://ci/{db}?token=hush-three")
    };
    add(&world, &draft).await;
    let ana = world.member("ana", Role::Viewer).await;
    let printed = "app:[secret]@db/orders [secret]; db=orders https://ci/orders?token=[secret]";
    assert_says(&world.say(&ana, "/run ship").await, &[printed]);
}
