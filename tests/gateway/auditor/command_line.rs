//! `assent audit export`: the real program, on a running node's data.

use std::{collections::HashMap, process::Output};

use assent_core::tenancy::Role;
use assent_testkit::{doubles::model::ModelReply, world::assert_says};
use serde_json::Value;

use super::deploy_command;
use crate::support::{TestApp, cli};

const FORMULA: &str = "=HYPERLINK(\"http://example.invalid\", \"a, b\")\nand a second line";

async fn run(world: &TestApp, flags: &str) -> Output {
    let folder = &world.config.data_dir;
    let mut command = cli::assent(folder, &format!("audit export {flags}"));
    command.env("ASSENT_DATA_DIR", folder);
    command.output().await.unwrap()
}

async fn export(world: &TestApp, flags: &str) -> String {
    let output = run(world, flags).await;
    assert!(output.status.success(), "{flags}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Ana asks in the words of a formula for a plan, and Bob for one deploy.
async fn with_two_actions() -> TestApp {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let bob = world.member("bob", Role::Member).await;
    world.model.will(ModelReply::deploying(&["api", "web"]));
    world.say(&ana, FORMULA).await;
    world.say(&ana, "yes 2").await;
    world.say(&bob, &deploy_command("db")).await;
    world
}

#[tokio::test]
async fn each_format_has_one_row_for_each_action() {
    let world = with_two_actions().await;
    let lines = export(&world, "--actions").await;
    let lines = lines.lines().map(|it| serde_json::from_str(it).unwrap());
    let lines: Vec<Value> = lines.collect();
    assert_eq!(lines.len(), 2);
    assert_eq!(lines[0]["words"], FORMULA);
    for flags in ["--actions --json", "--actions --format JSON"] {
        let array: Vec<Value> = serde_json::from_str(&export(&world, flags).await).unwrap();
        assert_eq!(array, lines, "{flags}");
    }
    let none = export(&world, "--actions --json --until 2027-02-28").await;
    assert_eq!(none, "[\n]\n");

    let text = export(&world, "--actions --format csv --member ANA").await;
    let table = csv::Reader::from_reader(text.as_bytes()).into_deserialize();
    let table: Vec<HashMap<String, String>> = table.map(Result::unwrap).collect();
    let [row] = &table[..] else { panic!("{text}") };
    assert_eq!(row["words"], format!("'{FORMULA}"));
    assert_eq!(row["tool"], "deploy, deploy");
    assert_eq!(row["arguments"], r#"[{"service":"api"},{"service":"web"}]"#);
    assert_eq!(row["details"], "Step 1 left_out\nStep 2 succeeded");
}

#[tokio::test]
async fn entries_take_the_filters_too_and_a_filter_that_cannot_be_meant_is_refused() {
    let world = with_two_actions().await;
    let bobs = export(&world, "--member Bob --kind action --since 2027-03-01").await;
    assert_eq!(bobs.lines().count(), 1);
    assert_says(&bobs, &["action.parked", "member:bob"]);
    for (flags, cause) in [
        ("--actions --member anna", "nobody named anna"),
        ("--actions --since 3/4/2027", "which is the month"),
        ("--actions --outcome fine", "succeeded, failed"),
        ("--tool deploy", "--actions"),
    ] {
        let output = run(&world, flags).await;
        assert!(!output.status.success() && output.stdout.is_empty());
        assert_says(&String::from_utf8_lossy(&output.stderr), &[cause]);
    }
}
