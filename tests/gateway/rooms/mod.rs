//! Named rooms, shared rooms, and the rooms of a policy.

mod cli;
mod limits;
mod naming;
mod policies;

use assent::admin::{self, Admin, rooms::RoomChange};
use assent_adapter::{RoomId, Sharing};
use assent_core::tenancy::{
    Role, ToolLimit,
    rooms::{self, NamedRoom},
};
use assent_testkit::world::{Person, assert_says};

use crate::support::TestApp;

/// The admin `ana`, in a group that she has named `ops`.
async fn ana_in_ops(world: &TestApp) -> Person {
    let ana = world.member("ana", Role::Admin).await.in_room("g1");
    assert_says(&world.say(&ana, "!room ops").await, &["now #ops"]);
    ana
}

async fn room(world: &TestApp, name: &str) -> NamedRoom {
    let found = rooms::named(&mut &world.store, world.acme.id, name).await;
    found.unwrap()
}

fn only(tools: &[&str]) -> RoomChange {
    RoomChange {
        tools: Some(ToolLimit::only(tools.iter().copied())),
        ..RoomChange::default()
    }
}

async fn set(world: &TestApp, name: &str, change: RoomChange) {
    let operator = Admin::operator(&world.store, &world.acme);
    let outcome = admin::rooms::set(&operator, &room(world, name).await, change).await;
    outcome.unwrap().into_made().unwrap();
}

/// The platform says, as of the second `at`, whether a group is shared.
async fn mark_shared(world: &TestApp, group: &str, is_shared: bool, at: i64) {
    let host = world.chat.host();
    let sharing = Sharing { is_shared, at };
    host.room_sharing(&RoomId::new(group), sharing)
        .await
        .unwrap();
}
