//! Connecting, resuming and catching up.

use std::time::Duration;

use assent_adapter::{ErrorKind, Inbound};
use assent_contract::{Act, Double, Rig, message_of, within};
use assent_discord::Discord;
use assent_testkit::doubles::discord::{DiscordDouble, api::id_of, gateway::MESSAGE_CONTENT};
use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::rig;

fn greetings(rig: &Rig<DiscordDouble>) -> Vec<Value> {
    rig.double.state.borrow().gateway.greetings.clone()
}

fn asks_content(greeting: &Value) -> bool {
    greeting["d"]["intents"].as_u64().unwrap() & MESSAGE_CONTENT != 0
}

/// In the order of their first arrival.
fn distinct(rig: &Rig<DiscordDouble>) -> Vec<Inbound> {
    let mut seen = std::collections::HashSet::new();
    rig.host
        .events()
        .into_iter()
        .filter(|event| seen.insert(event.id.clone()))
        .collect()
}

#[tokio::test]
async fn a_reconnect_resumes_from_the_last_stored_event_and_a_repeat_keeps_its_id() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let event = rig.double.message(
        &ana,
        &ana.direct,
        json!({ "id": "9001", "content": "restart api" }),
    );
    rig.deliver(&event).await;
    rig.double
        .change(|state| state.gateway.interruption = Some(Ok(json!({ "op": 7, "d": null }))));
    rig.host.until_connected(2).await;
    assert_eq!(
        (&greetings(&rig)[1]["op"], &greetings(&rig)[1]["d"]["seq"]),
        (&json!(6), &json!(2))
    );
    assert_eq!(
        rig.outcome(&ana, &ana.direct, &event).await,
        rig.host.events()[..1]
    );
}

#[tokio::test]
async fn quick_messages_are_stored_in_order() {
    let rig = rig().await;
    let ana = rig.double.person().await;
    let words: Vec<_> = (0..200).map(|n| n.to_string()).collect();
    for word in &words {
        rig.deliver(&rig.double.event(&ana, &ana.direct, Act::Say(word)).unwrap())
            .await;
    }
    rig.host
        .heard(|event| message_of(event).text == "199")
        .await;
    assert_eq!(
        rig.host
            .events()
            .iter()
            .map(|event| message_of(event).text.clone())
            .collect::<Vec<_>>(),
        words
    );
}

#[tokio::test]
async fn what_a_lost_session_missed_is_fetched_in_order() {
    let mut rig = rig().await;
    let ana = rig.acquaintance().await;
    let group = rig.double.group().await;
    let approver = rig.double.person().await;
    let thread = rig.double.thread(&group).await.unwrap();
    rig.bot.open_direct(&approver.account).await.unwrap();
    rig.stop().await;
    rig.double.change(|state| state.gateway.session = None);
    let before = distinct(&rig).len();

    rig.deliver(&rig.double.message(
        &ana,
        &group,
        json!({ "id": "1000000000000000000", "content": "years ago" }),
    ))
    .await;
    let words: Vec<_> = (0..150).map(|n| n.to_string()).collect();
    for word in &words {
        rig.deliver(&rig.double.event(&ana, &ana.direct, Act::Say(word)).unwrap())
            .await;
    }
    rig.deliver(
        &rig.double
            .event(&ana, &group, Act::Mention("in a channel"))
            .unwrap(),
    )
    .await;
    rig.deliver(
        &rig.double
            .event(&ana, &thread, Act::Say("in a thread"))
            .unwrap(),
    )
    .await;
    let edited = json!({ "content": "yes", "edited_timestamp": "2030-01-01T00:00:00Z" });
    rig.deliver(&rig.double.message(&approver, &approver.direct, edited))
        .await;
    // A failure part-way must not move the cursor past the channels that are left.
    rig.double.change(|state| {
        state.failure = Some(("GET/guilds", (StatusCode::BAD_GATEWAY, Value::Null)))
    });
    rig.restart().await;

    let missed = distinct(&rig).split_off(before);
    let said = |place| {
        missed
            .iter()
            .filter(|e| e.place == place)
            .map(|e| message_of(e).text.clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(said(ana.direct), words);
    assert_eq!(
        (said(group), said(thread)),
        (vec!["in a channel".into()], vec!["in a thread".into()])
    );
    assert!(
        missed
            .iter()
            .all(|event| event.direct != message_of(event).text.starts_with("in a"))
    );
    assert!(
        message_of(
            missed
                .iter()
                .find(|event| event.place == approver.direct)
                .unwrap()
        )
        .secondhand
    );
    assert_eq!(
        rig.double.state.borrow().gateway.sessions_started,
        2,
        "a failed catch-up starts no further session"
    );
}

#[tokio::test]
async fn the_first_start_reads_no_history() {
    let server = DiscordDouble::start().await;
    let ana = server.person().await;
    let group = server.group().await;
    server
        .deliver(
            &server
                .event(&ana, &group, Act::Mention("restart api"))
                .unwrap(),
        )
        .await;
    assert_eq!(Rig::start(&Discord, server).await.host.events(), []);
}

#[tokio::test]
async fn progress_is_saved_at_a_heartbeat_and_a_silent_link_is_given_up() {
    let server = DiscordDouble::start().await;
    server.change(|state| state.gateway.heartbeat_interval = Some(200));
    let rig = Rig::start(&Discord, server).await;
    let ana = rig.acquaintance().await;
    let event = rig
        .double
        .event(&ana, &ana.direct, Act::Say("again"))
        .unwrap();
    rig.deliver(&event).await;
    rig.host
        .until_remembered("progress", |saved| {
            saved.contains(&id_of(&event.1["id"]).to_string())
        })
        .await;

    let before = rig.host.connections();
    rig.double
        .change(|state| state.gateway.ignores_heartbeats = true);
    rig.host.until_connected(before + 1).await;
    assert_eq!(greetings(&rig).last().unwrap()["op"], 6);
}

#[tokio::test]
async fn it_works_without_the_content_intent() {
    let server = DiscordDouble::start().await;
    server.change(|state| state.content_intent = false);
    let mut bare = Rig::start(&Discord, server).await;
    assert!(!asks_content(&greetings(&bare)[0]));
    assert!(bare.profile.next_steps[0].contains("client_id=100000000000000001"));
    assert!(bare.profile.next_steps[1].contains("Message Content Intent"));
    let ana = bare.acquaintance().await;
    let group = bare.double.group().await;
    assert_eq!(
        bare.outcome(
            &ana,
            &group,
            &bare.double.event(&ana, &group, Act::Say("yes")).unwrap()
        )
        .await,
        []
    );
    assert_eq!(
        message_of(&bare.hear(&ana, &group, Act::Mention("yes")).await).text,
        "yes"
    );

    bare.double.change(|state| state.content_intent = true);
    bare.restart().await;
    assert!(
        asks_content(&greetings(&bare)[1]),
        "the old session would never get the intent"
    );

    let server = DiscordDouble::start().await;
    server.change(|state| state.gateway.refuses_content = true);
    assert_eq!(
        greetings(&Rig::start(&Discord, server).await)
            .iter()
            .map(asks_content)
            .collect::<Vec<_>>(),
        [true, false]
    );
}

#[tokio::test]
async fn each_ending_has_its_kind() {
    let mut rig = rig().await;
    rig.stop().await;
    let ending = async |code| {
        let before = rig.host.connections();
        let close = async {
            rig.host.until_connected(before + 1).await;
            rig.double
                .change(|state| state.gateway.interruption = Some(Err(code)));
        };
        within("the connection to end", async {
            tokio::join!(rig.bot.listen(), close).0
        })
        .await
        .unwrap_err()
        .kind
    };
    assert_eq!(ending(4000).await, ErrorKind::TryLater(None));
    assert_eq!(ending(4011).await, ErrorKind::BadSettings);
    assert_eq!(ending(4009).await, ErrorKind::TryLater(None));

    // With no session and no address from `api_url`, there is nowhere else to try.
    let before = greetings(&rig).len();
    rig.double.change(|state| {
        state.failure = Some((
            "GET/gateway",
            (StatusCode::SERVICE_UNAVAILABLE, Value::Null),
        ))
    });
    assert!(rig.bot.listen().await.unwrap_err().cause.contains("503"));
    rig.double.change(|state| state.sessions_spent = true);
    assert_eq!(
        rig.bot.listen().await.unwrap_err().kind,
        ErrorKind::TryLater(Some(Duration::from_secs(5)))
    );
    assert_eq!(greetings(&rig).len(), before);
}
