//! What a platform tells of a chat itself: that it began, or that it has a new id.

use assent_adapter::{Content, RoomId};
use assent_core::tenancy::Role;
use assent_testkit::{
    on_both_databases,
    world::{Person, assert_says},
};

use super::{ana_and_one_answer, file};
use crate::support::TestApp;

#[tokio::test]
async fn someone_who_adds_the_bot_is_greeted_with_the_days_one_hint() {
    let world = TestApp::new().await;
    let bob = Person::stranger("bob");
    assert_says(
        &world.send(world.event(&bob, Content::Added)).await,
        &["connect code"],
    );
    assert_eq!(world.send(world.event(&bob, Content::Added)).await, "");

    let ana = world.member("ana", Role::Member).await;
    assert_says(
        &world.send(world.event(&ana, Content::Added)).await,
        &["Welcome back"],
    );
}

async fn history_and_files_follow_a_group_to_its_new_id(world: TestApp) {
    let ana = ana_and_one_answer(&world).await;
    let question = world.write(&ana.in_room("group"), "remember this", |message| {
        message.mentioned = true;
        message.attachments = vec![file("disk full")];
    });
    world.send(question).await;
    // Telegram tells of the move twice.
    for _ in 0..2 {
        let host = world.chat.host();
        host.room_moved(RoomId::new("group"), RoomId::new("supergroup"))
            .await
            .unwrap();
    }
    let moved = ana.in_room("supergroup");
    world.mention(&moved, "what was it?").await;
    assert_says(
        &world.model.last_heard(),
        &["remember this", "Answered.", "what was it?"],
    );
    assert_says(&world.mention(&moved, "/file").await, &["notes.txt"]);
}
on_both_databases!(TestApp::on => history_and_files_follow_a_group_to_its_new_id);
