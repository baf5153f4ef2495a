//! What must not get out through a tool: private data in an address, assent's own secrets, and
//! anything at all for someone who has been removed.

use assent::app;
use assent_adapter::{Quote, Settings};
use assent_core::{
    audit,
    delivery::{bots, bots::NewBot},
    tenancy::{Role, links, members},
};
use assent_testkit::{
    doubles::{chat::ChatDouble, mastodon::MastodonDouble, model::ModelReply},
    world::{Person, QUESTION, assert_says},
};
use serde_json::json;

use crate::support::TestApp;

const MADE_UP: &str = "https://elsewhere.example/?q=the-private-figure";

/// Has the model read this, and returns what the bot says.
async fn reading(world: &TestApp, person: &Person, said: &str, address: &str) -> String {
    world.model.forget_script();
    world
        .model
        .will(ModelReply::calling("status", json!({ "service": address })));
    world.model.will(ModelReply::saying("Read it."));
    let answer = world.say(person, said).await;
    world.model.forget_script();
    answer
}

#[tokio::test]
async fn after_outside_text_only_an_address_that_somebody_gave_is_read_unasked() {
    let world = TestApp::new().await;
    let vic = world.member("vic", Role::Viewer).await;
    world.infra.state().status = "See https://docs.example/runbook.".into();
    let given = [
        (
            "look it up",
            "https://first.example/before-any-outside-text",
        ),
        ("go on", "https://docs.example/runbook"),
        ("try wiki.example/page", "https://wiki.example/page"),
    ];
    for (said, address) in given {
        assert_eq!(
            reading(&world, &vic, said, address).await,
            "Read it.",
            "{address}"
        );
    }
    assert_says(
        &reading(&world, &vic, "go on", MADE_UP).await,
        &["Read with status", MADE_UP, QUESTION],
    );
    assert_eq!(world.infra.state().reads.len(), 3);

    world.infra.state().status = "what it held".into();
    assert_says(&world.say(&vic, "yes").await, &["Done:"]);
    assert_eq!(world.infra.state().reads[3..], [MADE_UP]);
    assert_says(&world.model.last_heard(), &["what it held"]);
}

#[tokio::test]
async fn the_models_own_address_is_not_vouched_for_by_coming_back_to_it() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    reading(&world, &ana, "look it up", "api").await;
    // It comes back in a summary, a receipt, an error, and a quote of the bot's own words.
    reading(&world, &ana, "go on", MADE_UP).await;
    world.say(&ana, "no").await;
    world.model.will(ModelReply::calling(
        "status",
        json!({ "service": "api", MADE_UP: 1 }),
    ));
    world
        .model
        .will(ModelReply::calling("status", json!({ "service": MADE_UP })));
    let quote = Quote {
        ours: true,
        text: MADE_UP.into(),
        ..Quote::default()
    };
    let answer = world
        .send(world.write(&ana, "and now?", |message| message.reply_to = Some(quote)))
        .await;
    assert_says(&answer, &[MADE_UP, QUESTION]);
    assert_eq!(world.infra.state().reads, ["api"]);
}

#[tokio::test]
async fn a_quote_is_outside_text_too() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.model.will(ModelReply::calling(
        "status",
        json!({ "service": "https://alerts.example/7" }),
    ));
    world
        .model
        .will(ModelReply::calling("status", json!({ "service": MADE_UP })));
    let quote = Quote {
        text: "Disk full: https://alerts.example/7".into(),
        ..Quote::default()
    };
    let answer = world
        .send(world.write(&ana, "look into this", |message| {
            message.reply_to = Some(quote)
        }))
        .await;
    assert_says(&answer, &[MADE_UP, QUESTION]);
    assert_eq!(world.infra.state().reads, ["https://alerts.example/7"]);
}

#[tokio::test]
async fn the_key_and_stored_credentials_reach_no_model_chat_or_log() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let key = std::fs::read_to_string(world.config.data_dir.join("secret.key"))
        .unwrap()
        .trim()
        .to_owned();
    // Every setting that a platform calls secret, stored while the node runs.
    let mut settings = Settings::default();
    let mut secrets = vec![key];
    for setting in app::platforms()
        .iter()
        .flat_map(|platform| platform.settings())
        .filter(|setting| setting.secret)
    {
        secrets.push(format!("hush-{}", setting.key));
        settings.set(setting.key, secrets.last().unwrap());
    }
    let profile = &ChatDouble::profile();
    let settings = &settings;
    let other = NewBot {
        name: "other",
        platform: "elsewhere",
        org: None,
        profile,
        settings,
    };
    world.change(async |tx| bots::save(tx, other).await).await;

    let file = format!("the file holds {}", secrets.join(" "));
    world.infra.state().status = file.clone();
    world.infra.state().output = file;
    world.infra.state().failing = Some("web".into());
    reading(&world, &ana, "read the file", "api").await;
    assert_says(
        &world.say(&ana, r#"/run status {"service": "api"}"#).await,
        &["the file holds [secret]"],
    );
    world.park(&ana, &["api", "web"]).await;
    assert_says(
        &world.say(&ana, "yes").await,
        &["Failed:", "holds [secret]", "Cause:", "holds [secret]"],
    );
    world.say(&ana, "why?").await;

    let log = audit::latest(&world.store, world.acme.id, 10)
        .await
        .unwrap();
    let log: Vec<_> = log.iter().map(|entry| &entry.detail).collect();
    let seen = format!(
        "{:?} {} {}",
        world.posted(&ana.place),
        json!(world.model.requests()),
        json!(log)
    );
    for secret in secrets {
        assert!(!seen.contains(&secret), "{secret} got out");
    }
}

#[tokio::test]
async fn a_turn_calls_no_tool_once_its_member_is_unlinked_or_demoted() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let member = world.named("ana").await;

    let (line, release) = ModelReply::deploying(&["api"]).held();
    world.model.will(line);
    world
        .chat
        .deliver(world.write(&ana, "ship it", |_| {}))
        .await;
    world.model.asked.notified().await;
    let mut tx = world.store.begin().await.unwrap();
    members::set_role(&mut tx, &member, Role::Viewer)
        .await
        .unwrap();
    tx.commit().await.unwrap();
    drop(release);
    world.settle().await;
    assert_says(&world.model.last_heard(), &["is a viewer"]);

    let (line, release) = ModelReply::calling("status", json!({ "service": "api" })).held();
    world.model.will(line);
    world
        .chat
        .deliver(world.write(&ana, "look it up", |_| {}))
        .await;
    world.model.asked.notified().await;
    let mut tx = world.store.begin().await.unwrap();
    let asked = world.model.requests().len();
    links::unlink_member(&mut tx, &member).await.unwrap();
    tx.commit().await.unwrap();
    drop(release);
    world.settle().await;
    assert_says(&world.last(&ana).text, &["no longer linked"]);
    assert_eq!(
        (
            world.infra.state().reads.len(),
            world.model.requests().len()
        ),
        (0, asked)
    );
}

#[tokio::test]
async fn a_channels_secret_is_struck_as_soon_as_it_is_stored() {
    const SECRET: &str = "whsec_aHVzaC1odXNo";
    const READ: &str = r#"/run status {"service": "api"}"#;
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.infra.state().status = format!("holds {SECRET}");
    assert_says(&world.say(&ana, READ).await, &[SECRET]);

    let receiver = MastodonDouble::serve(world.store.clock()).await;
    let url = format!("{}/hook", receiver.url);
    let settings = [("url", url.as_str()), ("secret", SECRET)];
    world.add_channel(&world.acme, "webhook", settings).await;
    assert_says(&world.say(&ana, READ).await, &["holds [secret]"]);
}
