//! What an adapter hands to the gateway, and what it drops.

use assent_adapter::{Content, ErrorKind, Inbound, Text, Verdict};
use http::{HeaderMap, HeaderValue, header::CONTENT_TYPE};

use crate::{Act, Double, Request, Rig, message_of};

fn says(words: &str) -> impl Fn(&Inbound) -> bool {
    move |event| matches!(&event.content, Content::Message(message) if message.text == words)
}

pub async fn a_direct_message_is_heard_as_typed(rig: Rig<impl Double>) {
    let ana = rig.double.person().await;
    let words = "is a<b && c>d, &lt; はい 🎉?\nsecond line";
    let event = rig.hear(&ana, &ana.direct, Act::Say(words)).await;
    assert!(event.direct);
    assert_eq!(event.place, ana.direct);
    assert_eq!(event.sender.as_ref().unwrap().id, ana.account);
    let message = message_of(&event);
    assert_eq!(message.text, words);
    assert!(!message.secondhand && message.reply_to.is_none() && message.attachments.is_empty());
}

pub async fn a_mention_is_marked_and_removed(rig: Rig<impl Double>) {
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let event = rig
        .hear(&ana, &group, Act::Mention("what is our uptime?"))
        .await;
    assert!(!event.direct);
    assert_eq!(event.place.room, group.room);
    assert_eq!(event.sender.as_ref().unwrap().id, ana.account);
    assert_eq!(message_of(&event).text, "what is our uptime?");
    assert!(message_of(&event).mentioned);

    rig.say(&event.place, "99.9%").await.unwrap();
    assert_eq!(rig.seen(&event.place), ["99.9%"]);

    let bare = rig.hear(&ana, &event.place, Act::Say("yes")).await;
    assert_eq!(
        bare.place, event.place,
        "a bare YES must arrive where the prompt was sent"
    );
    assert_eq!(message_of(&bare).text, "yes");
    assert!(!message_of(&bare).mentioned);
}

pub async fn a_thread_keeps_its_place(rig: Rig<impl Double>) {
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let Some(thread) = rig.double.thread(&group).await else {
        return;
    };
    assert!(thread.topic.is_some());
    assert_eq!(
        rig.hear(&ana, &thread, Act::Mention("look into this"))
            .await
            .place,
        thread
    );
    assert_eq!(
        rig.hear(&ana, &thread, Act::Say("and then?")).await.place,
        thread
    );
    rig.say(&thread, "on it").await.unwrap();
    assert_eq!(rig.seen(&thread), ["on it"]);
    assert!(rig.seen(&group).is_empty());
}

pub async fn a_redelivery_keeps_its_id(rig: Rig<impl Double>) {
    let ana = rig.double.person().await;
    let event = rig
        .double
        .event(&ana, &ana.direct, Act::Say("restart api"))
        .unwrap();
    let first = rig.outcome(&ana, &ana.direct, &event).await.remove(0);
    for again in rig.outcome(&ana, &ana.direct, &event).await {
        assert_eq!(again.id, first.id);
    }
    assert_ne!(
        rig.hear(&ana, &ana.direct, Act::Say("restart api"))
            .await
            .id,
        first.id,
        "the same words, said anew"
    );
}

/// An edit that mentions the bot is not dropped. Each adapter tests that by itself.
pub async fn bots_and_edits_are_dropped(rig: Rig<impl Double>) {
    let ana = rig.acquaintance().await;
    let group = rig.double.group().await;
    for place in [&ana.direct, &group] {
        for act in [Act::Edit("YES"), Act::OtherBot("YES"), Act::Echo("YES")] {
            let Some(event) = rig.double.event(&ana, place, act) else {
                continue;
            };
            let told_before = rig.host.chatter().len();
            assert_eq!(rig.outcome(&ana, place, &event).await, [], "{act:?}");
            // A bare YES may be meant for another bot, so the gateway is told that one spoke.
            let was_told = rig.host.chatter()[told_before..]
                .iter()
                .any(|told| told.place.room == place.room);
            assert_eq!(was_told, matches!(act, Act::OtherBot(_)), "{act:?}");
        }
    }
}

pub async fn what_was_not_stored_comes_again(rig: Rig<impl Double>) {
    let ana = rig.acquaintance().await;
    let event = rig
        .double
        .event(&ana, &ana.direct, Act::Say("keep this"))
        .unwrap();
    rig.host.refuse(true);
    let requests = rig.double.deliver(&event).await;
    for request in &requests {
        assert_eq!(
            rig.webhook(request).await.unwrap_err().kind,
            ErrorKind::NotStored
        );
    }
    rig.host.until_refused().await;
    rig.host.refuse(false);
    for request in &requests {
        rig.webhook(request).await.unwrap();
    }
    rig.host.heard(says("keep this")).await;
}

pub async fn nothing_is_missed_while_down(mut rig: Rig<impl Double>) {
    if rig.takes_webhooks() {
        return;
    }
    let ana = rig.acquaintance().await;
    rig.stop().await;
    for words in ["first", "second"] {
        rig.deliver(
            &rig.double
                .event(&ana, &ana.direct, Act::Say(words))
                .unwrap(),
        )
        .await;
    }
    rig.restart().await;
    rig.host.heard(says("second")).await;
    let position = |words| rig.host.events().iter().position(says(words)).expect(words);
    assert!(position("first") < position("second"));
}

pub async fn a_forged_webhook_is_refused(rig: Rig<impl Double>) {
    if !rig.takes_webhooks() {
        return;
    }
    let ana = rig.double.person().await;
    let event = rig
        .double
        .event(&ana, &ana.direct, Act::Say("YES"))
        .unwrap();
    let genuine = rig.double.deliver(&event).await.remove(0);
    let mut forgeries = vec![HeaderMap::new()];
    for (name, value) in genuine
        .headers
        .iter()
        .filter(|(name, _)| *name != CONTENT_TYPE)
    {
        let value = value.as_bytes();
        for wrong in [
            &value[..value.len() - 1],
            &[value, b"0"].concat(),
            b"",
            "é".as_bytes(),
        ] {
            let mut headers = genuine.headers.clone();
            headers.insert(name, HeaderValue::from_bytes(wrong).unwrap());
            forgeries.push(headers);
        }
    }
    for headers in forgeries {
        let forged = Request {
            headers,
            body: genuine.body.clone(),
        };
        assert_eq!(
            rig.webhook(&forged).await.map_err(|error| error.kind),
            Err(ErrorKind::Forged),
            "{:?}",
            forged.headers
        );
    }
    assert_eq!(rig.host.events(), []);
    rig.webhook(&genuine).await.unwrap();
    assert_eq!(rig.host.events().len(), 1);
}

pub async fn a_press_names_its_prompt(rig: Rig<impl Double>) {
    let ana = rig.acquaintance().await;
    let sent = rig
        .send(
            &ana.direct,
            &Text::Plain("Restart api?".into()),
            Some("k7m2p9"),
        )
        .await
        .unwrap();
    let prompt = rig.double.posts(&ana.direct).pop().unwrap();
    assert_eq!(prompt.buttons.len(), 2);
    let mut ids = Vec::new();
    for verdict in [Verdict::Yes, Verdict::No] {
        let event = rig
            .hear(&ana, &ana.direct, Act::Press(&prompt, verdict))
            .await;
        assert_eq!((&event.place, event.direct), (&ana.direct, true));
        assert_eq!(event.sender.unwrap().id, ana.account);
        let Content::Press(press) = event.content else {
            panic!("expected a press, got {:?}", event.content)
        };
        assert_eq!(press.verdict, verdict);
        assert!(press.action.is_some() || press.prompt.is_some());
        assert!(press.action.is_none_or(|action| action == "k7m2p9"));
        assert!(press.prompt.is_none_or(|prompt| prompt == sent.id));
        ids.push(event.id);
    }
    assert_ne!(ids[0], ids[1]);
}

pub async fn order_tells_before_from_after(rig: Rig<impl Double>) {
    let ana = rig.double.person().await;
    let before = rig.hear(&ana, &ana.direct, Act::Say("yes")).await;
    let prompt = rig.say(&ana.direct, "Restart api?").await.unwrap();
    let after = rig.hear(&ana, &ana.direct, Act::Say("yes")).await;
    if let (Some(before), Some(after)) = (message_of(&before).order, message_of(&after).order) {
        let prompt = prompt
            .order
            .expect("messages have an order, so receipts need one");
        assert!(
            before < prompt && prompt < after,
            "{before:?}, {prompt:?}, {after:?}"
        );
    }
}
