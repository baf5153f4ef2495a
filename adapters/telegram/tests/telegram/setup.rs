//! Checking and registering a bot.

use assent_adapter::{ErrorKind, Platform, Webhook};
use assent_contract::Double;
use assent_telegram::Telegram;
use assent_testkit::doubles::telegram::TelegramDouble;
use serde_json::json;

use crate::rig;

#[tokio::test]
async fn both_transports_name_their_updates_and_drop_none() {
    for (transport, method, change) in [
        ("polling", "getupdates", "deletewebhook"),
        ("webhook", "setwebhook", "setwebhook"),
    ] {
        let rig = rig(transport).await;
        assert_eq!(
            rig.double.calls(method).await[0]["allowed_updates"],
            json!(["message", "edited_message", "callback_query"])
        );
        assert_eq!(
            rig.double.calls(change).await[0].get("drop_pending_updates"),
            None
        );
    }
}

#[tokio::test]
async fn the_menu_lists_each_command() {
    let menu = json!([
        { "command": "help", "description": "List the commands" },
        { "command": "connect", "description": "Link this chat account: /connect CODE" },
    ]);
    let rig = rig("polling").await;
    let calls = rig.double.calls("setmycommands").await;
    assert_eq!(calls[0]["commands"], menu);
    assert_eq!(calls[1]["language_code"], "ja");
    assert_eq!(
        calls[1]["commands"][1]["description"],
        "このアカウントを連携: /connect コード"
    );
}

#[tokio::test]
async fn a_check_makes_a_missing_secret_keeps_a_good_one_and_changes_nothing_else() {
    assent_adapter::install_tls();
    let double = TelegramDouble::start("Webhook").await;
    let mut settings = double.settings();
    Telegram.check(&mut settings).await.unwrap();
    let made = settings.clone();
    assert_eq!(made.get("webhook_secret").unwrap().len(), 32);
    Telegram.check(&mut settings).await.unwrap();
    assert_eq!(settings, made);
    assert!(
        double
            .state
            .borrow()
            .calls
            .iter()
            .all(|(method, _)| method == "getme")
    );

    settings.set("webhook_secret", "two words");
    assert_eq!(
        Telegram.check(&mut settings).await.unwrap_err().kind,
        ErrorKind::BadSettings
    );
}

#[tokio::test]
async fn a_bot_that_polls_takes_no_webhook() {
    let request = Webhook {
        headers: &Default::default(),
        body: b"{}",
    };
    assert_eq!(
        rig("polling")
            .await
            .bot
            .webhook(request)
            .await
            .unwrap_err()
            .kind,
        ErrorKind::Forged
    );
}

#[tokio::test]
async fn the_link_carries_the_code() {
    let link = Telegram.connect_link(&rig("webhook").await.profile, "ABCD-2345");
    assert_eq!(link.unwrap(), "https://t.me/assent_bot?start=ABCD-2345");
}
