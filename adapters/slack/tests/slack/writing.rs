//! Slack's own ways of writing emoji, tables, forwards, mentions and edits.

use assent_adapter::{Message, Piece};
use assent_contract::{Act, Double, message_of};
use assent_testkit::doubles::slack::api::ME;
use serde_json::{Value, json};

use crate::rig;

/// What the gateway hears of a direct message with these fields.
#[expect(clippy::unwrap_used, reason = "this is test code")]
async fn heard(fields: Value) -> Message {
    let rig = rig("webhook").await;
    let ana = rig.double.person().await;
    rig.deliver(&rig.double.message(&ana, &ana.direct, fields))
        .await;
    message_of(&rig.host.events().pop().unwrap()).clone()
}

#[tokio::test]
async fn an_answers_emoji_is_known_by_its_name_alone() {
    for (wire, typed) in [
        (":+1:", "👍"),
        ("<@U0BOT> :thumbsup::skin-tone-6: thanks", "👍🏿 thanks"),
        (":-1::skin-tone-2:", "👎🏻"),
        (":white_check_mark:", "✅"),
        ("<@U0BOT> :shipit:", ":shipit:"),
        ("why a[:-1:]", "why a[:-1:]"),
    ] {
        assert_eq!(heard(json!({ "text": wire })).await.text, typed);
    }
}

#[tokio::test]
async fn a_table_keeps_its_rows_its_numbers_and_its_empty_cells() {
    let word = |text| json!({ "type": "raw_text", "text": text });
    let section = json!({ "type": "rich_text_section", "elements": [{ "text": "a|b" }] });
    let rich = json!({ "type": "rich_text", "elements": [section] });
    let rows = json!([
        [word("service"), word("note"), word("replicas")],
        [rich, null, { "type": "raw_number", "value": 417 }],
        [word("web"), word(""), { "type": "raw_number", "value": 0.5, "text": "50%" }],
    ]);
    let blocks = json!([{ "type": "table", "rows": rows }]);
    for fields in [
        json!({ "text": "see", "attachments": [{ "fallback": "none", "blocks": blocks }] }),
        json!({ "text": "see", "blocks": blocks }),
    ] {
        let message = heard(fields).await;
        let table = "| service | note | replicas |\n| a\\|b |  | 417 |\n| web |  | 50% |";
        assert_eq!(message.text, format!("see\n{table}"));
        assert!(!message.secondhand && message.quoted.is_empty());
    }
}

#[tokio::test]
async fn only_a_shared_message_is_a_forward() {
    let with = |extra| heard(json!({ "text": "!post see", "attachments": [extra] }));
    let preview = with(json!({ "from_url": "https://example.com", "text": "A page" })).await;
    assert!(!preview.secondhand && preview.reply_to.is_none() && preview.quoted.is_empty());

    let link = with(json!({ "is_msg_unfurl": true, "from_url": "x", "text": "disk full" })).await;
    assert!(!link.secondhand);
    assert_eq!(link.quoted[0].text, "disk full");

    let files = json!([{ "id": "F1" }]);
    let share = with(json!({ "is_share": true, "is_msg_unfurl": true, "files": files })).await;
    assert!(share.secondhand);
    assert_eq!(share.reply_to.unwrap().attachments[0].handle, "F1");
}

#[tokio::test]
async fn a_text_that_slack_may_have_split_is_a_piece() {
    let long = heard(json!({ "text": "log line\n".repeat(440) })).await;
    assert_eq!(long.piece, Some(Piece::Paste { is_full: false }));
    assert_eq!(heard(json!({ "text": "hello" })).await.piece, None);
}

#[tokio::test]
async fn an_edit_that_mentions_the_bot_has_its_originals_id_and_a_preview_of_a_link_is_none() {
    let rig = rig("webhook").await;
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    let original = rig.hear(&ana, &group, Act::Say("status?")).await;
    let text = format!("<@{ME}> status?");
    let mut changed = json!({ "user": ana.account, "text": text, "ts": message_of(&original).id });
    let change = |changed: &Value| {
        let fields = json!({ "subtype": "message_changed", "message": changed });
        rig.double.message(&ana, &group, fields)
    };
    assert_eq!(rig.outcome(&ana, &group, &change(&changed)).await, []);

    changed["edited"] = json!({ "user": ana.account });
    let mut copies = change(&changed);
    copies.extend(rig.double.message(&ana, &group, changed));
    let heard = rig.outcome(&ana, &group, &copies).await;
    assert_eq!(heard.len(), 3);
    for edit in heard {
        assert_eq!((&edit.id, &edit.place), (&original.id, &original.place));
        assert_eq!(message_of(&edit).edit.unwrap().first_sent_at, 1_700_000_000);
    }
}

#[tokio::test]
async fn mentions_get_names_and_a_threads_files_are_listed() {
    let rig = rig("webhook").await;
    let named = rig
        .bot
        .with_names("ask @U0ANA, @here or a@Up.example")
        .await;
    assert_eq!(named, "ask @ana (U0ANA), @here or a@Up.example");

    let ana = rig.double.person().await;
    let thread = rig.double.thread(&rig.double.group().await).await.unwrap();
    let files = json!([{ "id": "F1" }]);
    let root = json!({ "ts": thread.topic, "user": "U0BOB", "text": "<@U0ANA>", "files": files });
    rig.double.change(|state| state.thread = vec![root]);
    let question = rig.hear(&ana, &thread, Act::Mention("why?")).await;
    let context = rig.bot.context(&question).await.unwrap();
    assert_eq!(context[0].text, "@ana (U0ANA)");
    assert_eq!(context[0].attachments[0].handle, "F1");
}

#[tokio::test]
async fn an_uninstall_is_reported_if_the_token_is_gone() {
    for event in [
        json!({ "type": "app_uninstalled" }),
        json!({ "type": "tokens_revoked", "tokens": { "bot": [ME] } }),
    ] {
        let rig = rig("webhook").await;
        let payloads = vec![json!({ "type": "event_callback", "event": event })];
        rig.deliver(&payloads).await;
        assert!(rig.host.revocations().is_empty(), "it was installed again");
        rig.double.revoke();
        rig.deliver(&payloads).await;
        assert!(rig.host.revocations()[0].contains("uninstalled"));
    }
}
