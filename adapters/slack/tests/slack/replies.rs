//! What is sent and fetched, beyond the contract.

use assent_adapter::{ErrorKind, Text};
use assent_contract::{Act, Double, KeepsPayloads, message_of};
use tokio::net::TcpListener;

use crate::rig;

#[tokio::test]
async fn a_models_text_keeps_its_tables_and_code_and_loses_its_pings_and_pictures() {
    let rig = rig("webhook").await;
    for (markdown, block) in [
        (
            "Now:\n\n| a | b |\n|--|--|\n| `x\\|y` | **<!here>** |\n| | z |\n\nend",
            "Now:\n\n| a | b |\n|---|---|\n| `x\\|y` | **&lt;!here&gt;** |\n|  | z |\n\nend",
        ),
        (
            "````html\n<!DOCTYPE html> <!channel> ```\n````",
            "````html\n<!DOCTYPE html> <\u{200b}!channel> ```\n````",
        ),
        (
            "See\\!![chart](https://example.com/c_(1).png), @Here",
            "See\\![chart](https://example.com/c_%281%29.png), @\u{200b}Here",
        ),
        (
            "snake_case, \\_a\\_, ~5 ms, &amp;lt;",
            "snake_case, \\_a\\_, ~5 ms, &amp;lt;",
        ),
    ] {
        let parts = rig.bot.render(&Text::Markdown(markdown.into()));
        assert_eq!(parts[0].markup, block);
    }
}

#[tokio::test]
async fn a_refused_markdown_block_goes_whole_in_sections() {
    let rig = rig("webhook").await;
    let place = rig.double.person().await.direct;
    rig.double.change(|state| state.refuses_markdown = true);
    let text = Text::Markdown("**word** <!here> ".repeat(400));
    rig.send(&place, &text, None).await.unwrap();
    let [post] = &rig.double.posts(&place)[..] else {
        panic!("it fits one message")
    };
    assert_eq!(post.shown.text.matches("word").count(), 400);
    assert!(!post.pings && !post.unfurls);
}

#[tokio::test]
async fn markdown_becomes_mrkdwn_where_its_block_is_refused() {
    let rig = rig("webhook").await;
    let place = rig.double.person().await.direct;
    rig.double.change(|state| state.refuses_markdown = true);
    for (markdown, mrkdwn) in [
        (
            "# Status\n**up**, *mostly*, ~~down~~ `a<b`",
            "*Status*\n\n*up*, _mostly_, ~down~ `a&lt;b`",
        ),
        (
            "<!channel> ask <@U0AAA>, see [runbook](https://example.com/r?a=1&b=2)",
            "&lt;!channel&gt; ask &lt;@U0AAA&gt;, see <https://example.com/r?a=1&amp;b=2|runbook>",
        ),
        (
            "> quoted\n\n```sh\nls *.rs\n```",
            "> quoted\n\n```\nls *.rs\n```",
        ),
        ("これは**重要**です", "これは\u{200b}*重要*\u{200b}です"),
        (
            "**a** snake_case, 2 * 3, \\*not bold\\*",
            "*a* snake_case, 2 * 3, \u{ad}*not bold*",
        ),
    ] {
        let text = Text::Markdown(markdown.into());
        rig.send(&place, &text, None).await.unwrap();
        let sent = rig.double.payloads().pop().unwrap();
        assert_eq!(sent["blocks"][0]["text"]["text"], mrkdwn);
    }
}

#[tokio::test]
async fn plain_text_is_shown_as_it_is_in_whichever_object_carries_it() {
    let rig = rig("webhook").await;
    let traps = [
        "*a*", "_b_", "~c~", "`d`", "```e```", "x\n> f", ":tada:", "<g|h>", "&lt;", "a_b * c",
        "(*i*)",
    ];
    for text in traps.iter().flat_map(|trap| {
        [
            format!("{trap} end"),
            format!("{trap} https://example.com/_a_?b&c"),
        ]
    }) {
        let place = rig.double.person().await.direct;
        rig.say(&place, &text).await.unwrap();
        assert_eq!(rig.seen(&place), [text]);
    }
    let link = rig
        .bot
        .render(&Text::Plain("Sign in: https://example.com/in/_a_".into()));
    assert_eq!(link[0].markup, "Sign in: <https://example.com/in/_a_>");
}

#[tokio::test]
async fn a_full_part_in_a_wide_script_can_be_edited() {
    let rig = rig("webhook").await;
    let place = rig.double.person().await.direct;
    let sent = rig.say(&place, "thinking").await.unwrap();
    let part = rig.bot.render(&Text::Plain("語".repeat(3000))).remove(0);
    rig.bot.edit(&place, &sent.id, &part).await.unwrap();
    assert_eq!(rig.seen(&place), ["語".repeat(3000)]);
}

#[tokio::test]
async fn a_refusal_under_http_200_is_a_failure_of_the_right_kind() {
    let rig = rig("webhook").await;
    let place = rig.double.person().await.direct;
    for (code, kind, advice) in [
        ("not_in_channel", ErrorKind::Refused, "invite the bot"),
        ("missing_scope", ErrorKind::Refused, "some:scope"),
        ("internal_error", ErrorKind::ServerError, "internal_error"),
        ("rate_limited", ErrorKind::TryLater(None), "rate_limited"),
        ("token_revoked", ErrorKind::BadSettings, "bot_token"),
    ] {
        rig.double
            .change(|state| state.failing.insert("chat.postMessage", code));
        let error = rig.say(&place, "hello").await.unwrap_err();
        assert!(
            error.kind == kind && error.cause.contains(advice),
            "{error:?}"
        );
    }
}

#[tokio::test]
async fn a_sign_in_page_is_not_a_file_and_the_token_stays_with_slack() {
    let rig = rig("webhook").await;
    let ana = rig.double.person().await;
    let event = rig
        .hear(
            &ana,
            &ana.direct,
            Act::Attach {
                name: "a.png",
                media_type: "image/png",
                bytes: b"png",
            },
        )
        .await;
    let file = &message_of(&event).attachments[0];

    rig.double
        .change(|state| state.files.get_mut(&file.handle).unwrap().locked = true);
    assert!(
        rig.bot
            .download(file, 1000)
            .await
            .unwrap_err()
            .cause
            .contains("files:read")
    );

    let stranger = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/a.png", stranger.local_addr().unwrap());
    rig.double
        .change(|state| state.files.get_mut(&file.handle).unwrap().url = Some(url));
    tokio::select! {
        _ = stranger.accept() => panic!("the address was followed"),
        result = rig.bot.download(file, 1000) => {
            assert_eq!(result.unwrap_err().kind, ErrorKind::Refused);
        }
    }
}

#[test]
fn only_slacks_own_hosts_are_followed() {
    let api = "https://proxy.example:8443/api".parse().unwrap();
    let followed =
        |address| assent_adapter::platform_address(address, &api, &["slack.com"]).is_ok();
    for address in [
        "https://files.slack.com/a",
        "wss://slack.com/link",
        "https://proxy.example:8443/a",
    ] {
        assert!(followed(address), "{address}");
    }
    for address in [
        "http://files.slack.com/a",
        "https://notslack.com/a",
        "https://slack.com.other.example/a",
        "https://slack.com@other.example/a",
        "https://proxy.example/a",
        "",
    ] {
        assert!(!followed(address), "{address}");
    }
}
