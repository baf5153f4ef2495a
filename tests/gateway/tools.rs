//! The one list of tools, as the agent and the manual show it.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use assent::app;
use assent_core::tenancy::Role;
use assent_gate::Tool;
use assent_testkit::doubles::model::ModelReply;
use serde_json::json;

use crate::support::TestApp;

const TABLE_HEAD: &str = "| Tool | Owner | Kind | What it does |\n|---|---|---|---|\n";

fn built_in(world: &TestApp) -> Vec<Arc<Tool>> {
    app::inventory(&world.config, &world.store, &world.node().queue)
        .unwrap()
        .built_in()
        .to_vec()
}

/// The tools that the model was last offered.
fn offered(world: &TestApp) -> Vec<String> {
    let request = world.model.requests().pop().unwrap();
    request["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["function"]["name"].as_str().unwrap().into())
        .collect()
}

#[tokio::test]
async fn the_owners_partition_the_inventory() {
    let world = TestApp::with(|config| config.agent.supervisor = true).await;
    let ana = world.member("ana", Role::Admin).await;
    world.set_up_every_pack(&ana).await;
    // Some tools are offered only in a room that can be read, or once something is remembered.
    let ana = ana.in_room("team");
    world.chat.state().rooms = [(ana.place.room.clone(), Vec::new())].into();
    world.confirm(&ana, "/remember We deploy on Tuesdays").await;
    world.mention(&ana, "hello").await;
    let is_specialist =
        |name: &String| ["content", "media", "analytics", "ops"].contains(&name.as_str());
    let (specialists, mut owned): (Vec<_>, Vec<_>) =
        offered(&world).into_iter().partition(is_specialist);
    assert_eq!(owned, ["integrationList"]);
    for specialist in specialists {
        world.model.will(ModelReply::calling(
            &specialist,
            json!({ "task": "say hello" }),
        ));
        world.mention(&ana, "hello").await;
        let mut own = offered(&world);
        assert_eq!(own.pop().unwrap(), "supervisor");
        owned.extend(own);
        world
            .model
            .will(ModelReply::calling("supervisor", json!({})));
        world.mention(&ana, "hello").await;
    }
    owned.sort();

    let mut all: BTreeSet<_> = built_in(&world)
        .iter()
        .map(|tool| tool.name().to_owned())
        .collect();
    all.extend(
        world
            .infra
            .tools()
            .iter()
            .map(|tool| tool.name().to_owned()),
    );
    assert_eq!(owned, Vec::from_iter(all));
    let is_reserved =
        |name: &String| ["searchTools", "readMore"].contains(&name.as_str()) || name.contains("__");
    assert!(
        !owned.iter().any(is_reserved),
        "one would be taken for the agent's own tool, or for a server's"
    );
}

#[tokio::test]
async fn the_manual_lists_every_built_in_tool() {
    let rows = built_in(&TestApp::new().await).into_iter().map(|tool| {
        let spec = &tool.spec;
        let kind = if tool.is_write() { "write" } else { "read" };
        let about = spec.description.replace('\n', " ").replace('|', "\\|");
        format!("| `{}` | {} | {kind} | {about} |\n", spec.name, spec.owner)
    });
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/tools.md");
    let manual = std::fs::read_to_string(&path)
        .unwrap()
        .replace("\r\n", "\n");
    let current = format!(
        "{}{TABLE_HEAD}{}",
        manual.split_once(TABLE_HEAD).unwrap().0,
        rows.collect::<String>()
    );
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, current).unwrap();
    }
    let mend = "UPDATE_DOCS=1 cargo test --workspace --test gateway the_manual";
    assert!(
        manual == current,
        "docs/tools.md is out of date; run `{mend}`"
    );
}
