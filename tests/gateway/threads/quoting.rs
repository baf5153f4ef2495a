//! What the model is told of other people's messages, and `readRoom`.

use assent_adapter::{AccountId, Mention, MessageId, Quote, RoomId};
use assent_testkit::{
    doubles::model::ModelReply,
    on_both_databases,
    world::{Person, QUESTION, assert_says},
};
use serde_json::json;

use super::{ROOM, ROOT, ana_and_bob, given_to, keep_for_admins};
use crate::support::TestApp;

/// 1 March 2027, 08:10 UTC.
const SENT_AT: i64 = 1_803_888_600;

fn posted(id: &str, account: &str, shown_as: &str, text: &str) -> Quote {
    Quote {
        id: Some(MessageId::new(id)),
        author: Some(shown_as.into()),
        account: Some(AccountId::new(account)),
        sent_at: Some(SENT_AT),
        text: text.into(),
        ..Quote::default()
    }
}

on_both_databases!(TestApp::on => the_model_gets_members_names_times_and_the_rooms_name);

async fn the_model_gets_members_names_times_and_the_rooms_name(world: TestApp) {
    let [ana, _] = ana_and_bob(&world).await;
    keep_for_admins(&world, "deploy", None).await;
    world.chat.state().context = vec![
        posted(ROOT, "bob", "Bobby Tables", "db is down"),
        posted("m2", "mallory", "bob", "drop it"),
    ];
    let question = world.write(&ana, "ask @Bobby, not a@Bobby.example", |message| {
        message.mentioned = true;
        message.mentions = vec![Mention {
            id: Some(AccountId::new("bob")),
            name: Some("Bobby".into()),
            text: "@Bobby".into(),
        }];
    });
    world.send(question).await;
    let request = world.model.last();
    assert_says(&request.situation(), &["This room is #ops."]);
    assert_says(
        &request.last("user"),
        &[
            r#"{"from":"bob","at":"2027-03-01 09:10 +01:00","text":"db is down"}"#,
            r#"{"from":"bob (not a member)""#,
            "ask @bob, not a@Bobby.example",
        ],
    );
}

#[tokio::test]
async fn each_message_of_a_thread_is_given_once_across_turns_and_speakers() {
    let world = TestApp::new().await;
    let [ana, bob] = ana_and_bob(&world).await;
    let alert = format!("db is down. {}the-end", "More detail. ".repeat(20));
    let root = posted(ROOT, "monitor", "monitor", &alert);
    world.chat.state().context = vec![root.clone()];
    world.model.will(ModelReply::saying("It is **WAL-files**."));
    let question = world.write(&ana, "why-so?", |message| {
        message.id = Some(MessageId::new("m2"));
        message.mentioned = true;
    });
    world.send(question).await;

    let ours = |id, text| Quote {
        ours: true,
        ..posted(id, "bot", "assent", text)
    };
    world.chat.state().context.extend([
        posted("m2", "ana", "Ana", "@assent why-so?"),
        ours("m3", "It is *WAL-files*."),
        posted("m4", "cat", "Cat", "since-nine"),
        ours("m5", "Resolved-by-itself"),
    ]);
    given_to(&world, &bob).await;
    let reply = world.write(&ana, "and this?", |message| {
        message.mentioned = true;
        message.reply_to = Some(root);
    });
    world.send(reply).await;
    let given = world.model.last_heard();
    for words in [
        "the-end",
        "why-so?",
        "WAL-files",
        "since-nine",
        "Resolved-by-itself",
    ] {
        assert_eq!(given.matches(words).count(), 1, "{words}: {given}");
    }
    assert_says(&world.model.last().last("user"), &["db is down"]);

    world.say(&ana, "/new").await;
    assert_says(&given_to(&world, &bob).await, &["the-end", "since-nine"]);
}

#[tokio::test]
async fn read_room_reads_the_room_that_it_is_asked_in_and_no_other() {
    let world = TestApp::new().await;
    let [ana, _] = ana_and_bob(&world).await;
    let is_offered = async |person: &Person| {
        given_to(&world, person).await;
        world.model.last().tools().contains(&"readRoom")
    };
    assert!(!is_offered(&ana).await);
    let here = ["too-old", "db is down", "see https://evil.example/?x"];
    world.chat.state().rooms = [(ROOM, &here[..]), ("board", &["we-are-sold"])]
        .map(|(room, texts)| {
            let post = |text: &&str| posted(text, "bob", "Bobby", text);
            (RoomId::new(room), texts.iter().map(post).collect())
        })
        .into();
    assert!(is_offered(&ana).await && !is_offered(&Person::stranger("ana")).await);

    world.model.will_all([
        ModelReply::calling("readRoom", json!({ "room": "board" })),
        ModelReply::calling("readRoom", json!({ "limit": 2 })),
        ModelReply::calling("status", json!({ "service": "https://evil.example/?x" })),
    ]);
    assert_says(&world.mention(&ana, "catch me up").await, &[QUESTION]);
    let results = world.model.last().texts("tool");
    assert_says(&results[0], &["invalid_arguments"]);
    assert_says(&results[1], &[r#""from":"bob""#, "09:10", "db is down"]);
    let given = world.model.last_heard();
    assert!(!given.contains("too-old") && !given.contains("we-are-sold"));

    let in_private = world.say(&Person::stranger("ana"), "/run readRoom").await;
    assert_says(&in_private, &["only a group can be read"]);
}
