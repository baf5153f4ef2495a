//! What the adapter sends to LINE.

use assent_adapter::{
    BatchItem, ErrorKind, File, Inbound, Outbound, Purpose, ReplyToken, Result, Sent, Text, Verdict,
};
use assent_contract::{Act, Double, Rig, message_of};
use assent_testkit::doubles::line::{LineDouble, api::Refusal};

use crate::rig;

async fn question(rig: &Rig<LineDouble>) -> Inbound {
    let ana = rig.double.person().await;
    rig.hear(&ana, &ana.direct, Act::Say("uptime?")).await
}

async fn answer(rig: &Rig<LineDouble>, event: &Inbound, words: &str) -> Result<Sent> {
    rig.answer(event, words, Purpose::Reply).await
}

#[tokio::test]
async fn the_first_answer_is_free_and_the_next_is_pushed() {
    let rig = rig().await;
    let event = question(&rig).await;
    answer(&rig, &event, "one").await.unwrap();
    assert_eq!(rig.double.state().pushes, 0);
    answer(&rig, &event, "two").await.unwrap();
    assert_eq!(rig.double.state().pushes, 1);
    assert_eq!(rig.seen(&event.place), ["one", "two"]);
}

#[tokio::test]
async fn a_late_answer_is_pushed_until_the_quota_is_spent() {
    let rig = rig().await;
    let late = question(&rig).await;
    rig.double.state().reply_tokens.clear();
    answer(&rig, &late, "late").await.unwrap();
    rig.double.state().quota_spent = true;
    assert_eq!(
        answer(&rig, &late, "later").await.unwrap_err().kind,
        ErrorKind::QuotaSpent
    );
    assert_eq!(rig.seen(&late.place), ["late"]);
    answer(&rig, &question(&rig).await, "still free")
        .await
        .unwrap();
    assert!(rig.bot.is_quota_still_spent());
    rig.double.state().quota_spent = false;
    answer(&rig, &late, "next month").await.unwrap();
    assert!(!rig.bot.is_quota_still_spent());
}

#[tokio::test]
async fn a_reply_that_may_yet_work_costs_no_push() {
    let rig = rig().await;
    let event = question(&rig).await;
    for (status, kind) in [
        (429, ErrorKind::TryLater(None)),
        (500, ErrorKind::ServerError),
    ] {
        rig.double
            .state()
            .faults
            .push_back(Refusal(status, "Try again later."));
        assert_eq!(answer(&rig, &event, "one").await.unwrap_err().kind, kind);
    }
    answer(&rig, &event, "one").await.unwrap();
    assert_eq!(rig.double.state().pushes, 0);
}

#[tokio::test]
async fn a_long_prompt_stays_whole_and_its_button_names_the_presser_in_a_group() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let prompt = format!(
        "{}Reply YES to confirm or NO to cancel.",
        "A value that matters\n".repeat(50)
    );
    rig.send(&group, &Text::Plain(prompt.clone()), Some("k7m2p9"))
        .await
        .unwrap();
    assert_eq!(rig.seen(&group), [prompt]);
    let press = rig
        .hear(
            &ana,
            &group,
            Act::Press(&rig.double.posts(&group)[0], Verdict::Yes),
        )
        .await;
    assert_eq!(message_of(&press).text, "yes k7m2p9");
    assert_eq!(press.sender.unwrap().id, ana.account);
}

#[tokio::test]
async fn markdown_becomes_plain_text_and_a_quote_is_still_a_quote() {
    let parts = rig().await.bot.render(&Text::Markdown(
        "**See** [this](https://a.example)\n\n> Done:\n> x".into(),
    ));
    assert_eq!(
        parts[0].markup,
        "See this (https://a.example)\n\n> Done:\n> x"
    );
}

#[tokio::test]
async fn the_loading_indicator_shows_in_direct_chats_alone() {
    let rig = rig().await;
    let direct = rig.double.person().await.direct;
    let group = rig.double.group().await;
    rig.bot.typing(&direct, None).await.unwrap();
    rig.bot.typing(&group, None).await.unwrap();
    assert_eq!(rig.double.state().loading, [direct]);
}

#[tokio::test]
async fn a_document_goes_as_a_link_or_not_at_all() {
    let rig = rig().await;
    let place = rig.double.person().await.direct;
    let mut file = File {
        name: "plan.pdf".into(),
        media_type: "application/pdf".into(),
        bytes: "pdf".into(),
        url: None,
    };
    let error = rig
        .bot
        .upload(rig.envelope(&place), &file)
        .await
        .unwrap_err();
    assert!(error.kind == ErrorKind::Refused && error.cause.contains("ASSENT_PUBLIC_URL"));
    file.url = "https://gateway.example/files/1".parse().ok();
    rig.bot.upload(rig.envelope(&place), &file).await.unwrap();
    assert_eq!(
        rig.seen(&place),
        ["plan.pdf\nhttps://gateway.example/files/1"]
    );
}

#[tokio::test]
async fn five_messages_are_one_free_reply_or_else_one_push() {
    let rig = rig().await;
    let event = question(&rig).await;
    let part = rig.bot.render(&Text::Plain("one".into())).remove(0);
    let items = [BatchItem::Message(Outbound::new(&part, Purpose::Reply)); 5];
    for pushes in [0, 1] {
        let sending = rig.bot.send_batch(rig.envelope_for(&event), &items);
        let sent = sending.await.unwrap();
        assert_eq!(rig.double.state().pushes, pushes);
        let last = rig.double.posts(&event.place).pop().unwrap();
        assert_eq!((sent.len(), &sent[4].id), (5, &last.id));
    }
}

#[tokio::test]
async fn a_prompt_is_a_bubble_unless_it_is_long_or_that_is_refused() {
    let rig = rig().await;
    for (words, refuses_flex, kind) in [
        ("🎉".repeat(1000), false, "flex"),
        ("🎉".repeat(1001), false, "text"),
        ("Restart api?".to_owned(), true, "text"),
    ] {
        rig.double.state().refuses_flex = refuses_flex;
        let event = question(&rig).await;
        rig.answer(&event, &words, Purpose::Prompt).await.unwrap();
        let post = rig.double.posts(&event.place).remove(0);
        assert_eq!((post.shown.text, post.buttons.len()), (words, 2));
        let state = rig.double.state();
        assert_eq!(state.payloads.last().unwrap()["messages"][0]["type"], kind);
        assert_eq!(state.pushes, 0);
    }
}

#[tokio::test]
async fn an_answer_in_a_group_quotes_its_question() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let event = rig.hear(&ana, &group, Act::Mention("uptime?")).await;
    answer(&rig, &event, "Up.").await.unwrap();
    let quote = format!("quote{}", message_of(&event).id.as_ref().unwrap());
    let state = rig.double.state();
    assert_eq!(state.payloads[0]["messages"][0]["quoteToken"], quote);
    assert_eq!(state.pushes, 0);
}

#[tokio::test]
async fn a_token_that_an_earlier_version_queued_is_still_a_free_reply() {
    let rig = rig().await;
    let mut event = question(&rig).await;
    let place = event.place.clone();
    rig.double.state().reply_tokens.insert("old".into(), place);
    event.reply_token = Some(ReplyToken("old".into()));
    answer(&rig, &event, "Up.").await.unwrap();
    assert_eq!(rig.double.state().pushes, 0);
}

#[tokio::test]
async fn a_retry_that_has_grown_says_how_many_went_the_first_time() {
    let rig = rig().await;
    let place = question(&rig).await.place;
    let part = rig.bot.render(&Text::Plain("one".into())).remove(0);
    let items = [BatchItem::Message(Outbound::new(&part, Purpose::Reply)); 3];
    let envelope = rig.envelope(&place);

    rig.bot.send_batch(envelope, &items[..2]).await.unwrap();
    let again = rig.bot.send_batch(envelope, &items).await.unwrap();
    assert_eq!((again.len(), rig.double.state().pushes), (2, 1));
}
