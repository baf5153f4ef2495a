//! The bot in encrypted rooms.

use assent_adapter::{Content, ErrorKind, File, Text};
use assent_contract::{Double, message_of};
use matrix_sdk::media::{MediaFormat, MediaRequestParameters};
use serde_json::json;

use crate::{
    account::{Account, edit, reaction, text},
    client::{Chat, client},
    synapse::{Synapse, all_heard, says},
};

#[tokio::test]
#[ignore = "needs Synapse"]
async fn a_conversation_is_encrypted_both_ways() {
    let rig = Synapse::rig().await;
    let ana = Chat::start(&rig.double).await;
    let asked = ana.say("restart api").await;
    let event = rig.host.heard(says("restart api")).await;
    assert!(event.direct && !message_of(&event).secondhand);

    let prompt = rig
        .send(
            &ana.place,
            &Text::Markdown("Restart **api**?".into()),
            Some("k7m2p9"),
        )
        .await
        .unwrap()
        .id;
    assert_eq!(
        ana.read(prompt.as_str()).await["formatted_body"],
        "Restart <strong>api</strong>?"
    );
    ana.send(edit(asked.as_str(), "YES")).await;
    ana.account
        .send(&ana.place, "m.reaction", &reaction(prompt.as_str(), "✅"))
        .await;
    let pressed = rig
        .host
        .heard(|event| matches!(event.content, Content::Press(_)))
        .await;
    assert!(matches!(
        pressed.content,
        Content::Press(press) if press.action.as_deref() == Some("k7m2p9")
    ));
    assert_eq!(all_heard(&rig).len(), 2, "the edit was heard");
    assert!(
        !json!(ana.account.events(&ana.place).await)
            .to_string()
            .contains("estart")
    );
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn the_longest_part_fits_an_encrypted_edit() {
    let rig = Synapse::rig().await;
    let ana = Chat::start(&rig.double).await;
    ana.say("hello").await;
    rig.host.heard(says("hello")).await;
    let sent = rig.say(&ana.place, "thinking").await.unwrap();
    let part = rig
        .bot
        .render(&Text::Markdown("**\"é\"** <x> ".repeat(5000)))
        .remove(0);
    rig.bot.edit(&ana.place, &sent.id, &part).await.unwrap();
    assert_eq!(ana.read_last().await["m.new_content"]["body"], part.plain);
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn a_yes_in_plain_text_or_in_anothers_ciphertext_never_approves() {
    let rig = Synapse::rig().await;
    let guest = Account::register("guest").await;
    let ana = Chat::start(&rig.double).await;
    let sealed = ana.say("confirm").await;
    assert!(!message_of(&rig.host.heard(says("confirm")).await).secondhand);

    ana.account.say(&ana.place, "YES").await;
    assert!(message_of(&rig.host.heard(says("YES")).await).secondhand);

    ana.account.invite(&ana.place, &guest).await;
    guest.join(&ana.place).await;
    let copy = guest
        .get(&format!("rooms/{}/event/{sealed}", ana.place.room))
        .await;
    let copy = guest
        .send(&ana.place, "m.room.encrypted", &copy["content"])
        .await;
    assert!(message_of(&rig.host.heard(|event| event.id.as_str() == copy).await).secondhand);
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn a_late_key_is_waited_for_across_a_restart_and_holds_up_nobody_else() {
    let mut rig = Synapse::rig().await;
    let ana = Chat::start(&rig.double).await;
    let other = rig.double.person().await;
    rig.double.relay.hold_keys();
    ana.say("first").await;
    ana.account.say(&ana.place, "second").await;
    rig.double
        .account(&other)
        .say(&other.direct, "elsewhere")
        .await;
    rig.host.heard(says("elsewhere")).await;

    rig.restart().await;
    rig.double.relay.release_keys().await;
    rig.host.heard(says("second")).await;
    assert_eq!(all_heard(&rig), ["elsewhere", "first", "second"]);
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn a_message_whose_key_never_comes_is_reported_and_an_edit_is_not() {
    let rig = Synapse::rig().await;
    let ana = Chat::start(&rig.double).await;
    rig.double.relay.hold_keys();
    let lost = ana.say("restart api").await;
    ana.send(edit(lost.as_str(), "restart web")).await;
    ana.account.say(&ana.place, "hello?").await;
    rig.host.heard(says("hello?")).await;
    let [report, _] = &rig.host.events()[..] else {
        panic!("{:?}", rig.host.events())
    };
    assert!(matches!(&report.content, Content::Unreadable(why) if why.contains("send it again")));
    assert_eq!(
        (report.id.as_str(), &report.place, report.direct),
        (lost.as_str(), &ana.place, true)
    );
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn files_are_encrypted_both_ways() {
    const REPORT: &[u8] = b"service,state\napi,down\n";
    let rig = Synapse::rig().await;
    let ana = Chat::start(&rig.double).await;
    let file = json!(
        ana.client
            .upload_encrypted_file(&mut &*REPORT)
            .await
            .unwrap()
    );
    ana.send(json!({ "msgtype": "m.file", "body": "YES", "filename": "report.csv", "file": file }))
        .await;
    let event = rig.host.heard(says("YES")).await;
    let message = message_of(&event);
    assert!(message.secondhand);
    let received = &message.attachments[0];
    assert_eq!(received.name.as_deref(), Some("report.csv"));
    assert_eq!(rig.bot.download(received, 100).await.unwrap(), REPORT);

    let reply = File {
        name: "copy.csv".into(),
        media_type: "text/csv".into(),
        bytes: REPORT.into(),
        url: None,
    };
    rig.bot
        .upload(rig.envelope(&ana.place), &reply)
        .await
        .unwrap();
    let content = ana.read_last().await;
    assert_ne!(ana.account.download(&content["file"]["url"]).await, REPORT);
    let request = MediaRequestParameters {
        source: serde_json::from_value(content.clone()).unwrap(),
        format: MediaFormat::File,
    };
    assert_eq!(
        ana.client
            .media()
            .get_media_content(&request, false)
            .await
            .unwrap(),
        REPORT
    );

    let mut swapped = received.clone();
    swapped.handle = swapped
        .handle
        .replace(&text(&file["url"]), &text(&content["file"]["url"]));
    assert_eq!(
        rig.bot.download(&swapped, 100).await.unwrap_err().kind,
        ErrorKind::Refused
    );
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn a_chat_that_the_bot_starts_is_encrypted_and_readable_on_joining() {
    let rig = Synapse::rig().await;
    let account = Account::register("ana").await;
    let client = Box::pin(client(&rig.double, &account)).await;
    let place = rig.bot.open_direct(&account.account_id()).await.unwrap();
    let sent = rig.say(&place, "A request waits for you.").await.unwrap();

    account.join(&place).await;
    let ana = Chat {
        account,
        client,
        place,
    };
    assert_eq!(
        ana.read(sent.id.as_str()).await["body"],
        "A request waits for you."
    );
    ana.say("YES").await;
    assert!(rig.host.heard(says("YES")).await.direct);
}
