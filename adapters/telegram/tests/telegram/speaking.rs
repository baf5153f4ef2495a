//! What the adapter sends to Telegram.

use assent_adapter::{ErrorKind, File, Purpose, Text};
use assent_contract::{Act, Double, message_of};
use assent_testkit::doubles::telegram::api::{ApiFault, TOKEN};
use serde_json::json;

use crate::rig;

const BAD_MARKUP: ApiFault = ApiFault::Error(
    400,
    "Bad Request: can't parse entities: Unsupported start tag",
);

#[tokio::test]
async fn angle_brackets_are_shown_as_they_are() {
    let rig = rig("webhook").await;
    let place = rig.double.person().await.direct;
    let text = Text::Markdown("**Owner:** Kit <kit@example.org>, load < 5 & rising".into());
    rig.send(&place, &text, None).await.unwrap();
    assert_eq!(
        rig.seen(&place),
        ["Owner: Kit kit@example.org, load < 5 & rising"]
    );
    assert_eq!(rig.double.calls("sendmessage").await.len(), 1);
}

#[tokio::test]
async fn refused_markup_goes_once_more_as_plain_text() {
    let rig = rig("webhook").await;
    let place = rig.double.person().await.direct;
    let text = Text::Markdown("🎉 **a < b**, @some_user".into());
    rig.double.fail_next(BAD_MARKUP);
    rig.send(&place, &text, Some("k7m2p9")).await.unwrap();
    let post = rig.double.posts(&place).remove(0);
    assert_eq!(
        (post.shown.text.as_str(), post.buttons.len()),
        ("🎉 a < b, @some_user", 2)
    );
    assert!(!post.pings && !post.unfurls);

    rig.double.fail_next(BAD_MARKUP);
    rig.double.fail_next(BAD_MARKUP);
    assert_eq!(
        rig.send(&place, &text, None).await.unwrap_err().kind,
        ErrorKind::Refused
    );
    assert_eq!(rig.double.calls("sendmessage").await.len(), 4);
}

#[tokio::test]
async fn a_code_block_is_reopened_in_the_next_part() {
    let rig = rig("webhook").await;
    let place = rig.double.person().await.direct;
    let log: Vec<_> = (0..80)
        .map(|n| format!("12:00:{n:02} <worker> {}", "retry & wait ".repeat(5).trim()))
        .collect();
    let text = format!(
        "{}\n\n```log\n{}\n```",
        "prose ".repeat(650),
        log.join("\n")
    );
    rig.send(&place, &Text::Markdown(text), None).await.unwrap();
    let code: Vec<_> = rig
        .double
        .posts(&place)
        .into_iter()
        .skip(1)
        .filter_map(|post| post.shown.code)
        .collect();
    assert_eq!((code.len(), code.join("\n")), (2, log.join("\n")));
}

#[tokio::test]
async fn a_username_is_shown_as_code_and_an_address_stays_whole() {
    let rig = rig("webhook").await;
    let markup = |text| rig.bot.render(&text).remove(0).markup;
    assert_eq!(
        markup(Text::Markdown("@**ops_team**".into())),
        "<code>@</code><b>ops_team</b>"
    );
    assert_eq!(
        markup(Text::Plain("x://@ops_team".into())),
        "x://<code>@ops_team</code>"
    );
    assert_eq!(
        markup(Text::Plain("@ops@team".into())),
        "<code>@ops</code><code>@team</code>"
    );
    assert_eq!(
        markup(Text::Markdown("[@ops_team](http://nowhere)".into())),
        "<code>@ops_team</code>"
    );
    assert_eq!(
        markup(Text::Plain("ana@acme.example @ 9".into())),
        "ana@acme.example @ 9"
    );
    let url = "https://social.example/@acme/1";
    assert_eq!(
        markup(Text::Plain(format!("Done: {url}."))),
        format!("Done: <a href=\"{url}\">{url}</a>.")
    );
}

#[tokio::test]
async fn a_send_whose_answer_is_lost_is_unknown_and_not_repeated() {
    let rig = rig("webhook").await;
    let place = rig.double.person().await.direct;
    rig.double.fail_next(ApiFault::LostAnswer);
    let error = rig.say(&place, "once").await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unknown);
    assert!(!error.cause.contains(TOKEN));
    assert_eq!(rig.seen(&place), ["once"]);
}

#[tokio::test]
async fn each_error_has_its_kind_and_no_token() {
    let rig = rig("webhook").await;
    let place = rig.double.person().await.direct;
    for (status, description, kind) in [
        (
            403,
            "Forbidden: bot was blocked by the user",
            ErrorKind::Refused,
        ),
        (403, "Forbidden: a reason that is new", ErrorKind::Refused),
        (400, "Bad Request: chat not found", ErrorKind::Refused),
        (
            401,
            "Unauthorized: bot can't initiate conversation with a user",
            ErrorKind::Refused,
        ),
        (
            401,
            "Unauthorized: invalid token specified",
            ErrorKind::BadSettings,
        ),
        (404, "Not Found", ErrorKind::BadSettings),
        (
            409,
            "Conflict: terminated by setWebhook request",
            ErrorKind::TryLater(None),
        ),
        (502, "Bad Gateway", ErrorKind::ServerError),
        (504, "a proxy's own words", ErrorKind::ServerError),
        (503, "Service Unavailable", ErrorKind::TryLater(None)),
        (400, TOKEN, ErrorKind::Unknown),
    ] {
        rig.double.fail_next(ApiFault::Error(status, description));
        let error = rig.say(&place, "hello").await.unwrap_err();
        assert_eq!(error.kind, kind, "{description}");
        assert!(!error.cause.contains(TOKEN));
    }
}

#[tokio::test]
async fn a_send_follows_a_group_to_its_new_id() {
    let rig = rig("webhook").await;
    let old = rig.double.group().await;
    let new = rig.double.group().await;
    let new_id: i64 = new.room.as_str().parse().unwrap();
    rig.double.fail_next(ApiFault::Advice(
        400,
        json!({ "migrate_to_chat_id": new_id }),
    ));
    rig.say(&old, "still here").await.unwrap();
    assert_eq!(rig.seen(&new), ["still here"]);
    assert_eq!(rig.host.moves(), [(old.room, new.room)]);
}

#[tokio::test]
async fn a_picture_that_is_no_photo_goes_as_a_document_to_its_topic() {
    let rig = rig("webhook").await;
    let topic = rig.double.thread(&rig.double.group().await).await.unwrap();
    let file = File {
        name: "tall.png".into(),
        media_type: "image/png".into(),
        bytes: "png".into(),
        url: None,
    };
    rig.double.fail_next(ApiFault::Error(
        400,
        "Bad Request: PHOTO_INVALID_DIMENSIONS",
    ));
    rig.bot.upload(rig.envelope(&topic), &file).await.unwrap();
    assert_eq!(rig.double.uploads(&topic).len(), 1);
    assert_eq!(
        rig.double.calls("senddocument").await[0]["file_name"],
        "tall.png"
    );
}

#[tokio::test]
async fn an_answer_replies_to_its_question_in_a_group_even_if_that_was_deleted() {
    let rig = rig("webhook").await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let question = rig.hear(&ana, &group, Act::Mention("uptime?")).await;
    let id = message_of(&question).id.as_ref().unwrap();
    let id: i64 = id.as_str().parse().unwrap();
    rig.double.state.send_modify(|state| {
        state.deleted.insert(id);
    });
    rig.answer(&question, "Up.", Purpose::Reply).await.unwrap();
    let direct = rig.hear(&ana, &ana.direct, Act::Say("uptime?")).await;
    rig.answer(&direct, "Up.", Purpose::Reply).await.unwrap();

    let sent = rig.double.calls("sendmessage").await;
    assert_eq!(sent[0]["reply_parameters"]["message_id"], id);
    assert!(sent[1]["reply_parameters"].is_null());
}

#[tokio::test]
async fn a_private_chat_gets_drafts_that_leave_no_message_and_a_group_gets_none() {
    let rig = rig("webhook").await;
    let place = rig.double.person().await.direct;
    let starting = rig.bot.start_stream(rig.envelope(&place), "It is");
    let stream = starting.await.unwrap();
    let updating = rig
        .bot
        .update_stream(&place, &stream, "It is", "It is **up**");
    updating.await.unwrap();
    let drafts = rig.double.calls("sendmessagedraft").await;
    assert_eq!(drafts[0]["draft_id"], drafts[1]["draft_id"]);
    assert_eq!(drafts[1]["text"], "It is <b>up</b>");
    assert!(!stream.leaves_message && rig.seen(&place).is_empty());

    let group = rig.double.group().await;
    let started = rig.bot.start_stream(rig.envelope(&group), "It is").await;
    assert_eq!(started.unwrap_err().kind, ErrorKind::Refused);
}
