//! A room's tools and instructions.

use assent_adapter::{RoomId, Sharing};
use assent_core::{
    delivery::bots,
    tenancy::{Role, shared_rooms::SharingRecorder},
};
use assent_testkit::{on_both_databases, world::assert_says};
use serde_json::{Value, json};

use super::{Client, name_room};
use crate::support::TestApp;

const SET: &str = "PATCH /rooms/%23Ops";

on_both_databases!(TestApp::on => a_room_is_limited_at_once_and_opened_by_two_people);

async fn a_room_is_limited_at_once_and_opened_by_two_people(world: TestApp) {
    let ana = Client::linked(&world, "ana", Role::Admin).await;
    let bob = Client::linked(&world, "bob", Role::Admin).await;
    let max = world.member("max", Role::Member).await.in_room("ops");
    name_room(&world, "ops").await;
    name_room(&world, "vendors").await;
    let bot = bots::all(&mut &world.store).await.unwrap()[0].id;
    let shared = Sharing {
        is_shared: true,
        at: world.store.clock().now().as_second(),
    };
    let recorder = SharingRecorder::new(&world.store, bot);
    let vendors = RoomId::new("vendors");
    recorder.record(&vendors, shared).await.unwrap();
    assert_eq!(ana.listed("/rooms", "shared").await, [false, true]);
    world.require_approvals(2).await;

    let limit = json!({ "tools": ["Status", "later__*"], "instructions": "Be brief.\r\n" });
    let changed = ana.ok(SET, limit).await;
    assert_eq!(changed["tools"], json!(["status", "later__*"]));
    assert_says(changed["warning"].as_str().unwrap(), &["later__*"]);
    let refusal = world.say(&max, "/run deploy service=api").await;
    assert_says(&refusal, &["not among this room's tools"]);
    let near_miss = ana.refused(SET, json!({ "tools": ["deplyo"] })).await;
    assert_says(&near_miss, &["400", "did you mean deploy"]);
    assert_says(
        &ana.refused("DELETE /rooms/ops", Value::Null).await,
        &["403"],
    );

    let opening = ana.send(SET, json!({ "tools": null })).await;
    assert_eq!(ana.get("/rooms/ops").await["tools"], changed["tools"]);
    bob.approve_change(opening).await;
    assert_eq!(
        ana.get("/rooms/ops").await,
        json!({
            "name": "ops",
            "bot": "bot",
            "id": "ops",
            "shared": false,
            "tools": null,
            "instructions": "Be brief.",
        })
    );
    ana.ok("DELETE /rooms/ops", Value::Null).await;
    assert_eq!(ana.listed("/rooms", "name").await, ["vendors"]);
}
