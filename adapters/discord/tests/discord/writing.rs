//! Discord's own ways of writing mentions, emoji, links, forwards and edits.

use assent_adapter::Piece;
use assent_contract::{Act, Double, message_of};
use assent_testkit::doubles::discord::api::ME;
use serde_json::json;

use crate::rig;

#[tokio::test]
async fn text_is_read_as_it_is_drawn() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let bob = json!({ "id": "55", "username": "bob55", "global_name": "Bob\n[Ito]" });
    let content = "<@!55> <a:party:12> <https://example.com/a> </help:34> if a<b: 5> <@56>";
    let fields = json!({ "content": content, "mentions": [bob] });
    let event = rig.double.message(&ana, &ana.direct, fields);
    let heard = rig.outcome(&ana, &ana.direct, &event).await;
    assert_eq!(
        message_of(&heard[0]).text,
        "@BobIto :party: https://example.com/a /help if a<b: 5> <@56>"
    );
}

#[tokio::test]
async fn a_forward_is_handed_over_again_when_its_comment_mentions_the_bot() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let bob = rig.double.person().await;
    let group = rig.double.group().await;
    let fields = json!({ "message_snapshots": [{ "message": { "content": "disk full" } }] });
    rig.deliver(&rig.double.message(&ana, &group, fields)).await;
    for (person, words) in [(&bob, "hello"), (&ana, "why?")] {
        rig.deliver(
            &rig.double
                .event(person, &group, Act::Mention(words))
                .unwrap(),
        )
        .await;
    }
    rig.host
        .heard(|event| message_of(event).text == "why?")
        .await;
    let events = rig.host.events();
    let heard: Vec<_> = events
        .iter()
        .map(message_of)
        .map(|it| (it.piece == Some(Piece::Forward), it.mentioned))
        .collect();
    assert_eq!(
        heard,
        [(true, false), (false, true), (true, true), (false, true)]
    );
    assert_eq!(events[0].id, events[2].id);
}

#[tokio::test]
async fn only_an_edit_by_its_author_that_mentions_the_bot_is_heard() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let fields = json!({ "content": format!("<@{ME}> status?") });
    let (_, mut changed) = rig.double.message(&ana, &group, fields);
    assert_eq!(
        rig.outcome(&ana, &group, &("MESSAGE_UPDATE", changed.clone()))
            .await,
        []
    );

    changed["edited_timestamp"] = "2026-01-05T09:00:00Z".into();
    let heard = rig
        .outcome(&ana, &group, &("MESSAGE_UPDATE", changed.clone()))
        .await;
    assert_eq!(changed["id"], heard[0].id.as_str());
    let message = message_of(&heard[0]);
    assert!(message.edit.is_some() && !message.secondhand);
}

#[tokio::test]
async fn a_reply_carries_the_file_that_it_answers() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let log = Act::Attach {
        name: "crash.log",
        media_type: "text/plain",
        bytes: b"disk full",
    };
    let (_, earlier) = rig.double.event(&ana, &ana.direct, log).unwrap();
    let fields = json!({ "type": 19, "content": "why?", "referenced_message": earlier });
    let event = rig.double.message(&ana, &ana.direct, fields);
    let heard = rig.outcome(&ana, &ana.direct, &event).await;
    let file = &message_of(&heard[0]).reply_to.as_ref().unwrap().attachments[0];
    assert_eq!(rig.bot.download(file, 100).await.unwrap(), "disk full");
}
