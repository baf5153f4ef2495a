//! What is said of a post or a channel is true.

use assent_adapter::Health;
use assent_base::egress::GivenBy;
use assent_core::{
    delivery::bots,
    tenancy::{Role, members},
};
use assent_gate::{Called, Caller, Mode};
use assent_social::{channels::NewChannel, networks, networks::NetworkAccount};
use assent_store::{Json, Reader};
use assent_testkit::{on_both_databases, world::assert_says};
use serde_json::json;

use super::{HOUR, MINUTE};
use crate::support::TestApp;

async fn a_post_is_kept_until_its_network_has_taken_it_down(world: TestApp) {
    let (world, ana, network) = world.with_mastodon().await;
    world.confirm(&ana, "/post now Oops").await;
    let id = world.newest_id().await;
    let delete = format!("/delete {id} live");

    network.stored().token_scopes = Some(&["read"]);
    world.confirm(&ana, &delete).await;
    let kept = world.newest().await;
    assert_eq!([&kept["state"], &kept["takedown"]], ["PUBLISHED", "failed"]);
    assert_says(
        &world.say(&ana, &format!("/posts {id}")).await,
        &["https://social.example/0", "is still up", "403"],
    );

    network.stored().token_scopes = None;
    network.stored().limited_until = Some(world.store.clock().after(MINUTE));
    world.confirm(&ana, &delete).await;
    assert_says(&world.say(&ana, "/posts").await, &["being taken down"]);
    assert_says(&world.say(&ana, &delete).await, &["taken down right now"]);
    world.pass(2 * MINUTE).await;
    assert_eq!(network.texts(), ["(deleted)"]);
    assert!(world.newest().await.is_null());
}

async fn a_manual_post_is_published_only_once_someone_has_pasted_it(world: TestApp) {
    world
        .add_channel(&world.acme, "manual", [("network", "x")])
        .await;
    let ana = world.member("ana", Role::Member).await;
    world.confirm(&ana, "/post in 1 hour Hello").await;
    let id = world.newest_id().await;
    let pasted = format!("/pasted {id} https://x.example/1");
    assert_says(&world.say(&ana, &pasted).await, &["not waiting"]);

    world.pass(HOUR).await;
    assert_eq!(world.newest().await["state"], "TO_PASTE");
    let listed = world.say(&ana, "/posts").await;
    assert!(listed.starts_with("To paste") && !listed.contains("Published"));
    assert_says(
        &world.say(&ana, &format!("/pasted {id} javascript:x")).await,
        &["must start with https://"],
    );

    world.confirm(&ana, &pasted).await;
    let post = world.newest().await;
    assert_eq!(
        [&post["state"], &post["url"]],
        ["PUBLISHED", "https://x.example/1"]
    );
}

#[tokio::test]
async fn the_admins_get_the_text_of_an_author_who_has_no_chat_account() {
    let world = TestApp::new().await;
    world
        .add_channel(&world.acme, "manual", [("network", "x")])
        .await;
    let ana = world.member("ana", Role::Admin).await;
    let member = world
        .change(async |tx| members::add(tx, &world.acme, "web", Role::Member).await)
        .await;
    let caller = Caller {
        member,
        mode: Mode::User(None),
    };
    let gate = &world.node().gate;
    let entry = json!({ "type": "now", "postsAndComments": [{ "content": "From the console" }] });
    let args = json!({ "socialPost": [entry] });
    let Called::Write(step) = gate.call(&caller, "schedulePostTool", args).await.unwrap() else {
        panic!("it is a write")
    };
    gate.submit(&caller, vec![step]).await.unwrap();
    world.settle().await;

    let posted = world.posted(&ana.place);
    let [.., notice, text] = &posted[..] else {
        panic!("ana heard nothing")
    };
    assert_says(&notice.text, &["its author has no chat account", "/pasted"]);
    assert_eq!(text.text, "From the console");
}

#[cfg(feature = "telegram")]
async fn a_room_takes_no_post_while_its_bot_is_refused_or_gone(world: TestApp) {
    let ana = world.member("ana", Role::Member).await;
    let bot = bots::named(&mut &world.store, "bot").await.unwrap().id;
    let new = NewChannel {
        org: world.acme.id,
        name: "News",
        network: networks::named("telegram").unwrap(),
        account: NetworkAccount {
            id: "news".into(),
            bot: Some(bot),
            ..NetworkAccount::default()
        },
        credentials: &[].into(),
        given_by: GivenBy::Operator,
    };
    world
        .change(async |tx| world.social().add_channel(tx, new).await)
        .await;
    let problem =
        async || world.read("integrationList", json!({})).await["channels"][0]["problem"].clone();
    assert!(problem().await.is_null());

    let refused = Json(Health::BadCredentials("401".into()));
    world
        .change(async |tx| {
            tx.sql("UPDATE bots SET health = $1")
                .bind(refused)
                .run()
                .await
        })
        .await;
    assert_eq!(problem().await, "botRefused");
    assert_says(
        &world.say(&ana, "/channels").await,
        &["its bot needs new credentials"],
    );
    // A post can still be queued, to wait for the bot.
    assert_says(
        &world.say(&ana, "/post now Hello").await,
        &["Hello", "Reply YES"],
    );

    world
        .change(async |tx| tx.sql("UPDATE channels SET bot_id = NULL").run().await)
        .await;
    assert_says(
        &world.say(&ana, "/channels").await,
        &["its bot was removed"],
    );
}

on_both_databases!(TestApp::on => a_post_is_kept_until_its_network_has_taken_it_down);
on_both_databases!(TestApp::on => a_manual_post_is_published_only_once_someone_has_pasted_it);
#[cfg(feature = "telegram")]
on_both_databases!(TestApp::on => a_room_takes_no_post_while_its_bot_is_refused_or_gone);
