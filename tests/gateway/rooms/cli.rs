//! `assent room`, and the flags about rooms and tools of `policy set` and `token create`.

use assent_adapter::Settings;
use assent_base::{clock::Clock, config::Config};
use assent_core::delivery::bots::{self, NewBot};
use assent_store::Store;
use assent_testkit::{doubles::chat::ChatDouble, store::MIGRATIONS, world::assert_says};
use serde_json::json;
use tempfile::TempDir;

use crate::support::cli::{fails, json, succeeds};

/// A home with the org `acme`, a bot, and the room `ops`.
async fn home_with_a_room() -> TempDir {
    let home = TempDir::new().unwrap();
    succeeds(&home, "org create acme").await;
    let config = Config {
        data_dir: home.path().join("data"),
        ..Default::default()
    };
    let store = Store::open(&config, MIGRATIONS, Clock::system());
    let store = store.await.unwrap();
    let bot = NewBot {
        name: "bot",
        platform: "memory",
        org: None,
        profile: &ChatDouble::profile(),
        settings: &Settings::default(),
    };
    let mut tx = store.begin().await.unwrap();
    bots::save(&mut tx, bot).await.unwrap();
    tx.commit_durably().await.unwrap();
    succeeds(&home, "room add ops --bot bot --id -100").await;
    home
}

#[tokio::test]
async fn a_rooms_settings_are_set_one_at_a_time_and_cleared() {
    let home = home_with_a_room().await;
    assert_says(
        &fails(&home, "room set ops --tools listPost").await,
        &["did you mean listPosts"],
    );
    assert_says(
        &fails(&home, "room set lobby --tools *").await,
        &["no room named lobby"],
    );
    let set = json(
        &home,
        "room set #OPS --tools listPosts,infra__* --tools files*",
    )
    .await;
    assert_eq!(set["warning"], "no tool matches infra__* today");

    std::fs::write(home.path().join("notes"), "\u{feff}Be\r\nbrief.\r\n").unwrap();
    succeeds(&home, "room set ops --instructions @notes").await;
    let listed = &json(&home, "room list").await[0];
    assert_eq!(listed["tools"], json!(["listposts", "infra__*", "files*"]));
    assert_eq!(listed["instructions"], "Be\nbrief.");

    let cleared = json(&home, "room set ops --clear-tools --clear-instructions").await;
    assert!(cleared["tools"].is_null() && cleared["instructions"].is_null());
}

#[tokio::test]
async fn a_policy_keeps_its_rooms_until_they_are_cleared() {
    let home = home_with_a_room().await;
    let set = "policy set deletePost";
    assert_says(
        &fails(&home, &format!("{set} --standing 25h")).await,
        &["1 day at most"],
    );
    assert_says(
        &fails(&home, &format!("{set} --rooms ops,x")).await,
        &["no room named x"],
    );
    succeeds(
        &home,
        &format!("{set} --rooms #Ops --ask-in ops --standing 1h"),
    )
    .await;
    assert_says(
        &succeeds(&home, &format!("{set} --wait 5m")).await,
        &["only in #ops", "asked in #ops", "stand for 1 hour"],
    );

    assert_says(
        &succeeds(&home, "room remove ops").await,
        &["policy for deletepost"],
    );
    assert_eq!(json(&home, "policy list").await[0]["rooms"], json!([]));
    let cleared = json(
        &home,
        &format!("{set} --clear-rooms --clear-ask-in --clear-standing"),
    )
    .await;
    assert_eq!(
        cleared["rule"],
        "open to anyone; a write needs the requester's YES, within 5 minutes"
    );
}

#[tokio::test]
async fn the_operator_gives_a_room_to_another_org() {
    let home = home_with_a_room().await;
    succeeds(&home, "org create globex").await;
    fails(&home, "room add a,b --bot bot --id -100 --org globex").await;
    assert_eq!(json(&home, "room list --org acme").await[0]["name"], "ops");
    let added = succeeds(&home, "room add theirs --bot bot --id -100 --org globex").await;
    assert_says(&added, &["#theirs", "no longer acme's"]);
    assert_eq!(json(&home, "room list --org acme").await, json!([]));
}

#[tokio::test]
async fn a_token_is_listed_with_its_tools() {
    let home = home_with_a_room().await;
    succeeds(&home, "member add ana").await;
    assert_says(
        &fails(&home, "token create ana --tools listPost").await,
        &["did you mean"],
    );
    succeeds(&home, "token create ana --tools list* --tools filesSearch").await;
    assert_eq!(
        json(&home, "token list").await[0]["tools"],
        json!(["list*", "filessearch"])
    );
}
