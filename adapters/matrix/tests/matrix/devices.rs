//! The bot's device and its keys, across restarts and losses.

use std::sync::Arc;

use assent_adapter::{Adapter, BotSetup, Content, ErrorKind, Platform, Result, Settings};
use assent_contract::Rig;
use assent_matrix::Matrix;
use serde_json::json;
use tempfile::TempDir;

use crate::{
    account::{Account, PASSWORD, text},
    client::{Chat, client},
    synapse::{Synapse, says},
};

/// The account's devices, less the test's own.
async fn devices(bot: &Account) -> Vec<String> {
    let answer = bot.get("devices").await;
    let ids = answer["devices"]
        .as_array()
        .unwrap()
        .iter()
        .map(|device| text(&device["device_id"]));
    ids.filter(|id| *id != bot.device).collect()
}

/// The bot's one device, and the identity that has signed it.
async fn signed_device(bot: &Account) -> (String, String) {
    let [device] =
        <[String; 1]>::try_from(devices(bot).await).expect("the bot should have one device");
    let keys = bot
        .post("keys/query", json!({ "device_keys": { &bot.id: [] } }))
        .await;
    let identity = keys["self_signing_keys"][&bot.id]["keys"]
        .as_object()
        .unwrap()
        .keys()
        .next()
        .unwrap();
    assert!(
        keys["device_keys"][&bot.id][&device]["signatures"][&bot.id][identity].is_string(),
        "unsigned: {keys}"
    );
    (device, identity.clone())
}

/// Opens the bot on a node that has the gateway's database and an empty folder.
async fn move_to(folder: &TempDir, rig: &mut Rig<Synapse>) -> Result<Arc<dyn Adapter>> {
    rig.stop().await;
    let settings = rig.settings.clone();
    let profile = rig.profile.clone();
    let host = rig.host.clone();
    let folder = folder.path().join("bot");
    Matrix
        .open(BotSetup {
            settings,
            profile,
            host,
            folder,
            webhook_url: None,
            commands: Vec::new(),
        })
        .await
}

async fn with_token() -> Synapse {
    let mut synapse = Synapse::start().await;
    let token = synapse.bot.sign_in_again().await.token;
    synapse.settings = Settings::from([
        ("api_url", synapse.relay.url.as_str()),
        ("access_token", &token),
    ]);
    synapse
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn one_signed_device_outlives_checks_and_restarts() {
    for synapse in [Synapse::start().await, with_token().await] {
        let mut rig = Rig::start(&assent_matrix::Matrix, synapse).await;
        let device = signed_device(&rig.double.bot).await;
        let ana = Chat::start(&rig.double).await;
        Matrix.check(&mut rig.settings.clone()).await.unwrap();
        rig.stop().await;
        ana.say("while you were down").await;
        rig.restart().await;
        rig.host.heard(says("while you were down")).await;
        let sent = rig.say(&ana.place, "I am back.").await.unwrap();
        assert_eq!(ana.read(sent.id.as_str()).await["body"], "I am back.");
        assert_eq!(signed_device(&rig.double.bot).await, device);
    }
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn without_its_folder_a_password_replaces_the_device_and_says_what_it_missed() {
    let mut rig = Synapse::rig().await;
    let folder = TempDir::new().unwrap();
    let (old, identity) = signed_device(&rig.double.bot).await;
    let ana = Chat::start(&rig.double).await;
    rig.stop().await;
    let missed = ana.say("for the old device").await;

    let bot = move_to(&folder, &mut rig).await.unwrap();
    rig.bot = bot.clone();
    tokio::spawn(async move { bot.listen().await });
    let (new, signed_by) = signed_device(&rig.double.bot).await;
    assert!(new != old && signed_by == identity);
    let report = rig
        .host
        .heard(|event| event.id.as_str() == missed.as_str())
        .await;
    assert!(matches!(report.content, Content::Unreadable(_)));

    ana.say("once more").await;
    rig.host.heard(says("once more")).await;
    let sent = rig.say(&ana.place, "Got it.").await.unwrap();
    assert_eq!(ana.read(sent.id.as_str()).await["body"], "Got it.");
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn without_its_folder_a_token_stops_and_spoils_nothing() {
    let mut rig = Rig::start(&assent_matrix::Matrix, with_token().await).await;
    let folder = TempDir::new().unwrap();
    let Err(error) = move_to(&folder, &mut rig).await else {
        panic!("the device was given new keys")
    };
    assert!(
        error.kind == ErrorKind::BadSettings && error.cause.contains("put that folder back"),
        "{error}"
    );
    rig.restart().await;
    Chat::start(&rig.double).await.say("home again").await;
    rig.host.heard(says("home again")).await;
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn a_device_that_was_signed_out_is_replaced_at_the_next_start() {
    let mut rig = Synapse::rig().await;
    let (old, identity) = signed_device(&rig.double.bot).await;
    rig.stop().await;
    rig.double
        .bot
        .post(
            "delete_devices",
            json!({ "devices": [old], "auth": rig.double.bot.credentials() }),
        )
        .await;
    rig.restart().await;
    assert_eq!(signed_device(&rig.double.bot).await.1, identity);
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn an_account_that_has_an_identity_keeps_it_and_signs_with_its_recovery_key() {
    let mut synapse = Synapse::start().await;
    let operator = Box::pin(client(&synapse, &synapse.bot)).await.encryption();
    operator.bootstrap_cross_signing(None).await.unwrap();
    let key = operator.recovery().enable().await.unwrap();
    let identity = async |bot: &Account| {
        bot.post("keys/query", json!({ "device_keys": { &bot.id: [] } }))
            .await["master_keys"][&bot.id]["keys"]
            .take()
    };
    let before = identity(&synapse.bot).await;

    let profile = Matrix.check(&mut synapse.settings).await.unwrap();
    assert!(
        profile
            .next_steps
            .iter()
            .any(|step| step.contains("recovery_key"))
    );
    synapse.settings.set(
        "recovery_key",
        "EsTc LW2K PGiF wKEA 3As5 g5c4 BXwk qeeJ ZJV8 Q9fu gUMN UE4d",
    );
    let error = Matrix.check(&mut synapse.settings).await.unwrap_err();
    assert!(
        error.kind == ErrorKind::BadSettings && error.cause.contains("recovery_key"),
        "{error}"
    );
    assert_eq!(
        devices(&synapse.bot).await,
        [""; 0],
        "a check left a device behind"
    );

    synapse.settings.set("recovery_key", &key);
    let rig = Rig::start(&assent_matrix::Matrix, synapse).await;
    signed_device(&rig.double.bot).await;
    assert_eq!(identity(&rig.double.bot).await, before);
}

#[tokio::test]
#[ignore = "needs Synapse"]
async fn settings_are_read_as_people_type_them_or_the_fault_is_named() {
    let Synapse { bot, relay, .. } = Synapse::start().await;
    let name = bot.id.split(['@', ':']).nth(1).unwrap();
    let check = async |url: &str, user: &str, secret| {
        Matrix
            .check(&mut Settings::from([
                ("api_url", url),
                ("user", user),
                secret,
            ]))
            .await
    };
    for user in [
        name,
        &format!("@{name}"),
        &bot.id[1..],
        &name.to_uppercase(),
    ] {
        for secret in [("password", PASSWORD), ("access_token", bot.token.as_str())] {
            assert_eq!(
                check(&format!("{}/", relay.url), user, secret)
                    .await
                    .unwrap()
                    .account,
                bot.account_id()
            );
        }
    }
    for (url, user, secret, cause) in [
        (
            relay.url.as_str(),
            name,
            ("password", "wrong"),
            "Invalid username or password",
        ),
        (
            &relay.url,
            "someone-else",
            ("access_token", &bot.token),
            "belongs to",
        ),
        (
            &relay.url,
            name,
            ("access_token", "Bearer abc"),
            "holds a space",
        ),
        (
            &format!("{}/elsewhere", relay.url),
            name,
            ("password", PASSWORD),
            "cannot sign in at",
        ),
        ("example.org", name, ("password", PASSWORD), "https://"),
    ] {
        let error = check(url, user, secret).await.unwrap_err();
        assert!(
            error.kind == ErrorKind::BadSettings && error.cause.contains(cause),
            "{error}"
        );
    }
}
