//! What is shown while an answer is written: the status, and streams.

use assent_adapter::{ErrorKind, Inbound, Text, markdown::defuse};
use assent_contract::{Act, Double, Rig, message_of};
use assent_testkit::doubles::slack::{SlackDouble, api::TEAM};

use crate::rig;

const SESSION: &str = "agents.sessions.setStatus";
const ASSISTANT: &str = "assistant.threads.setStatus";

async fn question_in_channel(rig: &Rig<SlackDouble>) -> Inbound {
    let ana = rig.double.person().await;
    let group = rig.double.group().await;
    rig.hear(&ana, &group, Act::Mention("uptime?")).await
}

/// One argument of each call of a method.
fn sent(rig: &Rig<SlackDouble>, method: &str, argument: &str) -> Vec<String> {
    let state = rig.double.state.borrow();
    let calls = state.calls.iter().filter(|(called, _)| called == method);
    calls.map(|(_, it)| it[argument].clone()).collect()
}

async fn work_on(rig: &Rig<SlackDouble>, question: &Inbound) {
    let token = question.reply_token.as_ref();
    rig.bot.typing(&question.place, token).await.unwrap();
    rig.bot.stop_typing(&question.place, token).await.unwrap();
}

#[tokio::test]
async fn a_thread_shows_an_agents_status_or_else_an_assistants() {
    let rig = rig("webhook").await;
    let question = question_in_channel(&rig).await;
    work_on(&rig, &question).await;
    assert_eq!(sent(&rig, SESSION, "status"), ["processing", "active"]);
    assert!(sent(&rig, ASSISTANT, "status").is_empty());

    let thread = question.place.topic.as_ref().unwrap().as_str();
    for refusal in ["unknown_method", "not_allowed_token_type"] {
        rig.double.change(|state| {
            state.calls.clear();
            state.failing.insert(SESSION, refusal)
        });
        work_on(&rig, &question).await;
        assert_eq!(sent(&rig, ASSISTANT, "status"), ["is thinking…", ""]);
        assert_eq!(sent(&rig, ASSISTANT, "thread_ts"), [thread; 2]);
    }
}

#[tokio::test]
async fn a_plain_direct_message_gets_a_reaction_or_else_a_status() {
    let rig = rig("webhook").await;
    let ana = rig.double.person().await;
    let question = rig.hear(&ana, &ana.direct, Act::Say("uptime?")).await;
    let ts = message_of(&question).id.as_ref().unwrap().as_str();
    let token = question.reply_token.as_ref();
    rig.bot.typing(&ana.direct, token).await.unwrap();
    assert!(rig.double.state.borrow().reactions.contains(ts));
    work_on(&rig, &question).await;
    assert!(rig.double.state.borrow().reactions.is_empty());
    assert!(sent(&rig, ASSISTANT, "status").is_empty());

    rig.double.change(|state| {
        state.failing.insert("reactions.add", "missing_scope");
        state.failing.insert("reactions.remove", "missing_scope");
    });
    work_on(&rig, &question).await;
    assert_eq!(sent(&rig, ASSISTANT, "thread_ts"), [ts; 2]);
}

#[tokio::test]
async fn a_stream_grows_by_what_is_new_and_becomes_the_answer() {
    let rig = rig("webhook").await;
    let question = question_in_channel(&rig).await;
    let place = &question.place;
    let mut shown = defuse("Ask <");
    let starting = rig.bot.start_stream(rig.envelope_for(&question), &shown);
    let stream = starting.await.unwrap();
    assert_eq!(sent(&rig, "chat.startStream", "recipient_team_id"), [TEAM]);
    for latest in ["Ask <!here>", "Ask <!here>", "It is"].map(defuse) {
        let updating = rig.bot.update_stream(place, &stream, &shown, &latest);
        updating.await.unwrap();
        shown = latest;
    }
    assert_eq!(
        sent(&rig, "chat.appendStream", "markdown_text"),
        ["\u{200b}!here>", "\n\nIt is"]
    );
    rig.bot.end_stream(place, &stream).await.unwrap();
    assert!(!rig.double.posts(place)[0].pings);

    let answer = rig.bot.render(&Text::Markdown("It is **up**.".into()));
    rig.bot.edit(place, &stream.id, &answer[0]).await.unwrap();
    assert_eq!(rig.seen(place), ["It is up."]);
}

#[tokio::test]
async fn no_link_reaches_a_streamed_message_where_it_might_unfurl() {
    let rig = rig("webhook").await;
    let question = question_in_channel(&rig).await;
    let place = &question.place;
    for text in ["[this](https://a.example/?q=1)", "see example.com/q"] {
        let defused = defuse(text);
        assert!(!defused.contains("://") && !defused.contains(".com"));
        let starting = rig.bot.start_stream(rig.envelope_for(&question), &defused);
        let stream = starting.await.unwrap();
        rig.bot.end_stream(place, &stream).await.unwrap();
        let answer = rig.bot.render(&Text::Markdown(text.into()));
        let edited = rig.bot.edit(place, &stream.id, &answer[0]).await;
        assert_eq!(edited.unwrap_err().kind, ErrorKind::Refused);
        rig.bot.delete(place, &stream.id).await.unwrap();
    }
    assert!(rig.seen(place).is_empty());
}

#[tokio::test]
async fn a_stream_is_refused_outside_a_thread_and_without_its_reader() {
    let rig = rig("webhook").await;
    let direct = rig.double.person().await.direct;
    let thread = question_in_channel(&rig).await.place;
    for place in [direct, thread] {
        let started = rig.bot.start_stream(rig.envelope(&place), "It is").await;
        assert_eq!(started.unwrap_err().kind, ErrorKind::Refused);
    }
}

#[test]
fn the_manifest_declares_the_agent_view_and_the_scopes_of_these_signs() {
    let manifest = include_str!("../../../../config/slack-manifest.yaml");
    for needed in ["agent_view:", "assistant:write", "reactions:write"] {
        assert!(manifest.contains(needed), "{needed}");
    }
    assert!((1..=4).contains(&manifest.matches("- title:").count()));
}
