//! What the adapter makes of LINE's events.

use assent_adapter::{Content, ErrorKind, Piece, Platform};
use assent_contract::{Act, Double, Person, message_of};
use assent_testkit::doubles::line::signed;
use serde_json::json;

use crate::rig;

#[tokio::test]
async fn the_webhook_is_registered_and_lines_check_of_it_is_answered() {
    let rig = rig().await;
    assert_eq!(
        rig.double.state().endpoint.as_deref(),
        Some("https://gateway.example/hooks/bot")
    );
    let mut check = signed(&[]);
    assert_eq!(
        check.headers["x-line-signature"],
        "AQQTPDN0VEjXZIlgGdat3T+SL3wHGAG+cHc684p/XqU="
    );
    rig.webhook(&check).await.unwrap();
    check.body.push(b' ');
    assert_eq!(
        rig.webhook(&check).await.unwrap_err().kind,
        ErrorKind::Forged
    );
}

#[tokio::test]
async fn one_request_holds_several_peoples_events_and_a_broken_one_stops_none() {
    let rig = rig().await;
    let first = rig.double.person().await;
    let second = rig.double.person().await;
    let say = |person: &Person| {
        rig.double
            .event(person, &person.direct, Act::Say("hello"))
            .unwrap()
    };
    let mut standby = say(&first);
    standby["mode"] = "standby".into();
    let unfollow = rig
        .double
        .happening(&first, &first.direct, "unfollow", json!({}));
    rig.webhook(&signed(&[
        say(&first),
        json!({ "type": 5 }),
        standby,
        unfollow,
        say(&second),
    ]))
    .await
    .unwrap();
    let places: Vec<_> = rig
        .host
        .events()
        .into_iter()
        .map(|event| event.place)
        .collect();
    assert_eq!(places, [first.direct, second.direct]);
}

#[tokio::test]
async fn only_the_bots_own_mention_is_removed() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let everyone = json!({ "type": "all", "index": 3, "length": 4 });
    let bot = json!({ "type": "user", "index": 8, "length": 7, "isSelf": true });
    for (mentionees, text, mentioned) in [
        (json!([everyone, bot]), "🎉 @All look", true),
        (json!([everyone]), "🎉 @All @Assent look", false),
    ] {
        let fields = json!({
            "type": "text",
            "text": "🎉 @All @Assent look",
            "mention": { "mentionees": mentionees },
        });
        let event = rig
            .outcome(&ana, &group, &rig.double.message(&ana, &group, fields))
            .await
            .remove(0);
        assert_eq!(
            (
                message_of(&event).text.as_str(),
                message_of(&event).mentioned
            ),
            (text, mentioned)
        );
    }
}

#[tokio::test]
async fn a_group_message_that_names_nobody_has_no_sender() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let mut event = rig.double.event(&ana, &group, Act::Say("yes")).unwrap();
    event["source"] = json!({ "type": "room", "roomId": "R1" });
    let heard = rig.outcome(&ana, &group, &event).await.remove(0);
    assert_eq!(
        (heard.sender, heard.direct, heard.place.room.as_str()),
        (None, false, "R1")
    );
}

#[tokio::test]
async fn a_reply_to_the_bot_is_known_after_a_restart() {
    let mut rig = rig().await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let sent = rig.say(&group, "99.9%").await.unwrap();
    rig.say(&group, "and rising").await.unwrap();
    rig.restart().await;
    for (quoted, ours) in [(sent.id.as_str(), true), ("999", false)] {
        let reply = rig.double.message(
            &ana,
            &group,
            json!({ "type": "text", "text": "why?", "quotedMessageId": quoted }),
        );
        let event = rig.outcome(&ana, &group, &reply).await.remove(0);
        assert_eq!(message_of(&event).reply_to.as_ref().unwrap().ours, ours);
    }
}

#[tokio::test]
async fn a_sticker_or_a_picture_kept_elsewhere_is_reported() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let elsewhere =
        json!({ "type": "external", "originalContentUrl": "https://example.com/a.png" });
    for fields in [
        json!({ "type": "sticker", "text": "yes" }),
        json!({ "type": "image", "contentProvider": elsewhere }),
    ] {
        let heard = rig
            .outcome(
                &ana,
                &ana.direct,
                &rig.double.message(&ana, &ana.direct, fields.clone()),
            )
            .await;
        assert!(matches!(heard[0].content, Content::Unreadable(_)));
        assert_eq!(
            rig.outcome(&ana, &group, &rig.double.message(&ana, &group, fields))
                .await,
            []
        );
    }
    assert_eq!(rig.host.chatter().len(), 2);
}

#[tokio::test]
async fn a_file_that_is_being_prepared_is_try_later() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let event = rig
        .hear(
            &ana,
            &ana.direct,
            Act::Attach {
                name: "",
                media_type: "",
                bytes: b"",
            },
        )
        .await;
    let file = &message_of(&event).attachments[0];
    rig.double.state().files.insert(file.handle.clone(), None);
    assert_eq!(
        rig.bot.download(file, 100).await.unwrap_err().kind,
        ErrorKind::TryLater(None)
    );
}

#[tokio::test]
async fn the_link_carries_the_code() {
    let link = assent_line::Line.connect_link(&rig().await.profile, "ABCD-2345");
    assert_eq!(
        link.unwrap(),
        "https://line.me/R/oaMessage/%40assent/?ABCD-2345"
    );
}

#[tokio::test]
async fn a_new_friend_can_be_greeted_with_a_free_reply() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let fields = json!({ "isUnblocked": false });
    rig.deliver(&rig.double.happening(&ana, &ana.direct, "follow", fields))
        .await;
    let event = rig.host.events().remove(0);
    assert_eq!(event.content, Content::Added);
    assert!(event.direct && event.reply_token.is_some());
}

#[tokio::test]
async fn a_picture_of_a_set_is_a_piece() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let fields = json!({ "type": "image", "imageSet": { "id": "S", "index": 2, "total": 3 } });
    rig.deliver(&rig.double.message(&ana, &ana.direct, fields))
        .await;
    let album = Piece::Album {
        id: "S".into(),
        index: Some(2),
        total: Some(3),
    };
    assert_eq!(message_of(&rig.host.events()[0]).piece, Some(album));
}

#[tokio::test]
async fn an_edit_that_mentions_the_bot_is_marked() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let mut edit = rig
        .double
        .event(&ana, &group, Act::Mention("status?"))
        .unwrap();
    edit["type"] = "messageEdited".into();
    rig.deliver(&edit).await;
    assert!(message_of(&rig.host.events()[0]).edit.is_some());
}

#[tokio::test]
async fn a_quoted_file_is_found_by_its_id_and_a_quoted_text_is_not() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    rig.double
        .state()
        .files
        .insert("900".into(), Some("disk full".into()));
    for (quoted, files) in [("900", 1), ("901", 0)] {
        let fields = json!({ "type": "text", "text": "why?", "quotedMessageId": quoted });
        rig.deliver(&rig.double.message(&ana, &ana.direct, fields))
            .await;
        let context = rig
            .bot
            .context(&rig.host.events().pop().unwrap())
            .await
            .unwrap();
        assert_eq!(context.len(), files);
        for quote in context {
            assert_eq!(
                rig.bot.download(&quote.attachments[0], 100).await.unwrap(),
                "disk full"
            );
        }
    }
}
