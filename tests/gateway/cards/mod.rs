//! Approving in a room: cards, proposals, a script's questions, and the standing YES.

mod proposals;
mod questions;
mod seconding;
mod standing;

use assent_adapter::{MessageId, Place, Quote, RoomId, TopicId};
use assent_core::{
    delivery::bots,
    tenancy::{Role, rooms, rooms::NamedRoom},
};
use assent_testkit::{doubles::chat::Posted, world::Person};

use crate::support::TestApp;

const NONE: [&str; 0] = [];

/// The member `ana`, the admins `bob` and `cat`, and the member `dan`, each in their direct chat.
async fn team(world: &TestApp) -> [Person; 4] {
    [
        world.member("ana", Role::Member).await,
        world.member("bob", Role::Admin).await,
        world.member("cat", Role::Admin).await,
        world.member("dan", Role::Member).await,
    ]
}

async fn name_room(world: &TestApp, name: &str) -> NamedRoom {
    let bot = bots::all(&mut &world.store).await.unwrap()[0].id;
    let room = RoomId::new(name);
    world
        .change(async |tx| rooms::name(tx, world.acme.id, bot, &room, name).await)
        .await
}

/// The latest message in a room that has, or had, buttons for a request.
fn card_in(world: &TestApp, room: &str) -> Posted {
    let posted = world.posted(&Place::room(room));
    let mut cards = posted.into_iter().filter(|it| it.buttons.is_some());
    cards.next_back().unwrap()
}

async fn reply_to(world: &TestApp, person: &Person, card: &Posted, text: &str) -> String {
    let quote = Quote {
        id: Some(MessageId::new(card.order)),
        ..Quote::default()
    };
    let message = world.write(person, text, |message| message.reply_to = Some(quote));
    world.send(message).await
}

/// The same account, in the thread under a card.
fn under(person: &Person, card: &Posted) -> Person {
    let mut place = card.place.clone();
    place.topic = Some(TopicId::new(card.order));
    Person {
        account: person.account.clone(),
        place,
    }
}
