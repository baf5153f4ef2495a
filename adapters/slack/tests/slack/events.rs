//! What is heard, beyond the contract.

use assent_adapter::{AccountId, Content, Piece, Place, Text, TopicId, Verdict};
use assent_contract::{Act, Double, Rig, message_of};
use assent_testkit::doubles::slack::{SlackDouble, api::ME};
use serde_json::json;

use crate::rig;

#[tokio::test]
async fn both_copies_of_a_mention_are_one_event_in_its_own_thread() {
    let rig = rig("webhook").await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let files = json!([{ "id": "F1", "file_access": "check_file_info" }]);
    let fields = json!({
        "text": format!("<@{ME}> see"),
        "ts": "1700000000.000100",
        "subtype": "file_share",
        "files": files,
    });
    let heard = rig
        .outcome(&ana, &group, &rig.double.message(&ana, &group, fields))
        .await;
    assert_eq!(heard.len(), 2);
    assert_eq!(
        (&heard[0].id, &heard[0].place),
        (&heard[1].id, &heard[1].place)
    );
    assert_eq!(
        message_of(&heard[0]).piece,
        Some(Piece::Preview),
        "it lacks the file"
    );
    assert_eq!(
        heard[0].place.topic,
        Some(TopicId::new("1700000000.000100"))
    );
    assert_eq!(message_of(&heard[1]).attachments.len(), 1);
}

#[tokio::test]
async fn any_event_of_a_channel_tells_whether_it_is_in_slack_connect() {
    let rig = rig("webhook").await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    for (at, is_shared) in [(1_700_000_000, true), (1_700_000_060, false)] {
        let mut joined = rig.double.event(&ana, &group, Act::Say("joined")).unwrap();
        joined[0]["event"]["subtype"] = "channel_join".into();
        joined[0]["is_ext_shared_channel"] = is_shared.into();
        joined[0]["event_time"] = at.into();
        assert_eq!(rig.outcome(&ana, &group, &joined).await, []);
        let told = rig.host.sharing(&group.room).unwrap();
        assert_eq!((told.at, told.is_shared), (at, is_shared));
    }
}

#[tokio::test]
async fn in_a_shared_channel_the_authorization_names_the_installation() {
    let rig = rig("webhook").await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let mut ours = rig
        .double
        .event(&ana, &group, Act::Say("from a guest"))
        .unwrap();
    ours[0]["team_id"] = "T0GUEST".into();
    ours[0]["enterprise_id"] = "E0GUEST".into();
    assert_eq!(rig.outcome(&ana, &group, &ours).await.len(), 1);

    let mut theirs = rig
        .double
        .event(&ana, &group, Act::Say("for their copy of the app"))
        .unwrap();
    theirs[0]["authorizations"][0]["team_id"] = "T0GUEST".into();
    assert_eq!(rig.outcome(&ana, &group, &theirs).await, []);
}

#[tokio::test]
async fn a_bot_installed_for_a_whole_grid_hears_each_workspace() {
    let workspace = SlackDouble::start("webhook").await;
    workspace.change(|state| state.enterprise = Some("E0GRID"));
    let rig = Rig::start(&assent_slack::Slack, workspace).await;
    let mut ana = rig.double.person().await;
    ana.account = AccountId::new("W0ANA");
    for (enterprise, words) in [("E0OTHER", "theirs"), ("E0GRID", "ours")] {
        let mut event = rig
            .double
            .event(&ana, &ana.direct, Act::Say(words))
            .unwrap();
        event[0]["authorizations"] = json!([{
            "enterprise_id": enterprise,
            "team_id": null,
            "is_enterprise_install": true,
        }]);
        rig.deliver(&event).await;
    }
    let mut command = rig.double.command(&ana, &ana.direct, "help");
    command[0]["is_enterprise_install"] = "true".into();
    command[0]["enterprise_id"] = "E0GRID".into();
    rig.deliver(&command).await;
    let heard = rig.host.events();
    assert_eq!(
        heard
            .iter()
            .map(|event| message_of(event).text.as_str())
            .collect::<Vec<_>>(),
        ["ours", "/help"]
    );
    assert_eq!(heard[0].sender.as_ref().unwrap().id, ana.account);
}

#[tokio::test]
async fn text_is_read_as_it_was_typed() {
    let rig = rig("webhook").await;
    let ana = rig.double.person().await;
    let emoji = json!({ "type": "emoji", "name": "+1", "unicode": "1f44d-1f3fd", "skin_tone": 4 });
    let blocks = json!([{
        "type": "rich_text",
        "elements": [{ "type": "rich_text_section", "elements": [emoji] }],
    }]);
    for (wire, typed) in [
        ("<@U0BOT>: yes", "yes"),
        ("yes <@U0BOT|assent>", "yes"),
        (
            "hi <@U0BOT> ask <@U0ANA> in <#C1|ops> <!here>",
            "hi ask @U0ANA in #ops @here",
        ),
        ("&lt;@U0BOT&gt;", "<@U0BOT>"),
        ("connect <tel:23456789|2345-6789>", "connect 2345-6789"),
        (
            "<http://example.com|example.com> <mailto:a@example.com|a@example.com>",
            "example.com a@example.com",
        ),
        (
            "<https://example.com/?a=1&amp;b=2|the runbook>",
            "the runbook (https://example.com/?a=1&b=2)",
        ),
        (
            "<https://example.com/pricing|pricing>",
            "pricing (https://example.com/pricing)",
        ),
        (
            "<https://example.com/blog/2026/autumn|example.com/blog/…/autumn>",
            "https://example.com/blog/2026/autumn",
        ),
        (":+1::skin-tone-4:", "👍🏽"),
        ("&gt; yes", "> yes"),
    ] {
        let event =
            rig.double
                .message(&ana, &ana.direct, json!({ "text": wire, "blocks": blocks }));
        assert_eq!(
            message_of(&rig.outcome(&ana, &ana.direct, &event).await[0]).text,
            typed
        );
    }
}

#[tokio::test]
async fn edits_with_no_mention_and_notices_are_dropped() {
    let rig = rig("webhook").await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    for fields in [
        json!({ "text": "yes", "edited": { "user": ana.account } }),
        json!({ "text": "yes", "subtype": "channel_topic" }),
        json!({ "text": "yes", "user": "USLACKBOT" }),
        json!({ "text": "yes", "user": "USLACK" }),
        json!({ "text": "yes", "type": "reaction_added" }),
        json!({ "text": "yes", "channel": 7 }),
    ] {
        assert_eq!(
            rig.outcome(&ana, &group, &rig.double.message(&ana, &group, fields))
                .await,
            []
        );
    }
}

#[tokio::test]
async fn a_forward_is_secondhand_and_quoted() {
    let rig = rig("webhook").await;
    let ana = rig.double.person().await;
    let shared = json!([{ "is_share": true, "author_name": "ops", "text": "disk is full" }]);
    let event = rig.double.message(
        &ana,
        &ana.direct,
        json!({ "text": "yes", "attachments": shared }),
    );
    let heard = rig.outcome(&ana, &ana.direct, &event).await;
    assert!(message_of(&heard[0]).secondhand);
    assert_eq!(
        message_of(&heard[0]).reply_to.as_ref().unwrap().text,
        "disk is full"
    );
}

#[tokio::test]
async fn a_press_in_a_thread_is_in_that_thread() {
    let rig = rig("socket").await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let asked = rig.hear(&ana, &group, Act::Mention("restart api")).await;
    rig.send(
        &asked.place,
        &Text::Plain("Restart api?".into()),
        Some("k7"),
    )
    .await
    .unwrap();
    let prompt = rig.double.posts(&asked.place).remove(0);
    let pressed = rig
        .hear(&ana, &asked.place, Act::Press(&prompt, Verdict::Yes))
        .await;
    assert!(matches!(pressed.content, Content::Press(_)));
    assert_eq!((pressed.place, pressed.direct), (asked.place, false));
}

#[tokio::test]
async fn a_command_belongs_where_a_bare_yes_will_arrive() {
    for transport in ["socket", "webhook"] {
        let rig = rig(transport).await;
        let ana = rig.double.person().await;
        let elsewhere = Place::room("D0TWOOTHERS");
        for (typed, read) in [
            (
                "run deploy {\"if\": \"a<b\"}",
                "/run deploy {\"if\": \"a<b\"}",
            ),
            (" /new", "/new"),
            ("", "/help"),
        ] {
            let heard = rig
                .outcome(
                    &ana,
                    &ana.direct,
                    &rig.double.command(&ana, &elsewhere, typed),
                )
                .await;
            assert_eq!(message_of(&heard[0]).text, read);
            assert!(message_of(&heard[0]).mentioned && heard[0].direct);
            assert_eq!(
                heard[0].place,
                rig.hear(&ana, &ana.direct, Act::Say("yes")).await.place
            );
        }
    }
}

#[tokio::test]
async fn context_is_the_alert_and_the_latest_replies() {
    let rig = rig("webhook").await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let alert = json!({
        "ts": "1600000000.000000",
        "bot_id": "B0PAGER",
        "bot_profile": { "name": "Pager" },
        "text": "Disk full",
        "blocks": [
            { "type": "header", "text": { "type": "plain_text", "text": "Disk full" } },
            { "type": "section", "fields": [{ "type": "mrkdwn", "text": "free &lt; 1%" }] },
            {
                "type": "actions",
                "elements": [{ "type": "button", "text": { "text": "Silence" }, "value": "x" }],
            },
            {
                "type": "rich_text",
                "elements": [{
                    "type": "rich_text_section",
                    "elements": [{ "text": "on " }, { "text": "db-1" }],
                }],
            },
        ],
        "attachments": [
            { "fallback": "unused", "fields": [{ "title": "Severity", "value": "high" }] },
            { "fallback": "graph" },
        ],
    });
    let reply = |n| {
        json!({
            "ts": format!("1600000001.{n:06}"),
            "user": if n == 39 { ME } else { "U0ANA" },
            "text": format!("reply {n}"),
        })
    };
    let later =
        json!({ "ts": "1800000000.000000", "user": "U0ANA", "text": "said after the mention" });
    rig.double.change(|state| {
        state.thread = [alert]
            .into_iter()
            .chain((0..40).map(reply))
            .chain([later])
            .collect()
    });

    let thread = Place {
        room: group.room.clone(),
        topic: Some(TopicId::new("1600000000.000000")),
    };
    let context = rig
        .bot
        .context(
            &rig.hear(&ana, &thread, Act::Mention("look into this"))
                .await,
        )
        .await
        .unwrap();
    assert_eq!(
        context[0].text,
        "Disk full\nfree < 1%\non db-1\nSeverity\nhigh\ngraph"
    );
    assert_eq!(context[0].author.as_deref(), Some("Pager"));
    let replies: Vec<_> = context[1..]
        .iter()
        .map(|quote| quote.text.clone())
        .collect();
    assert_eq!(
        replies,
        (20..40).map(|n| format!("reply {n}")).collect::<Vec<_>>()
    );
    assert_eq!(
        (
            context[1].author.as_deref(),
            context[1].ours,
            context[20].ours
        ),
        (Some("ana"), false, true)
    );

    let top = rig.hear(&ana, &group, Act::Mention("hello")).await;
    assert_eq!(rig.bot.context(&top).await.unwrap(), []);
}

#[tokio::test]
async fn a_channels_latest_messages_come_oldest_first_with_authors_and_times() {
    let rig = rig("webhook").await;
    let group = rig.double.group().await;
    let post = |n| {
        let ts = format!("170000000{n}.000100");
        json!({ "ts": ts, "user": "U0ANA", "text": format!("post {n}") })
    };
    rig.double.change(|state| {
        state.history = [(group.room.to_string(), (1..=3).map(post).collect())].into();
    });
    assert!(rig.bot.reads_rooms());
    let latest = rig.bot.latest_messages(&group.room, 2).await.unwrap();
    let texts: Vec<_> = latest.iter().map(|quote| quote.text.as_str()).collect();
    assert_eq!(texts, ["post 2", "post 3"]);
    assert_eq!(latest[0].author.as_deref(), Some("ana"));
    assert_eq!(latest[0].account.as_ref().unwrap().as_str(), "U0ANA");
    assert_eq!(latest[0].sent_at, Some(1_700_000_002));
}
