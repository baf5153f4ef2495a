//! The bot in unencrypted rooms and direct chats.

use assent_adapter::{Content, ErrorKind, Place, Press, Purpose, Text, Verdict};
use assent_contract::{Act, Double, message_of};
use serde_json::json;

use crate::{
    account::{Account, edit, plain, reaction, text},
    relay::BROKEN_EVENT,
    synapse::{Event, Synapse, all_heard, blocking, says},
};

#[tokio::test]
#[ignore = "needs Synapse"]
async fn a_room_is_read_from_the_invite_on_even_if_the_bot_was_down() {
    let mut rig = Synapse::rig().await;
    let ana = Account::register("ana").await;
    rig.stop().await;
    let room = ana.create_room(json!({})).await;
    ana.say(&room, "before the invite").await;
    ana.invite(&room, &rig.double.bot).await;
    ana.say(&room, "before the join").await;
    rig.restart().await;
    assert!(rig.host.heard(says("before the join")).await.direct);
    assert_eq!(all_heard(&rig), ["before the join"]);
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn more_than_a_page_of_missed_messages_arrives_in_order() {
    let mut rig = Synapse::rig().await;
    let person = rig.double.person().await;
    rig.stop().await;
    let sent: Vec<_> = (0..110).map(|n| n.to_string()).collect();
    for words in &sent {
        rig.double.account(&person).say(&person.direct, words).await;
    }
    rig.restart().await;
    rig.host.heard(says("109")).await;
    assert_eq!(all_heard(&rig), sent);
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn a_burst_that_one_sync_cannot_hold_arrives_whole() {
    let rig = Synapse::rig().await;
    let person = rig.acquaintance().await;
    let mut sent = all_heard(&rig);
    // While this thread is held, so is the bot.
    for n in 0..30 {
        blocking(
            rig.double
                .account(&person)
                .say(&person.direct, &n.to_string()),
        );
        sent.push(n.to_string());
    }
    rig.host.heard(says("29")).await;
    assert_eq!(all_heard(&rig), sent);
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn a_chat_is_direct_only_while_nobody_else_can_read_it() {
    let rig = Synapse::rig().await;
    let guest = Account::register("guest").await;
    let person = rig.double.person().await;
    let ana = rig.double.account(&person);
    let room = &person.direct;
    ana.invite(room, &guest).await;
    assert!(!rig.hear(&person, room, Act::Say("invited")).await.direct);
    guest.join(room).await;
    assert!(!rig.hear(&person, room, Act::Say("joined")).await.direct);

    let private = rig.bot.open_direct(&person.account).await.unwrap();
    assert_ne!(private, *room);
    assert_eq!(rig.bot.open_direct(&person.account).await.unwrap(), private);

    guest
        .post(&format!("rooms/{}/leave", room.room), json!({}))
        .await;
    assert!(rig.hear(&person, room, Act::Say("left")).await.direct);
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn each_clients_mention_is_removed_and_a_namesake_is_not() {
    let rig = Synapse::rig().await;
    let person = rig.double.person().await;
    let group = rig.double.group().await;
    let ana = rig.double.account(&person);
    let bot = rig.double.bot.id.as_str();
    let name = bot.split(['@', ':']).nth(1).unwrap();
    ana.join(&group).await;
    let link = format!(
        "https://matrix.to/#/{}",
        bot.replace('@', "%40").replace(':', "%3A")
    );
    let pill = json!({ "formatted_body": format!("<a href=\"{link}\">R&amp;D</a> yes") });
    let listed = json!({ "m.mentions": { "user_ids": [bot] } });
    for (body, mut content, rest) in [
        (format!("{bot} yes"), json!({}), Some("yes")),
        (
            format!("yes @{}", name.to_uppercase()),
            json!({}),
            Some("yes"),
        ),
        ("R&D: yes".into(), pill.clone(), Some("yes")),
        (format!("[R&D]({link}) yes"), pill, Some("yes")),
        (format!("{name}, yes"), listed, Some("yes")),
        (format!("{name} is down"), json!({}), None),
        (format!("@{name}:elsewhere.org yes"), json!({}), None),
        (format!("{bot}.org yes"), json!({}), None),
        (
            "yes".into(),
            json!({ "formatted_body": 1, "m.relates_to": { "m.in_reply_to": [] } }),
            None,
        ),
    ] {
        content["msgtype"] = json!("m.text");
        content["body"] = json!(body);
        let heard = rig
            .outcome(&person, &group, &Event::raw(&ana, &group, content))
            .await;
        let message = message_of(&heard[0]);
        assert_eq!(
            (message.text.as_str(), message.mentioned),
            (rest.unwrap_or(&body), rest.is_some()),
            "{body}"
        );
    }
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn only_a_yes_or_no_on_the_bots_own_prompt_is_a_press() {
    let rig = Synapse::rig().await;
    let person = rig.double.person().await;
    let group = rig.double.group().await;
    let ana = rig.double.account(&person);
    let thread = rig.double.thread(&group).await.unwrap();
    rig.hear(&person, &thread, Act::Mention("restart api"))
        .await;
    let chat = rig.say(&thread, "One moment.").await.unwrap().id;
    let prompt = rig
        .send(&thread, &Text::Plain("Restart api?".into()), Some("k7m2p9"))
        .await
        .unwrap()
        .id;
    let imitation =
        json!({ "msgtype": "m.notice", "body": "Like this?", "assent.action": "k7m2p9" });
    let imitation = ana.send(&group, "m.room.message", &imitation).await;

    let before = rig.host.events().len();
    let reactions = [(chat.as_str(), "👍"), (&imitation, "✅")].into_iter();
    for (to, key) in reactions.chain(["🎉", "👍🏽", "❌\u{fe0f}"].map(|key| (prompt.as_str(), key)))
    {
        ana.send(&group, "m.reaction", &reaction(to, key)).await;
    }
    ana.say(&group, "that is all").await;
    rig.host.heard(says("that is all")).await;
    let press = |verdict| Press {
        verdict,
        action: Some("k7m2p9".into()),
        prompt: Some(prompt.clone()),
    };
    let mut heard: Vec<_> = rig
        .host
        .events()
        .drain(before..)
        .map(|event| (event.place, event.content))
        .collect();
    heard.pop();
    assert_eq!(
        heard,
        [Verdict::Yes, Verdict::No].map(|verdict| (thread.clone(), Content::Press(press(verdict))))
    );
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn a_threads_context_is_its_root_and_what_came_before_as_it_now_reads() {
    let rig = Synapse::rig().await;
    let person = rig.double.person().await;
    let group = rig.double.group().await;
    let ana = rig.double.account(&person);
    let thread = rig.double.thread(&group).await.unwrap();
    ana.join(&group).await;
    let earlier = ana.say(&thread, "since nine").await;
    ana.send(&group, "m.room.message", &edit(&earlier, "since ten"))
        .await;
    rig.say(&thread, "Noted.").await.unwrap();
    ana.say(&thread, "look into this").await;
    let event = rig.host.heard(says("look into this")).await;
    ana.say(&thread, "later").await;

    let context = rig.bot.context(&event).await.unwrap();
    let context: Vec<_> = context
        .iter()
        .map(|quote| (quote.text.as_str(), quote.ours))
        .collect();
    assert_eq!(
        context,
        [
            ("api is down", false),
            ("since ten", false),
            ("Noted.", true)
        ]
    );
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn a_thread_under_the_bots_message_answers_it_but_names_it_only_in_a_real_reply() {
    let rig = Synapse::rig().await;
    let person = rig.double.person().await;
    let group = rig.double.group().await;
    let ana = rig.double.account(&person);
    ana.join(&group).await;
    let prompt = rig.say(&group, "Restart api?").await.unwrap().id;
    for (words, is_falling_back, named) in [("ok", true, None), ("yes", false, Some(&prompt))] {
        let mut content = plain(words);
        content["m.relates_to"] = json!({
            "rel_type": "m.thread", "event_id": prompt,
            "is_falling_back": is_falling_back, "m.in_reply_to": { "event_id": prompt },
        });
        ana.send(&group, "m.room.message", &content).await;
        let event = rig.host.heard(says(words)).await;
        let quote = message_of(&event).reply_to.as_ref().unwrap();
        assert_eq!((quote.ours, quote.id.as_ref()), (true, named));
    }
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn an_upgraded_room_is_followed_and_a_false_claim_is_not() {
    let rig = Synapse::rig().await;
    let person = rig.acquaintance().await;
    let ana = rig.double.account(&person);
    let old = &person.direct;
    let claim = json!({ "creation_content": { "predecessor": { "room_id": old.room } } });
    let impostor = rig.double.room_with_bot(&ana, claim).await;
    ana.say(&impostor, "first").await;
    rig.host.heard(says("first")).await;

    let upgrade = ana
        .post(
            &format!("rooms/{}/upgrade", old.room),
            json!({ "new_version": "12" }),
        )
        .await;
    let new = Place::room(text(&upgrade["replacement_room"]));
    ana.invite(&new, &rig.double.bot).await;
    ana.send(&new, "m.room.message", &plain("second")).await;
    rig.host.heard(says("second")).await;
    assert_eq!(rig.host.moves(), [(old.room.clone(), new.room)]);
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn a_room_that_removed_the_bot_refuses_and_harms_no_other() {
    let mut rig = Synapse::rig().await;
    let gone = rig.acquaintance().await;
    let kept = rig.acquaintance().await;
    let kick = format!("rooms/{}/kick", gone.direct.room);
    rig.double
        .account(&gone)
        .post(&kick, json!({ "user_id": rig.double.bot.id }))
        .await;
    assert_eq!(
        rig.say(&gone.direct, "hello").await.unwrap_err().kind,
        ErrorKind::Refused
    );
    rig.restart().await;
    assert_eq!(
        rig.say(&gone.direct, "hello").await.unwrap_err().kind,
        ErrorKind::Refused
    );
    rig.hear(&kept, &kept.direct, Act::Say("still there?"))
        .await;
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn a_reply_to_what_cannot_be_fetched_does_not_stall_the_bot() {
    let rig = Synapse::rig().await;
    let person = rig.double.person().await;
    let ana = rig.double.account(&person);
    let room = &person.direct;
    let reply_to = |target| {
        let mut reply = plain("what is this?");
        reply["m.relates_to"] = json!({ "m.in_reply_to": { "event_id": target } });
        Event::raw(&ana, room, reply)
    };
    let heard = rig.outcome(&person, room, &reply_to("$unknown")).await;
    assert_eq!(message_of(&heard[0]).reply_to.as_ref().unwrap().text, "");
    let heard = rig.outcome(&person, room, &reply_to(BROKEN_EVENT)).await;
    assert!(
        matches!(heard[0].content, Content::Unreadable(_)),
        "{heard:?}"
    );
    assert_eq!(rig.host.connections(), 1);
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn answers_reply_to_their_question_and_only_prompts_and_receipts_ring() {
    let rig = Synapse::rig().await;
    let person = rig.double.person().await;
    let group = rig.double.group().await;
    let question = rig.hear(&person, &group, Act::Mention("restart api")).await;
    for (purpose, message_type) in [
        (Purpose::Reply, "m.notice"),
        (Purpose::Notice, "m.notice"),
        (Purpose::Prompt, "m.text"),
        (Purpose::Receipt, "m.text"),
    ] {
        let sent = rig.answer(&question, "Words.", purpose).await.unwrap();
        let events = rig.double.said_by_bot(&group);
        let event = events.iter().find(|it| it["event_id"] == sent.id.as_str());
        let content = &event.unwrap()["content"];
        assert_eq!(content["msgtype"], message_type);
        assert_eq!(
            content["m.relates_to"],
            json!({ "m.in_reply_to": { "event_id": message_of(&question).id } })
        );
    }
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn a_rooms_latest_messages_come_oldest_first_as_they_now_read() {
    let rig = Synapse::rig().await;
    let person = rig.double.person().await;
    let group = rig.double.group().await;
    let ana = rig.double.account(&person);
    ana.join(&group).await;
    ana.say(&group, "too old").await;
    let earlier = ana.say(&group, "since nine").await;
    ana.send(&group, "m.room.message", &edit(&earlier, "since ten"))
        .await;
    ana.say(&group, "still down").await;
    rig.host.heard(says("still down")).await;

    let latest = rig.bot.latest_messages(&group.room, 2).await.unwrap();
    let texts: Vec<_> = latest.iter().map(|quote| quote.text.as_str()).collect();
    assert_eq!(texts, ["since ten", "still down"]);
    assert_eq!(latest[0].account, Some(person.account));
    assert!(latest[0].sent_at.is_some_and(|at| at > 1_700_000_000));
}
