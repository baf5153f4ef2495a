//! What an adapter sends and edits.

use assent_adapter::{Outbound, Purpose, Text};

use crate::{Double, Rig, check_rendering, rendering::numbered_words, rig::buttons_of};

pub async fn an_edit_replaces_text_and_buttons(rig: Rig<impl Double>) {
    let place = rig.acquaintance().await.direct;
    rig.bot.typing(&place, None).await.unwrap();
    let sent = rig
        .send(&place, &Text::Plain("Restart api?".into()), Some("k7m2p9"))
        .await
        .unwrap();
    if rig.bot.capabilities().edit_every.is_some() {
        let buttons = rig.double.posts(&place).remove(0).buttons;
        let waiting = Text::Plain("Restart api? 1 of 2.".into());
        let part = rig.bot.render(&waiting).remove(0);
        let edited = rig
            .bot
            .edit_prompt(&place, &sent.id, &part, buttons_of("k7m2p9"));
        edited.await.unwrap();
        assert_eq!(rig.seen(&place), ["Restart api? 1 of 2."]);
        assert_eq!(rig.double.posts(&place).remove(0).buttons, buttons);
    }
    let decided = rig
        .bot
        .render(&Text::Plain("Restart api? Confirmed by ana.".into()))
        .remove(0);
    let edited = rig.bot.edit(&place, &sent.id, &decided).await;
    if rig.bot.capabilities().edit_every.is_none() {
        assert!(
            edited.is_err(),
            "an edit that cannot be made must not seem to succeed"
        );
        return;
    }
    edited.unwrap();
    rig.bot
        .edit(&place, &sent.id, &decided)
        .await
        .expect("an edit that changes nothing is no failure");
    assert_eq!(rig.seen(&place), ["Restart api? Confirmed by ana."]);
    let post = rig.double.posts(&place).remove(0);
    assert_eq!((post.id, post.buttons), (sent.id, vec![]));
}

pub async fn a_draft_can_be_deleted(rig: Rig<impl Double>) {
    if rig.bot.capabilities().edit_every.is_none() {
        return;
    }
    let place = rig.acquaintance().await.direct;
    let draft = rig.say(&place, "The api is …").await.unwrap();
    rig.say(&place, "The api is up.").await.unwrap();
    rig.bot.delete(&place, &draft.id).await.unwrap();
    assert_eq!(rig.seen(&place), ["The api is up."]);
}

pub async fn nobody_is_pinged_and_nothing_unfurls(rig: Rig<impl Double>) {
    let ana = rig.acquaintance().await;
    let words = format!(
        "@everyone @here @room <!channel> <!subteam^S1> <@&4242> <@U0AAA> <@{0}> @some_user \
         [you](tg://user?id={0}) [all](!channel) [you](@U0AAA) `<!here>` \
         ![chart](https://example.com/c.png) https://example.com/?q=1",
        ana.account
    );
    for text in [Text::Markdown(words.clone()), Text::Plain(words)] {
        rig.send(&ana.direct, &text, None).await.unwrap();
        if rig.bot.capabilities().edit_every.is_some() {
            let streamed = rig.say(&ana.direct, "thinking").await.unwrap();
            rig.bot
                .edit(&ana.direct, &streamed.id, &rig.bot.render(&text)[0])
                .await
                .unwrap();
        }
    }
    for post in rig.double.posts(&ana.direct) {
        assert!(
            post.shown.text.contains("everyone") && !post.pings && !post.unfurls,
            "{post:?}"
        );
    }
}

pub async fn long_text_arrives_whole(rig: Rig<impl Double>) {
    let place = rig.acquaintance().await.direct;
    let prose: String = (0..2000).map(|n| format!("**w{n}x** 🎉 ")).collect();
    let code: String = (2000..3500)
        .map(|n| format!("if (a < w{n}x && b) {{}}\n"))
        .collect();
    let source = format!("{prose}\n\n```js\n{code}```\n");
    rig.send(&place, &Text::Markdown(source.clone()), None)
        .await
        .unwrap();
    let seen = rig.seen(&place);
    assert!(seen.len() > 1);
    assert!(
        numbered_words(&seen.join("\n")) == numbered_words(&source),
        "words were lost or reordered"
    );
}

pub async fn rendering_breaks_nothing<D: Double>(rig: Rig<D>) {
    check_rendering(|text| rig.bot.render(text), D::read);
}

pub async fn a_repeated_send_is_delivered_once(rig: Rig<impl Double>) {
    if !rig.bot.capabilities().idempotent_send {
        return;
    }
    let place = rig.acquaintance().await.direct;
    let part = rig.bot.render(&Text::Plain("Done.".into())).remove(0);
    let envelope = rig.envelope(&place);
    let message = Outbound::new(&part, Purpose::Receipt);
    let first = rig.bot.send(envelope, message).await.unwrap();
    assert_eq!(rig.bot.send(envelope, message).await.unwrap().id, first.id);
    assert_eq!(rig.seen(&place), ["Done."]);
    rig.bot.send(rig.envelope(&place), message).await.unwrap();
    assert_eq!(
        rig.seen(&place),
        ["Done.", "Done."],
        "another key is another message"
    );
}

pub async fn a_direct_chat_can_be_opened(rig: Rig<impl Double>) {
    let ana = rig.acquaintance().await;
    let place = rig.bot.open_direct(&ana.account).await.unwrap();
    assert_eq!(
        place, ana.direct,
        "an answer there must arrive in the same place"
    );
    rig.say(&place, "A request waits for you.").await.unwrap();
    assert_eq!(rig.seen(&place), ["A request waits for you."]);
}
