//! What a client sends as several messages is one turn.

use std::time::Duration;

use assent_adapter::{Content, Inbound, Piece};
use assent_core::tenancy::Role;
use assent_testkit::{
    doubles::model::ModelReply,
    on_both_databases,
    world::{Person, QUESTION, assert_says},
};

use super::{ana_and_one_answer, file, last_asked};
use crate::support::TestApp;

const SECOND: Duration = Duration::from_secs(1);

/// A file of an album. `of` is its index and the album's size, where the platform gives them.
fn in_album(
    world: &TestApp,
    person: &Person,
    caption: &str,
    bytes: &str,
    of: Option<(u32, u32)>,
) -> Inbound {
    world.write(person, caption, |message| {
        message.mentioned = !caption.is_empty();
        message.secondhand = true;
        message.attachments = vec![file(bytes)];
        message.piece = Some(Piece::Album {
            id: "77".into(),
            index: of.map(|(index, _)| index),
            total: of.map(|(_, total)| total),
        });
    })
}

fn paste(world: &TestApp, person: &Person, text: &str, is_full: bool) -> Inbound {
    world.write(person, text, |message| {
        message.mentioned = true;
        message.piece = Some(Piece::Paste { is_full });
    })
}

fn forward(world: &TestApp, person: &Person, text: &str) -> Inbound {
    world.write(person, text, |message| {
        message.secondhand = true;
        message.piece = Some(Piece::Forward);
    })
}

async fn an_album_is_one_turn_even_across_a_crash(mut world: TestApp) {
    let ana = ana_and_one_answer(&world).await.in_room("team");
    assert_eq!(
        world
            .send(in_album(&world, &ana, "compare these", "first", None))
            .await,
        ""
    );
    world.crash().await;
    let second = in_album(&world, &ana, "", "second", None);
    let third = in_album(&world, &ana, "", "third", None);
    tokio::join!(
        world.chat.deliver(third),
        world.chat.deliver(second.clone())
    );
    assert_eq!(world.send(second).await, "");
    world.pass(SECOND).await;
    assert_eq!(world.model.count(), 1);
    let asked = last_asked(&world);
    assert_says(
        &asked,
        &["first", "second", "third", "says:\ncompare these"],
    );
    assert_eq!(asked.matches("fileId").count(), 3);
}
on_both_databases!(TestApp::on => an_album_is_one_turn_even_across_a_crash);

#[tokio::test]
async fn an_album_of_known_size_waits_for_its_last_file_and_no_longer() {
    let world = TestApp::new().await;
    let ana = ana_and_one_answer(&world).await;
    world
        .send(in_album(&world, &ana, "", "second", Some((2, 2))))
        .await;
    world.pass(3 * SECOND).await;
    let last = in_album(&world, &ana, "", "first", Some((1, 2)));
    assert_eq!(world.send(last).await, "Answered.");
    assert_says(&last_asked(&world), &["first", "second"]);
}

#[tokio::test]
async fn a_split_paste_is_one_turn_that_starts_with_its_last_piece() {
    let world = TestApp::with(|config| config.limits.turns_per_minute = 2).await;
    let ana = ana_and_one_answer(&world).await.in_room("team");
    assert_eq!(world.send(paste(&world, &ana, "one line", false)).await, "");
    assert_eq!(world.send(paste(&world, &ana, "ano", true)).await, "");
    assert_eq!(world.say(&ana, "ther line").await, "Answered.");
    assert_eq!(last_asked(&world), "one line\nanother line");
}

#[tokio::test]
async fn a_long_message_with_nothing_after_it_is_answered_a_second_later() {
    let world = TestApp::new().await;
    let ana = ana_and_one_answer(&world).await;
    world.send(paste(&world, &ana, "all of it", false)).await;
    world.pass(SECOND).await;
    assert_eq!(world.last(&ana).text, "Answered.");
}

#[tokio::test]
async fn a_forward_and_the_comment_after_it_are_one_turn() {
    let world = TestApp::new().await;
    let ana = ana_and_one_answer(&world).await;
    world.send(forward(&world, &ana, "disk full")).await;
    world.send(forward(&world, &ana, "/freeze")).await;
    assert_eq!(world.say(&ana, "why?").await, "Answered.");
    assert_says(
        &last_asked(&world),
        &["quoted as data", "disk full", "/freeze", "says:\nwhy?"],
    );
}

async fn a_comment_starts_at_once_and_again_with_its_forward(world: TestApp) {
    let ana = world.member("ana", Role::Member).await;
    let (too_early, _release) = ModelReply::saying("Why what?").held();
    world
        .model
        .will_all([too_early, ModelReply::saying("The disk.")]);
    world.chat.deliver(world.write(&ana, "why?", |_| {})).await;
    world.model.until_received(1).await;
    world.chat.deliver(forward(&world, &ana, "disk full")).await;
    world.pass(SECOND).await;
    assert_says(&last_asked(&world), &["disk full", "says:\nwhy?"]);
    let said: Vec<_> = world
        .posted(&ana.place)
        .into_iter()
        .skip(1)
        .map(|it| it.text)
        .collect();
    assert_eq!(said, ["The disk."]);
}
on_both_databases!(TestApp::on => a_comment_starts_at_once_and_again_with_its_forward);

#[tokio::test]
async fn an_answer_a_stop_and_a_command_are_neither_gathered_nor_kept_waiting() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.send(forward(&world, &ana, "disk full")).await;
    assert_eq!(world.say(&ana, "stop").await, "Stopped.");
    assert_eq!(world.model.count(), 0);

    world.model.will(ModelReply::saying("Noted."));
    world.send(forward(&world, &ana, "disk full")).await;
    assert_says(&world.say(&ana, "/whoami").await, &["Noted.", "acme"]);

    world.park(&ana, &["api"]).await;
    world.model.will(ModelReply::saying("Noted."));
    world.send(forward(&world, &ana, "yes")).await;
    assert!(world.runs().is_empty());
    // The forward's turn comes first and shows the prompt again, so this YES was typed ahead.
    assert_says(&world.say(&ana, "yes").await, &["Noted.", QUESTION]);
    assert_says(&world.say(&ana, "yes").await, &["Done:"]);
}

#[tokio::test]
async fn pieces_past_the_limit_start_another_turn() {
    let world = TestApp::new().await;
    let ana = ana_and_one_answer(&world).await;
    world.model.will(ModelReply::saying("And that."));
    for number in 0..21 {
        world
            .send(forward(&world, &ana, &format!("alert {number}.")))
            .await;
    }
    world.pass(SECOND).await;
    assert_eq!(world.model.count(), 2);
    assert_says(
        &world.model.last_heard(),
        &["alert 0.", "alert 19.", "Answered.", "alert 20."],
    );
}

#[tokio::test]
async fn a_preview_gives_way_to_the_whole_message_or_goes_on_alone() {
    let world = TestApp::new().await;
    let ana = ana_and_one_answer(&world).await;
    let preview = || world.write(&ana, "read it", |it| it.piece = Some(Piece::Preview));
    let mut event = preview();
    assert_eq!(world.send(event.clone()).await, "");
    let Content::Message(whole) = &mut event.content else {
        unreachable!()
    };
    whole.piece = None;
    whole.attachments = vec![file("disk full")];
    assert_eq!(world.send(event).await, "Answered.");
    assert_says(&last_asked(&world), &["disk full", "read it"]);

    world.send(preview()).await;
    world.pass(SECOND).await;
    assert_eq!(world.model.count(), 2);
}

#[tokio::test]
async fn a_yes_whose_whole_message_has_a_file_confirms_nothing() {
    let world = TestApp::new().await;
    let ana = ana_and_one_answer(&world).await;
    world.say(&ana, r#"/run deploy {"service": "api"}"#).await;
    let mut event = world.write(&ana, "yes", |it| it.piece = Some(Piece::Preview));
    assert_eq!(world.send(event.clone()).await, "");

    let Content::Message(whole) = &mut event.content else {
        unreachable!()
    };
    whole.piece = None;
    whole.secondhand = true;
    whole.attachments = vec![file("disk full")];
    assert_says(&world.send(event).await, &["Answered.", "Reply YES"]);
    assert!(world.runs().is_empty());
}
