//! What is heard and said, beyond the contract.

use assent_adapter::{Attachment, ErrorKind, Place, Text, Verdict};
use assent_contract::{Act, Double, message_of};
use assent_testkit::doubles::discord::{
    api::{ME, OWN_ROLE},
    channel,
};
use axum::http::StatusCode;
use serde_json::json;
use tokio::net::TcpListener;

use crate::rig;

#[tokio::test]
async fn each_way_to_mention_the_bot_is_removed() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    for (wire, typed, mentioned) in [
        (format!("<@!{ME}>, yes"), "yes", true),
        (format!("<@&{OWN_ROLE}> yes"), "yes", true),
        (format!("hi <@{ME}> ask <@55>"), "hi ask @ops", true),
        ("<@&4242> ask <@55>".to_owned(), "@oncall ask @ops", false),
    ] {
        let fields = json!({
            "content": wire,
            "mention_roles": ["4242", OWN_ROLE],
            "mentions": [{ "id": "55", "username": "ops" }],
        });
        let heard = rig
            .outcome(&ana, &group, &rig.double.message(&ana, &group, fields))
            .await;
        assert_eq!(
            (
                message_of(&heard[0]).text.as_str(),
                message_of(&heard[0]).mentioned
            ),
            (typed, mentioned)
        );
    }
}

#[tokio::test]
async fn notices_webhooks_and_unreadable_events_are_dropped_and_block_nothing() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    for fields in [
        json!({ "content": "yes", "type": 18 }),
        json!({ "content": "yes", "type": 200 }),
        json!({ "content": "yes", "webhook_id": "9" }),
        json!({ "content": "" }),
        json!({ "content": "yes", "author": 7 }),
        json!({ "content": "yes", "channel_id": "404" }),
    ] {
        assert_eq!(
            rig.outcome(&ana, &group, &rig.double.message(&ana, &group, fields))
                .await,
            []
        );
    }
    assert_eq!(
        rig.host.chatter().len(),
        2,
        "somebody spoke in the webhook's message, and in the blank one"
    );
}

#[tokio::test]
async fn a_reply_carries_the_alert_and_a_forward_is_secondhand() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let embed = json!({
        "title": "Disk full",
        "description": "on db-1",
        "fields": [{ "name": "Severity", "value": "high" }],
        "footer": { "text": "Pager" },
        "image": { "url": "https://example.com/graph.png" },
    });
    let layout = json!([{ "type": 17, "components": [{ "type": 10, "content": "since 09:00" }] }]);
    let author = json!({ "id": "7", "username": "pager", "bot": true });
    let (_, alert) = rig.double.message(
        &ana,
        &group,
        json!({ "author": author, "embeds": [embed], "components": layout }),
    );
    let reply = json!({ "type": 19, "content": "look into this", "referenced_message": alert });
    let heard = rig
        .outcome(&ana, &group, &rig.double.message(&ana, &group, reply))
        .await;
    let quote = message_of(&heard[0]).reply_to.clone().unwrap();
    assert_eq!(
        quote.text,
        "Disk full\non db-1\nSeverity\nhigh\nPager\nsince 09:00"
    );
    assert_eq!(
        (quote.author.as_deref(), quote.ours),
        (Some("pager"), false)
    );

    let forward = json!({ "message_snapshots": [{ "message": { "content": "YES" } }] });
    let heard = rig
        .outcome(
            &ana,
            &ana.direct,
            &rig.double.message(&ana, &ana.direct, forward),
        )
        .await;
    let message = message_of(&heard[0]);
    assert!(message.secondhand && message.text.is_empty());
    assert_eq!(message.reply_to.as_ref().unwrap().text, "YES");

    let (_, forward) = rig.double.message(
        &ana,
        &group,
        json!({ "message_snapshots": [{ "message": { "content": "Disk full" } }] }),
    );
    let reply = json!({ "type": 19, "content": "what is this?", "referenced_message": forward });
    let heard = rig
        .outcome(&ana, &group, &rig.double.message(&ana, &group, reply))
        .await;
    assert_eq!(
        message_of(&heard[0]).reply_to.as_ref().unwrap().text,
        "Disk full"
    );
}

#[tokio::test]
async fn context_is_the_root_and_the_latest_messages() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    // A thread's root is in its parent; a forum post's is in the thread.
    for root_in_parent in [true, false] {
        let thread = rig.double.thread(&group).await.unwrap();
        let root = json!({ "id": channel(&thread), "embeds": [{ "title": "Disk full" }] });
        rig.deliver(
            &rig.double
                .message(&ana, if root_in_parent { &group } else { &thread }, root),
        )
        .await;
        for n in 0..30 {
            rig.deliver(
                &rig.double
                    .event(&ana, &thread, Act::OtherBot(&format!("reply {n}")))
                    .unwrap(),
            )
            .await;
        }
        let context = rig
            .bot
            .context(
                &rig.hear(&ana, &thread, Act::Mention("look into this"))
                    .await,
            )
            .await
            .unwrap();
        let expected: Vec<_> = ["Disk full".to_owned()]
            .into_iter()
            .chain((10..30).map(|n| format!("reply {n}")))
            .collect();
        assert_eq!(
            context
                .into_iter()
                .map(|quote| quote.text)
                .collect::<Vec<_>>(),
            expected
        );
    }
}

#[tokio::test]
async fn a_slash_command_is_stored_then_acknowledged_in_private() {
    let rig = rig().await;
    let commands = rig.double.change(|state| state.commands.clone());
    assert_eq!(
        (&commands[0]["name"], &commands[0]["options"]),
        (&json!("help"), &json!([]))
    );
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let data = json!({
        "name": "connect",
        "options": [{ "name": commands[1]["options"][0]["name"], "value": "ABCD-EFGH" }],
    });

    rig.host.refuse(true);
    rig.deliver(
        &rig.double
            .interaction(&ana, &group, json!({ "type": 2, "data": data })),
    )
    .await;
    rig.host.until_refused().await;
    assert!(rig.double.state.borrow().answers.is_empty());
    rig.host.refuse(false);

    let heard = rig.host.heard(|_| true).await;
    assert_eq!(
        (
            message_of(&heard).text.as_str(),
            message_of(&heard).mentioned
        ),
        ("/connect ABCD-EFGH", true)
    );
    assert_eq!(
        (&heard.place, heard.direct),
        (&rig.hear(&ana, &group, Act::Say("yes")).await.place, false)
    );
    let answers = rig.double.change(|state| state.answers.clone());
    assert_eq!(
        (
            answers.len(),
            &answers[0]["type"],
            &answers[0]["data"]["flags"]
        ),
        (1, &json!(4), &json!(64))
    );
    assert!(!answers[0].to_string().contains("ABCD"));
}

#[tokio::test]
async fn a_press_in_a_thread_is_acknowledged_and_a_late_one_still_counts() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let thread = rig.double.thread(&group).await.unwrap();
    rig.send(&thread, &Text::Plain("Restart api?".into()), Some("k7"))
        .await
        .unwrap();
    let prompt = rig.double.posts(&thread).remove(0);
    assert_eq!(
        rig.hear(&ana, &thread, Act::Press(&prompt, Verdict::Yes))
            .await
            .place,
        thread
    );
    assert_eq!(rig.double.state.borrow().answers[0]["type"], 6);

    let expired = (
        StatusCode::NOT_FOUND,
        json!({ "code": 10062, "message": "Unknown interaction" }),
    );
    rig.double
        .change(|state| state.failure = Some(("POST/interactions", expired)));
    rig.hear(&ana, &thread, Act::Press(&prompt, Verdict::No))
        .await;
    assert_eq!(rig.host.connections(), 1);
}

#[tokio::test]
async fn markdown_becomes_discords_own() {
    let rig = rig().await;
    for (markdown, markup) in [
        (
            "# Status\n**up**, _mostly_, ~~down~~ `a*b`",
            "**Status**\n\n**up**, *mostly*, ~~down~~ `a*b`",
        ),
        (
            "@everyone deploy done, cc <@&4242>",
            "@everyone deploy done, cc \\<@&4242>",
        ),
        (
            "[runbook](https://example.com/r_(1)) https://example.com/a_b",
            "[runbook](<https://example.com/r_%281%29>) <https://example.com/a_b>",
        ),
        (
            "[https://bank.example](https://other.example)",
            "https\\://bank.example (<https://other.example>)",
        ),
        ("````md\n```\n````", "```md\n`\u{200b}`\u{200b}`\n```"),
    ] {
        assert_eq!(
            rig.bot.render(&Text::Markdown(markdown.into()))[0].markup,
            markup
        );
    }
}

#[tokio::test]
async fn a_refusal_is_of_the_right_kind() {
    let rig = rig().await;
    let place = rig.double.person().await.direct;
    for (status, body, kind, cause) in [
        (
            StatusCode::FORBIDDEN,
            json!({ "code": 50013, "message": "Missing Permissions" }),
            ErrorKind::Refused,
            "50013",
        ),
        (
            StatusCode::BAD_GATEWAY,
            json!(null),
            ErrorKind::ServerError,
            "502",
        ),
        (
            StatusCode::TOO_MANY_REQUESTS,
            json!({ "retry_after": -1 }),
            ErrorKind::TryLater(None),
            "429",
        ),
    ] {
        rig.double
            .change(|state| state.failure = Some(("POST", (status, body))));
        let error = rig.say(&place, "hello").await.unwrap_err();
        assert!(
            error.kind == kind && error.cause.contains(cause),
            "{error:?}"
        );
    }
    assert_eq!(
        rig.say(&Place::room("../users/@me"), "hello")
            .await
            .unwrap_err()
            .kind,
        ErrorKind::Refused
    );
}

#[tokio::test]
async fn a_file_is_fetched_from_discord_only() {
    let rig = rig().await;
    let stranger = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let handle = format!("http://{}/a.png", stranger.local_addr().unwrap());
    let file = Attachment {
        name: None,
        media_type: None,
        size: None,
        handle,
    };
    tokio::select! {
        _ = stranger.accept() => panic!("the address was followed"),
        result = rig.bot.download(&file, 1000) => {
            assert_eq!(result.unwrap_err().kind, ErrorKind::Refused);
        }
    }
}

#[tokio::test]
async fn a_channels_latest_messages_come_oldest_first_with_authors_and_times() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    for text in ["one", "two", "three"] {
        rig.hear(&ana, &group, Act::Say(text)).await;
    }
    assert!(rig.bot.reads_rooms());
    let latest = rig.bot.latest_messages(&group.room, 4).await.unwrap();
    // The rig follows each message with a mark of its own.
    let said = latest.iter().step_by(2);
    let texts: Vec<_> = said.map(|quote| quote.text.as_str()).collect();
    assert_eq!(texts, ["two", "three"]);
    assert_eq!(latest[0].account, Some(ana.account));
    assert!(latest[0].sent_at.is_some());
}
