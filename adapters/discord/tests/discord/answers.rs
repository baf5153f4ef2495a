//! Where an answer goes: a reply, a thread, or an interaction's token.

use assent_adapter::{Content, ErrorKind, File, Inbound, Place, Purpose, Text, TopicId, Verdict};
use assent_contract::{Act, Double, KeepsPayloads, Rig, message_of, within};
use assent_testkit::doubles::discord::DiscordDouble;
use serde_json::{Value, json};

use crate::rig;

const EPHEMERAL: u64 = 1 << 6;

async fn command_in(rig: &Rig<DiscordDouble>, place: &Place) -> Inbound {
    let ana = rig.double.person().await;
    let channel = json!({ "id": place.room, "type": 0 });
    let fields = json!({ "type": 2, "data": { "name": "help" }, "channel": channel });
    let command = rig.double.interaction(&ana, place, fields);
    rig.deliver(&command).await;
    let is_command = |event: &Inbound| command.1["id"] == event.id.as_str();
    rig.host.heard(is_command).await
}

fn follow_ups(rig: &Rig<DiscordDouble>) -> Vec<Value> {
    rig.double.state.borrow().follow_ups.clone()
}

#[tokio::test]
async fn an_answer_replies_to_its_question_and_only_a_prompt_or_receipt_pings_the_asker() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let question = rig.hear(&ana, &group, Act::Mention("uptime?")).await;
    let reference = json!({ "message_id": message_of(&question).id, "fail_if_not_exists": false });
    for (purpose, pings) in [
        (Purpose::Reply, false),
        (Purpose::Prompt, true),
        (Purpose::Receipt, true),
    ] {
        rig.answer(&question, "Up.", purpose).await.unwrap();
        let sent = rig.double.payloads().pop().unwrap();
        assert_eq!(sent["message_reference"], reference);
        assert_eq!(sent["allowed_mentions"]["replied_user"], pings);
    }

    rig.double.change(|state| state.forbids_replies = true);
    let answering = rig.answer(&question, "Still up.", Purpose::Reply);
    answering.await.unwrap();
    assert_eq!(rig.seen(&group).last().unwrap(), "Still up.");
}

#[tokio::test]
async fn with_threads_on_a_question_gets_one_and_a_command_does_not() {
    let mut rig = rig().await;
    rig.settings.set("threads", "on");
    rig.restart().await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let words = "uptime? ".repeat(30);
    let event = rig.double.event(&ana, &group, Act::Mention(&words));
    let event = event.unwrap();
    let thread = Place {
        room: group.room.clone(),
        topic: event.1["id"].as_str().map(TopicId::new),
    };
    for _first_and_replayed in 0..2 {
        let question = rig.outcome(&ana, &group, &event).await.remove(0);
        assert_eq!(question.place, thread);
        rig.answer(&question, "Up.", Purpose::Reply).await.unwrap();
    }
    assert_eq!(rig.seen(&thread), ["Up.", "Up."]);

    for act in [
        Act::Mention("!help"),
        Act::Mention("stop"),
        Act::Say("lunch?"),
    ] {
        assert_eq!(rig.hear(&ana, &group, act).await.place, group);
    }
    rig.double.change(|state| state.forbids_threads = true);
    let question = rig.hear(&ana, &group, Act::Mention("uptime?")).await;
    assert!(question.place == group && question.reply_token.is_some());
}

#[tokio::test]
async fn a_slash_command_is_answered_by_its_token_until_that_expires() {
    let rig = rig().await;
    let group = rig.double.group().await;
    let command = command_in(&rig, &group).await;
    rig.answer(&command, "Soon", Purpose::Notice).await.unwrap();
    assert_ne!(
        follow_ups(&rig)[0]["flags"].as_u64().unwrap() & EPHEMERAL,
        0
    );
    rig.answer(&command, "Sure?", Purpose::Prompt)
        .await
        .unwrap();

    rig.double.change(|state| state.live_tokens.clear());
    rig.answer(&command, "Late", Purpose::Notice).await.unwrap();
    assert_eq!(rig.seen(&group), ["Sure?", "Late"]);
}

#[tokio::test]
async fn in_a_hidden_channel_the_token_carries_all_but_a_receipt() {
    let rig = rig().await;
    let command = command_in(&rig, &Place::room("404")).await;
    rig.answer(&command, "Hi", Purpose::Notice).await.unwrap();
    rig.answer(&command, "Sure?", Purpose::Prompt)
        .await
        .unwrap();
    let yes = &follow_ups(&rig)[1]["components"][0]["components"][0];
    assert_eq!(yes["custom_id"], "yes k7m2p9");
    let receipt = rig.answer(&command, "Done", Purpose::Receipt).await;
    assert_eq!(receipt.unwrap_err().kind, ErrorKind::Refused);

    rig.double.change(|state| state.live_tokens.clear());
    let late = rig.answer(&command, "Sure?", Purpose::Prompt).await;
    assert_eq!(late.unwrap_err().kind, ErrorKind::Refused);
}

#[tokio::test]
async fn a_yes_is_acknowledged_while_missed_messages_are_fetched_and_keeps_its_place() {
    let rig = rig().await;
    let ana = rig.acquaintance().await;
    let prompt = Text::Plain("Restart api?".into());
    rig.send(&ana.direct, &prompt, Some("k7")).await.unwrap();
    let prompt = rig.double.posts(&ana.direct).remove(0);
    let mut changes = rig.double.state.subscribe();
    rig.double.change(|state| {
        state.holds_history = true;
        state.gateway.interruption = Some(Ok(json!({ "op": 9, "d": false })));
    });
    let new_session = changes.wait_for(|state| state.gateway.sessions_started == 2);
    drop(within("a new session", new_session).await);

    for act in [Act::Say("newer"), Act::Press(&prompt, Verdict::Yes)] {
        let event = rig.double.event(&ana, &ana.direct, act).unwrap();
        rig.deliver(&event).await;
    }
    let acknowledged = changes.wait_for(|state| !state.answers.is_empty());
    drop(within("the acknowledgement", acknowledged).await);
    let is_press = |event: &Inbound| matches!(event.content, Content::Press(_));
    let is_newer = |event: &Inbound| !is_press(event) && message_of(event).text == "newer";
    assert!(
        !rig.host
            .events()
            .iter()
            .any(|it| is_press(it) || is_newer(it))
    );

    rig.double.change(|state| state.holds_history = false);
    rig.host.heard(is_press).await;
    assert!(rig.host.events().iter().any(is_newer));
    assert_eq!(rig.double.state.borrow().answers.len(), 1);
}

#[tokio::test]
async fn a_file_of_twenty_mebibytes_is_uploaded() {
    let rig = rig().await;
    let place = rig.double.person().await.direct;
    let file = File {
        name: "dump.bin".into(),
        media_type: "application/octet-stream".into(),
        bytes: vec![0; 20 << 20].into(),
        url: None,
    };
    rig.bot.upload(rig.envelope(&place), &file).await.unwrap();
    assert_eq!(rig.double.uploads(&place).len(), 1);
}
