//! The console, over HTTP. What needs a real browser is in `tests/browser`.

mod access;
mod advice;
mod chat_ops;
mod health;
mod org_switcher;
mod pages;
mod policy_rooms;
mod removals;
mod second_person;
mod server_credentials;
mod settings;
mod sign_in;
mod stale;
mod tab;
mod text;

use std::time::Duration;

use assent_core::tenancy::{Member, Role, sign_in as links, sign_in::Principal};
use assent_testkit::doubles::mastodon::MastodonDouble;
use serde_json::json;
use tab::Tab;

use crate::support::TestApp;

async fn link_for(world: &TestApp, member: Option<Member>, operator: bool) -> String {
    let base = world.url.parse().unwrap();
    let who = Principal { member, operator };
    world
        .change(async |tx| links::link(tx, &base, &who, None).await)
        .await
        .0
        .path()
        .to_owned()
}

async fn signed_in(world: &TestApp, member: Option<Member>, operator: bool) -> Tab<'_> {
    Tab::new(world)
        .sign_in(&link_for(world, member, operator).await)
        .await
}

/// A new member of `acme` with a chat account, signed in.
async fn join<'a>(world: &'a TestApp, name: &str, role: Role) -> Tab<'a> {
    world.member(name, role).await;
    signed_in(world, Some(world.named(name).await), false).await
}

/// The admin `ana`, who is also the operator, so that she may name the doubles' addresses.
async fn owner(world: &TestApp) -> Tab<'_> {
    world.member("ana", Role::Admin).await;
    signed_in(world, Some(world.named("ana").await), true).await
}

/// Gives `acme` one of most things, each with `text` in it.
async fn furnish(world: &TestApp, ana: &Tab<'_>, text: &str) -> MastodonDouble {
    let network = MastodonDouble::serve(world.store.clock()).await;
    let credentials = [
        ("set.api_url", &*network.url),
        ("set.access_token", "token"),
    ];
    ana.submit(
        "/settings/channels/new?kind=mastodon",
        "Check and add",
        &credentials,
    )
    .await;
    ana.submit(
        "/campaigns",
        "New campaign",
        &[("name", "Spring"), ("description", text), ("client", text)],
    )
    .await;
    let campaign = ana.id_in("/campaigns", "/campaigns/").await;
    ana.submit(
        "/posts",
        "New post",
        &[("text.0", text), ("type", "now"), ("campaign", &campaign)],
    )
    .await;
    ana.submit(
        "/posts",
        "New post",
        &[("text.0", text), ("date", "tomorrow 9am")],
    )
    .await;
    // The post must be out before its comment is made, and before the clock moves past its time
    // limit.
    world.settle().await;
    network.add(text, json!({ "status": text, "in_reply_to_id": "0" }));
    world.pass(Duration::from_hours(1)).await;
    ana.submit(
        "/settings/prompts",
        "Save a prompt",
        &[("name", "weekly"), ("text", text)],
    )
    .await;
    ana.submit("/account", "New token", &[("name", "Robot")])
        .await;
    let vendor = [("set.api_key", "key"), ("set.base_url", &*network.url)];
    ana.submit("/settings/media/new?kind=stability-ai", "Add", &vendor)
        .await;
    ana.upload("/files", &[("name", "notes.html"), ("tags", text)], text)
        .await;
    ana.upload(
        "/knowledge/upload",
        &[("name", "faq.md"), ("title", text)],
        text,
    )
    .await;
    ana.submit(
        "/knowledge/brands",
        "Add a brand",
        &[("name", "Spring brand"), ("voice", text)],
    )
    .await;
    chat_ops::furnish(world, ana, text).await;
    network
}
