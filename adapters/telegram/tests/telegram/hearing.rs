//! What the adapter makes of Telegram's updates.

use assent_adapter::{
    AccountId, Content, Inbound, Message, MessageId, Piece, Quote, RoomId, Text, Verdict,
};
use assent_contract::{Act, Double, message_of};
use assent_testkit::doubles::telegram::{me, other_bot};
use serde_json::{Value, json};

use crate::rig;

/// What the gateway hears of a group message with these fields.
async fn in_group(fields: Value) -> Option<Inbound> {
    let rig = rig("webhook").await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    rig.outcome(&ana, &group, &rig.double.message(&ana, &group, fields))
        .await
        .pop()
}

async fn heard(fields: Value) -> Message {
    message_of(&in_group(fields).await.unwrap()).clone()
}

/// A text with one entity, over `words`.
fn marked(text: &str, kind: &str, words: &str) -> Value {
    let units = |text: &str| text.encode_utf16().count();
    let offset = units(&text[..text.find(words).unwrap()]);
    json!({
        "text": text,
        "entities": [{ "type": kind, "offset": offset, "length": units(words) }],
    })
}

#[tokio::test]
async fn the_bots_name_is_removed_wherever_it_stands() {
    for (text, kind, words, left, mentioned) in [
        (
            "🎉 @Assent_Bot look",
            "mention",
            "@Assent_Bot",
            "🎉 look",
            true,
        ),
        ("@assent_bot, yes", "mention", "@assent_bot", "yes", true),
        ("yes @assent_bot", "mention", "@assent_bot", "yes", true),
        ("@assent_bot", "mention", "@assent_bot", "", true),
        (
            "@assent_bot2 look",
            "mention",
            "@assent_bot2",
            "@assent_bot2 look",
            false,
        ),
        (
            "/post@assent_bot now Hi",
            "bot_command",
            "/post@assent_bot",
            "/post now Hi",
            true,
        ),
        ("/help", "bot_command", "/help", "/help", true),
        ("/roll 2d6", "bot_command", "/roll", "/roll 2d6", false),
    ] {
        let message = heard(marked(text, kind, words)).await;
        assert_eq!(
            (message.text.as_str(), message.mentioned),
            (left, mentioned),
            "{text}"
        );
    }
}

#[tokio::test]
async fn another_bots_command_is_not_ours() {
    assert_eq!(
        in_group(marked("/help@other_bot", "bot_command", "/help@other_bot")).await,
        None
    );
}

#[tokio::test]
async fn an_entity_outside_the_text_is_passed_over() {
    let entities = json!([{ "type": "mention", "offset": 2, "length": u64::MAX }]);
    assert_eq!(
        heard(json!({ "text": "hello", "entities": entities }))
            .await
            .text,
        "hello"
    );
}

#[tokio::test]
async fn a_yes_that_was_not_typed_now_is_secondhand() {
    for fields in [
        json!({
            "text": "yes",
            "forward_origin": { "type": "hidden_user", "date": 1, "sender_user_name": "ana" },
        }),
        json!({ "text": "yes", "via_bot": other_bot() }),
        json!({ "text": "yes", "is_from_offline": true }),
        json!({ "caption": "yes", "voice": { "file_id": "v" } }),
        marked("yes", "blockquote", "yes"),
        marked("yes", "expandable_blockquote", "yes"),
    ] {
        assert!(heard(fields.clone()).await.secondhand, "{fields}");
    }
}

#[tokio::test]
async fn the_caption_of_a_forwarded_file_is_a_quote() {
    let origin = json!({ "type": "hidden_user", "date": 1, "sender_user_name": "ana" });
    let message = heard(
        json!({ "caption": "Post it", "voice": { "file_id": "v" }, "forward_origin": origin }),
    )
    .await;
    assert_eq!((message.text.as_str(), message.attachments.len()), ("", 1));
    assert_eq!(
        message.reply_to,
        Some(Quote {
            text: "Post it".into(),
            ..Quote::default()
        })
    );
}

#[tokio::test]
async fn an_anonymous_admin_is_nobody() {
    let from = json!({ "id": 1_087_968_824, "is_bot": true, "first_name": "Group" });
    let fields =
        json!({ "text": "yes", "from": from, "sender_chat": { "id": -1, "type": "supergroup" } });
    assert_eq!(in_group(fields).await.unwrap().sender, None);
}

#[tokio::test]
async fn notices_and_channel_copies_are_dropped() {
    let copy = json!({
        "text": "news",
        "is_automatic_forward": true,
        "sender_chat": { "id": -1, "type": "channel" },
    });
    for fields in [
        copy,
        json!({ "new_chat_title": "yes" }),
        json!({ "sticker": { "emoji": "👍" } }),
    ] {
        assert_eq!(in_group(fields).await, None);
    }
}

#[tokio::test]
async fn a_sticker_in_a_group_is_chatter() {
    let rig = rig("webhook").await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    rig.deliver(
        &rig.double
            .message(&ana, &group, json!({ "sticker": { "emoji": "👍" } })),
    )
    .await;
    assert_eq!(rig.host.chatter()[0].place, group);
}

#[tokio::test]
async fn a_sticker_in_a_direct_chat_is_reported() {
    let rig = rig("webhook").await;
    let ana = rig.double.person().await;
    rig.deliver(
        &rig.double
            .message(&ana, &ana.direct, json!({ "sticker": { "emoji": "👍" } })),
    )
    .await;
    assert!(matches!(
        rig.host.events()[0].content,
        Content::Unreadable(_)
    ));
}

#[tokio::test]
async fn a_reply_quotes_the_alert_and_is_in_no_topic() {
    let link =
        json!({ "type": "text_link", "offset": 11, "length": 5, "url": "https://example.com/g" });
    let chat = json!({ "id": -1, "type": "supergroup" });
    let alert = json!({
        "message_id": 7,
        "date": 1_700_000_000,
        "chat": chat,
        "from": other_bot(),
        "text": "Disk full: graph",
        "entities": [link],
    });
    let event =
        in_group(json!({ "text": "why?", "message_thread_id": 7, "reply_to_message": alert }))
            .await
            .unwrap();
    assert_eq!(event.place.topic, None);
    let id = Some(MessageId::new(7));
    let author = Some("Monitor".into());
    let quote = Quote {
        id,
        author,
        account: Some(AccountId::new(&other_bot()["id"])),
        sent_at: Some(1_700_000_000),
        ours: false,
        text: "Disk full: graph (https://example.com/g)".into(),
        attachments: Vec::new(),
    };
    assert_eq!(message_of(&event).reply_to, Some(quote));
}

#[tokio::test]
async fn a_quoted_message_of_blocks_is_read_as_lines() {
    let blocks = json!([
        { "type": "heading", "text": ["Disk ", { "type": "bold", "text": "full" }] },
        {
            "type": "table",
            "cells": [[{ "text": "db-1", "align": "left" }, { "text": "99%", "align": "right" }]],
        },
    ]);
    let chat = json!({ "id": -1, "type": "supergroup" });
    let earlier = json!({
        "message_id": 7,
        "chat": chat,
        "from": me(),
        "rich_message": { "blocks": blocks },
    });
    let quote = heard(json!({ "text": "why?", "reply_to_message": earlier }))
        .await
        .reply_to
        .unwrap();
    assert_eq!(
        (quote.text.as_str(), quote.ours),
        ("Disk full\ndb-1 99%", true)
    );
}

#[tokio::test]
async fn a_message_of_blocks_is_its_senders_own_unless_it_quotes() {
    let mention = json!({ "type": "text_mention", "text": "Bot", "user": me() });
    let link = json!({ "type": "url", "text": "this", "url": "https://example.com/a" });
    let own = json!({ "type": "paragraph", "text": [mention, " post ", link] });
    let message = heard(json!({ "rich_message": { "blocks": [own] } })).await;
    assert_eq!(message.text, "post this (https://example.com/a)");
    assert!(message.mentioned && !message.secondhand);

    let quoted =
        json!({ "type": "blockquote", "blocks": [{ "type": "paragraph", "text": "yes" }] });
    let message = heard(json!({ "rich_message": { "blocks": [quoted] } })).await;
    assert!(message.secondhand && !message.mentioned);
}

#[tokio::test]
async fn a_message_in_a_topic_replies_to_nothing() {
    let rig = rig("webhook").await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let topic = rig.double.thread(&group).await.unwrap();
    assert_eq!(
        message_of(&rig.hear(&ana, &topic, Act::Say("ok")).await).reply_to,
        None
    );
}

#[tokio::test]
async fn a_picture_is_taken_at_its_largest() {
    let message = heard(json!({ "photo": [{ "file_id": "small" }, { "file_id": "large" }] })).await;
    assert_eq!(
        message
            .attachments
            .iter()
            .map(|file| &file.handle)
            .collect::<Vec<_>>(),
        ["large"]
    );
}

#[tokio::test]
async fn either_notice_of_a_supergroup_moves_the_room() {
    let rig = rig("webhook").await;
    let ana = rig.double.person().await;
    let old = rig.double.group().await;
    let new = rig.double.group().await;
    let number = |room: &RoomId| room.as_str().parse::<i64>().unwrap();
    rig.deliver(&rig.double.message(
        &ana,
        &old,
        json!({ "migrate_to_chat_id": number(&new.room) }),
    ))
    .await;
    rig.deliver(&rig.double.message(
        &ana,
        &new,
        json!({ "migrate_from_chat_id": number(&old.room) }),
    ))
    .await;
    assert_eq!(rig.host.moves(), vec![(old.room, new.room); 2]);
    assert_eq!(rig.host.events(), []);
}

#[tokio::test]
async fn an_update_that_cannot_be_read_holds_up_no_other() {
    for transport in ["polling", "webhook"] {
        let rig = rig(transport).await;
        let ana = rig.double.person().await;
        let broken = rig
            .double
            .message(&ana, &ana.direct, json!({ "text": ["not", "text"] }));
        assert_eq!(rig.outcome(&ana, &ana.direct, &broken).await, []);
    }
}

#[tokio::test]
async fn a_press_is_answered_even_if_it_means_nothing() {
    let rig = rig("polling").await;
    let ana = rig.acquaintance().await;
    rig.send(
        &ana.direct,
        &Text::Plain("Restart api?".into()),
        Some("k7m2p9"),
    )
    .await
    .unwrap();
    let prompt = rig.double.posts(&ana.direct).remove(0);
    let mut press = rig
        .double
        .event(&ana, &ana.direct, Act::Press(&prompt, Verdict::Yes))
        .unwrap();
    press["callback_query"]["data"] = "something else".into();
    assert_eq!(rig.outcome(&ana, &ana.direct, &press).await, []);
    assert_eq!(
        rig.double.calls("answercallbackquery").await[0]["callback_query_id"],
        press["callback_query"]["id"]
    );
}

#[tokio::test]
async fn albums_forwards_and_long_texts_are_pieces() {
    let album = Piece::Album {
        id: "77".into(),
        index: None,
        total: None,
    };
    for (fields, piece) in [
        (
            json!({ "photo": [{ "file_id": "p" }], "media_group_id": "77" }),
            Some(album),
        ),
        (
            json!({ "text": "hi", "forward_origin": {} }),
            Some(Piece::Forward),
        ),
        (
            json!({ "text": "🎉".repeat(2048) }),
            Some(Piece::Paste { is_full: true }),
        ),
        (
            json!({ "text": "a".repeat(3900) }),
            Some(Piece::Paste { is_full: false }),
        ),
        (json!({ "text": "a".repeat(2000) }), None),
    ] {
        assert_eq!(heard(fields).await.piece, piece);
    }
}

#[tokio::test]
async fn a_reply_carries_the_file_that_it_answers() {
    let earlier = json!({
        "message_id": 7,
        "chat": { "id": -1, "type": "supergroup" },
        "document": { "file_id": "log" },
    });
    let message = heard(json!({ "text": "why?", "reply_to_message": earlier })).await;
    assert_eq!(message.reply_to.unwrap().attachments[0].handle, "log");
}

#[tokio::test]
async fn a_colleague_with_no_handle_is_mentioned_by_name() {
    let mut fields = marked("ask Bob Ito", "text_mention", "Bob Ito");
    fields["entities"][0]["user"] = json!({ "id": 5, "is_bot": false, "first_name": "Bob" });
    assert_eq!(heard(fields).await.text, "ask Bob Ito");
}

#[tokio::test]
async fn an_edit_that_mentions_the_bot_is_marked() {
    let rig = rig("polling").await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let update = rig
        .double
        .event(&ana, &group, Act::Mention("status?"))
        .unwrap();
    let edit = json!({ "update_id": update["update_id"], "edited_message": update["message"] });
    let heard = rig.outcome(&ana, &group, &edit).await;
    let message = message_of(&heard[0]);
    assert_eq!(
        message.id,
        Some(MessageId::new(&update["message"]["message_id"]))
    );
    assert_eq!(message.edit.unwrap().first_sent_at, 1_700_000_000);
}
