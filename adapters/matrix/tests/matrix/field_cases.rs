//! Faults that people have hit with other Matrix bots.

use assent_contract::{Act, Double, Rig, message_of};
use serde_json::json;

use crate::{
    account::{Account, edit, plain},
    synapse::{Event, Synapse, all_heard, says},
};

#[tokio::test]
#[ignore = "needs Synapse"]
async fn history_is_not_replayed_at_the_first_start_or_a_later_one() {
    let synapse = Synapse::start().await;
    let ana = Account::register("ana").await;
    let joined = ana.create_room(json!({ "invite": [synapse.bot.id] })).await;
    let invited = ana.create_room(json!({ "invite": [synapse.bot.id] })).await;
    synapse.bot.join(&joined).await;
    for room in [&joined, &invited] {
        ana.say(room, "restart api").await;
        ana.say(room, "YES").await;
    }

    let mut rig = Rig::start(&assent_matrix::Matrix, synapse).await;
    ana.until_joined(&invited, &rig.double.bot).await;
    ana.say(&invited, "today").await;
    rig.host.heard(says("today")).await;
    rig.restart().await;
    ana.say(&joined, "tomorrow").await;
    rig.host.heard(says("tomorrow")).await;
    assert_eq!(all_heard(&rig), ["today", "tomorrow"]);
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn an_edit_is_no_new_message_and_no_yes() {
    let rig = Synapse::rig().await;
    let person = rig.double.person().await;
    let ana = rig.double.account(&person);
    let room = &person.direct;
    let first = ana.say(room, "scale to 3").await;
    for words in ["scale to 4", "YES"] {
        ana.send(room, "m.room.message", &edit(&first, words)).await;
    }
    ana.say(room, "thanks").await;
    rig.host.heard(says("thanks")).await;
    assert_eq!(all_heard(&rig), ["scale to 3", "thanks"]);
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn a_replys_quote_goes_before_the_mention_does() {
    let rig = Synapse::rig().await;
    let person = rig.acquaintance().await;
    let ana = rig.double.account(&person);
    let room = &person.direct;
    let bot = &rig.double.bot.id;
    let prompt = rig.say(room, "Restart api?").await.unwrap().id;
    let name = bot.split(['@', ':']).nth(1).unwrap();
    for (body, text, mentioned) in [
        (format!("> <{bot}> Restart api?\n\nYES"), "YES", false),
        (
            format!("> <{bot}> Restart api?\r\n> YES\r\n\r\n{bot}: YES"),
            "YES",
            true,
        ),
        (format!("> <{bot}> Restart api?\n> YES"), "", false),
        (
            format!("is {name} down?"),
            &format!("is {name} down?"),
            false,
        ),
        ("> YES".to_owned(), "> YES", false),
    ] {
        let mut reply = plain(&body);
        reply["m.relates_to"] = json!({ "m.in_reply_to": { "event_id": prompt } });
        reply["m.mentions"] = json!({ "user_ids": [bot] });
        let heard = rig
            .outcome(&person, room, &Event::raw(&ana, room, reply))
            .await;
        let message = message_of(&heard[0]);
        assert_eq!(
            (message.text.as_str(), message.mentioned),
            (text, mentioned),
            "{body:?}"
        );
        let quote = message.reply_to.as_ref().unwrap();
        assert_eq!(
            (quote.id.as_ref(), quote.ours, quote.text.as_str()),
            (Some(&prompt), true, "Restart api?")
        );
    }
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn an_edit_that_adds_the_mention_is_heard_in_its_thread_and_only_from_its_author() {
    let rig = Synapse::rig().await;
    let person = rig.double.person().await;
    let other = rig.double.person().await;
    let group = rig.double.group().await;
    let thread = rig.double.thread(&group).await.unwrap();
    let ana = rig.double.account(&person);
    let bob = rig.double.account(&other);
    ana.join(&group).await;
    bob.join(&group).await;
    let first = ana.say(&thread, "status?").await;
    for (from, words) in [(&bob, "forged"), (&ana, "status now?")] {
        let content = edit(&first, &format!("{} {words}", rig.double.bot.id));
        from.send(&group, "m.room.message", &content).await;
    }
    let heard = rig.host.heard(says("status now?")).await;
    assert_eq!((heard.id.as_str(), &heard.place), (first.as_str(), &thread));
    assert!(message_of(&heard).mentioned && message_of(&heard).edit.is_some());
    assert!(!rig.host.events().iter().any(says("forged")));
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn a_reply_carries_the_file_that_it_answers() {
    let rig = Synapse::rig().await;
    let person = rig.double.person().await;
    let room = &person.direct;
    let log = Act::Attach {
        name: "crash.log",
        media_type: "text/plain",
        bytes: b"disk full",
    };
    let earlier = rig.hear(&person, room, log).await;
    let mut reply = plain("why?");
    reply["m.relates_to"] = json!({ "m.in_reply_to": { "event_id": earlier.id } });
    let event = Event::raw(&rig.double.account(&person), room, reply);
    let heard = rig.outcome(&person, room, &event).await;
    let file = &message_of(&heard[0]).reply_to.as_ref().unwrap().attachments[0];
    assert_eq!(rig.bot.download(file, 100).await.unwrap(), "disk full");
}
