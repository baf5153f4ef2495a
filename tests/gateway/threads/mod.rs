//! A thread that a team shares: its history, whose rights a turn has, what is quoted, and manners.

mod manners;
mod property;
mod quoting;
mod rights;
mod sharing;

use assent_adapter::{Place, RoomId, TopicId};
use assent_core::{
    delivery::bots,
    tenancy::{Role, rooms},
};
use assent_gate::policy::{Rule, Who};
use assent_testkit::{doubles::model::ModelReply, world::Person};
use serde_json::json;

use crate::support::TestApp;

const ROOM: &str = "team";
const ROOT: &str = "alert";

/// The same account, in the thread under the room's alert.
fn in_thread(person: &Person) -> Person {
    Person {
        account: person.account.clone(),
        place: Place {
            room: RoomId::new(ROOM),
            topic: Some(TopicId::new(ROOT)),
        },
    }
}

/// The admin `ana` and the member `bob`, in that thread.
async fn ana_and_bob(world: &TestApp) -> [Person; 2] {
    [
        in_thread(&world.member("ana", Role::Admin).await),
        in_thread(&world.member("bob", Role::Member).await),
    ]
}

/// Names the room, and lets only admins call the tool there.
async fn keep_for_admins(world: &TestApp, tool: &str, condition: Option<&str>) {
    let room = world
        .change(async |tx| {
            let bot = bots::named(tx, "bot").await?.id;
            rooms::name(tx, world.acme.id, bot, &RoomId::new(ROOM), "ops").await
        })
        .await;
    let rule = Rule {
        callers: Who::Role(Role::Admin),
        rooms: Some(vec![room.id]),
        ..Rule::default()
    };
    world.set_policy(tool, condition, rule).await;
}

/// Has the model read a service's status for this person, and say what it found.
async fn look_up(world: &TestApp, person: &Person, service: &str, found: &str) {
    found.clone_into(&mut world.infra.state().status);
    world.model.will_all([
        ModelReply::calling("status", json!({ "service": service })),
        ModelReply::saying(&format!("It says {found}.")),
    ]);
    let answer = world.mention(person, &format!("how is {service}?")).await;
    assert_eq!(answer, format!("It says {found}."));
}

/// All that the model is given when this person speaks next.
async fn given_to(world: &TestApp, person: &Person) -> String {
    world.model.will(ModelReply::saying("Here you are."));
    world.mention(person, "what do we know?").await;
    world.model.last_heard()
}
