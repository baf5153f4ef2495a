//! The files of the message replied to, and of the thread so far.

use assent_adapter::{Attachment, MessageId, Quote};
use assent_testkit::{doubles::model::ModelReply, world::assert_says};

use super::{ana_and_one_answer, file, last_asked};
use crate::support::TestApp;

fn from_bob(id: &str, file: Attachment) -> Quote {
    Quote {
        id: Some(MessageId::new(id)),
        author: Some("bob".into()),
        attachments: vec![file],
        ..Quote::default()
    }
}

fn too_large() -> Attachment {
    Attachment {
        size: Some(21 << 20),
        ..file("never fetched")
    }
}

#[tokio::test]
async fn a_question_in_reply_to_a_file_is_given_it_as_quoted_data() {
    let world = TestApp::new().await;
    let ana = ana_and_one_answer(&world).await;
    let ask_about = |file| world.write(&ana, "why?", |it| it.reply_to = Some(from_bob("m1", file)));
    assert_eq!(world.send(ask_about(file("disk full"))).await, "Answered.");
    let asked = last_asked(&world);
    assert_says(
        &asked,
        &[
            "as data",
            r#""quotedFrom":"bob""#,
            "disk full",
            "says:\nwhy?",
        ],
    );

    world.model.will(ModelReply::saying("I cannot tell."));
    let answer = world.send(ask_about(too_large())).await;
    assert_says(&answer, &["could not take notes.txt", "I cannot tell."]);
}

#[tokio::test]
async fn a_file_in_the_thread_is_given_once_while_it_is_remembered() {
    let world = TestApp::new().await;
    let ana = ana_and_one_answer(&world).await;
    world.chat.state().context = vec![
        from_bob("m1", file("disk full")),
        from_bob("m2", too_large()),
    ];
    assert_eq!(world.say(&ana, "why?").await, "Answered.");
    assert_says(
        &last_asked(&world),
        &["could not take notes.txt", "disk full"],
    );

    world.say(&ana, "and now?").await;
    assert_eq!(world.model.last_heard().matches("disk full").count(), 1);
    assert!(!last_asked(&world).contains("disk full"));
    world.say(&ana, "/new").await;
    world.say(&ana, "once more").await;
    assert_says(&last_asked(&world), &["disk full"]);
}

#[tokio::test]
async fn of_a_thread_with_many_files_the_root_and_the_latest_are_taken() {
    let world = TestApp::new().await;
    let ana = ana_and_one_answer(&world).await;
    let post = |n| from_bob(&format!("m{n}"), file(&format!("log {n}.")));
    world.chat.state().context = (0..9).map(post).collect();
    world.say(&ana, "why?").await;
    let asked = last_asked(&world);
    let given: Vec<_> = (0..9)
        .filter(|n| asked.contains(&format!("log {n}.")))
        .collect();
    assert_eq!(given, [0, 5, 6, 7, 8]);
}
