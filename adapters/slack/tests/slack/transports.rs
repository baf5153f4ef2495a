//! Setting up, the Events API and Socket Mode, beyond the contract.

use assent_adapter::{ErrorKind, Platform};
use assent_contract::{Double, within};
use assent_slack::Slack;
use assent_testkit::doubles::slack::signed;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::rig;

const CHALLENGE: &str = r#"{"type":"url_verification","challenge":"abc"}"#;

#[tokio::test]
async fn the_challenge_is_echoed_only_when_fresh_and_untouched() {
    let rig = rig("webhook").await;
    assert_eq!(
        rig.webhook(&signed(CHALLENGE.into(), Timestamp::now()))
            .await
            .unwrap(),
        "abc"
    );
    let mut tampered = signed(CHALLENGE.into(), Timestamp::now());
    tampered.body.push(b' ');
    let skewed = [-10, 10].map(|minutes| {
        signed(
            CHALLENGE.into(),
            Timestamp::now() + SignedDuration::from_mins(minutes),
        )
    });
    for request in skewed.iter().chain([&tampered]) {
        assert_eq!(
            rig.webhook(request).await.unwrap_err().kind,
            ErrorKind::Forged
        );
    }
    assert_eq!(
        rig.webhook(&signed("{".into(), Timestamp::now()))
            .await
            .unwrap_err()
            .kind,
        ErrorKind::Refused
    );
}

#[tokio::test]
async fn a_socket_bot_takes_no_webhook() {
    let rig = rig("socket").await;
    assert_eq!(
        rig.webhook(&signed(CHALLENGE.into(), Timestamp::now()))
            .await
            .unwrap_err()
            .kind,
        ErrorKind::Forged
    );
}

#[tokio::test]
async fn a_command_in_a_channel_is_pointed_to_the_direct_chat_and_not_echoed() {
    const NOTICE: &str = "The answer is in your direct chat with <@U0BOT>.";
    let web = rig("webhook").await;
    let socket = rig("socket").await;
    let ana = web.double.person().await;
    let group = web.double.group().await;
    let command = web.double.command(&ana, &group, "connect ABCD-EFGH");
    let request = web.double.deliver(&command).await.remove(0);
    assert_eq!(web.webhook(&request).await.unwrap(), NOTICE);

    socket.deliver(&command).await;
    let mut state = socket.double.state.subscribe();
    let acked = within(
        "the acknowledgement",
        state.wait_for(|state| !state.acks.is_empty()),
    )
    .await
    .unwrap()
    .acks
    .clone();
    assert_eq!(acked[0]["payload"], json!({ "text": NOTICE }));

    web.double
        .change(|state| state.failing.insert("conversations.open", "internal_error"));
    assert!(
        web.webhook(&request)
            .await
            .unwrap()
            .contains("nothing was done")
    );
    assert_eq!(web.host.events().len(), 1);
}

#[tokio::test]
async fn a_refresh_reconnects_and_a_disabled_link_stops_the_bot() {
    let mut rig = rig("socket").await;
    rig.stop().await;
    let ending = async |reason: &str| {
        // Only the newest connection may be told, so wait for it.
        let before = rig.host.connections();
        let tell = async {
            rig.host.until_connected(before + 1).await;
            rig.double.change(|state| {
                state
                    .frames
                    .push(json!({ "type": "disconnect", "reason": reason }))
            });
        };
        within("the connection to end", async {
            tokio::join!(rig.bot.listen(), tell).0
        })
        .await
        .map_err(|e| e.kind)
    };
    assert_eq!(ending("refresh_requested").await, Ok(()));
    assert_eq!(
        ending("too_many_websockets").await,
        Err(ErrorKind::TryLater(None))
    );
    assert_eq!(ending("link_disabled").await, Err(ErrorKind::BadSettings));
}

#[tokio::test]
async fn the_check_names_the_wrong_token_and_learns_the_link() {
    let rig = rig("socket").await;
    assert_eq!(
        Slack.connect_link(&rig.profile, "").unwrap(),
        "https://slack.com/app_redirect?app=A0APP&team=T0HOME"
    );
    for key in ["bot_token", "app_token"] {
        let mut settings = rig.double.settings();
        settings.set(key, "xoxp-wrong");
        assert_eq!(
            Slack.check(&mut settings).await.unwrap_err().cause,
            format!("Slack refused {key} (invalid_auth)")
        );
    }
}
