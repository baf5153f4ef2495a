//! Settings, changed through their forms.

use assent_ai::{AiSettings, ModelCategory, guardrails::GuardrailStage};
use assent_core::{
    delivery::bots,
    tenancy::{Role, join_rules, join_rules::JoinRule, links, tokens},
};
use assent_testkit::{
    doubles::model::ModelReply,
    world::{Person, assert_says},
};

use super::{join, owner, signed_in, tab::captures};
use crate::support::TestApp;

const PROVIDER: &str = "/settings/ai/providers/openai-compatible";

#[tokio::test]
async fn members_policy_channels_and_tokens_are_managed() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    assert_says(
        &ana.try_submit("/settings", "Remove", &[]).await.text(),
        &["only admin"],
    );
    ana.submit("/settings", "Add a member", &[("name", " Zoë ")])
        .await;
    ana.submit("/settings", "Change role", &[("role", "viewer")])
        .await;
    assert_eq!(world.named("zoë").await.role, Role::Viewer);
    assert_says(
        &ana.submit("/settings", "Remove", &[]).await,
        &["Removed Zoë"],
    );

    let policy = "/settings/policy";
    assert_says(
        &ana.try_submit(policy, "Add a policy", &[("tools", "deploi")])
            .await
            .text(),
        &["you mean deploy?"],
    );
    assert_says(
        &ana.try_submit(policy, "Add a policy", &[("tools", "deploy")])
            .await
            .text(),
        &["Too few people"],
    );
    let bob = join(&world, "bob", Role::Admin).await;
    assert_says(
        &ana.submit(policy, "Add a policy", &[("tools", "billing__*")])
            .await,
        &["1 more from admins", "Warning: no tool matches"],
    );
    assert_says(
        &ana.submit(policy, "Edit", &[("wait", "2h")]).await,
        &["1 more from admins, within 2 hours"],
    );
    ana.submit(policy, "Edit", &[("wait", "90s")]).await;
    assert_says(
        &ana.submit(policy, "Edit", &[]).await,
        &["within 90 seconds"],
    );
    ana.submit(policy, "Remove", &[]).await;
    bob.submit("/approvals", "Approve", &[]).await;
    assert_says(&ana.read(policy).await, &["No policies"]);
    ana.submit(policy, "Add a rule", &[("tools", "listPosts")])
        .await;
    assert_eq!(
        [ana.get("/posts").await.status, ana.get("/").await.status],
        [403, 200]
    );
    assert_says(&ana.submit(policy, "Remove", &[]).await, &["No rules"]);

    ana.submit("/settings/channels/new?kind=feed", "Check and add", &[])
        .await;
    let edited = ana
        .submit(
            "/settings/channels",
            "Edit",
            &[("times", "9am, 17:30"), ("enabled", "")],
        )
        .await;
    assert_says(&edited, &["09:00, 17:30", "Off"]);
    assert_says(
        &ana.submit("/settings/channels", "Remove", &[]).await,
        &["No channels yet"],
    );

    let made = ana
        .try_submit(
            "/account",
            "New token",
            &[("name", "Robot"), ("scope", "api")],
        )
        .await;
    let secret = captures(r#"data-copies="([^"]+)""#, &made.html)
        .concat()
        .concat();
    assert!(
        tokens::authenticate(&world.store, &secret)
            .await
            .unwrap()
            .is_some()
    );
    assert!(!ana.get("/account").await.html.contains(&secret));
    ana.submit("/settings/mcp", "Revoke", &[]).await;
    assert!(
        tokens::authenticate(&world.store, &secret)
            .await
            .unwrap()
            .is_none()
    );
    assert_says(
        &ana.submit("/account", "Save", &[("zone", "asia/tokyo")])
            .await,
        &["17:00"],
    );
    assert_says(
        &ana.submit("/settings/bots", "Remove", &[]).await,
        &["No bots yet"],
    );
}

#[tokio::test]
async fn the_ai_settings_are_managed_and_no_secret_is_shown() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let settings = async || {
        AiSettings::load(&mut &world.store, world.acme.id)
            .await
            .unwrap()
    };
    let url = world.model.serve().await;
    let renewed = [("set.base_url", &*url), ("set.api_key", "hunter2")];
    let renew = "/settings/ai/new?kind=openai-compatible&name=openai-compatible";
    ana.submit(renew, "Replace", &renewed).await;
    // A new key alone goes to the same address.
    ana.submit(renew, "Replace", &[("set.base_url", ""), renewed[1]])
        .await;
    assert_says(
        &ana.submit("/settings/ai", "Check", &[]).await,
        &["answered"],
    );
    ana.submit("/settings/ai", "Save", &[("router", "on"), ("cache", "on")])
        .await;
    ana.submit(
        PROVIDER,
        "Set the price",
        &[("input_price", "$1000"), ("output_price", "1000")],
    )
    .await;
    ana.post(PROVIDER, &[("enabled", "on"), ("vision", "scripted")])
        .await;
    let now = settings().await;
    assert!(
        now.router
            && now.cache.is_some()
            && now.defaults[&ModelCategory::Vision].model == "scripted"
    );

    world.model.will(ModelReply::saying("Hello"));
    world.say(&Person::stranger("ana"), "hi").await;
    assert_says(
        &ana.submit("/settings/budgets", "Set a cap", &[("daily_cap", "5")])
            .await,
        &["of $5.00", "ana", "scripted"],
    );
    assert_says(
        &ana.try_submit("/settings/budgets", "Set a cap", &[("daily_cap", "1,5")])
            .await
            .text(),
        &["daily cap"],
    );
    assert_says(
        &ana.submit("/settings/budgets", "Remove", &[]).await,
        &["No caps"],
    );

    ana.submit(
        "/settings/guardrails",
        "Change",
        &[
            ("action", "block"),
            ("patterns", "hunter2\r\nswordfish\r\n"),
        ],
    )
    .await;
    ana.submit(
        "/settings/guardrails",
        "Change",
        &[("injection", ""), ("patterns", "third")],
    )
    .await;
    let rule = &settings().await.guardrails[&GuardrailStage::Output];
    assert_eq!(
        (rule.categories.len(), rule.patterns.join(" ")),
        (2, "hunter2 swordfish third".to_owned())
    );
    assert_says(
        &ana.submit("/settings/prompts", "Edit", &[("text", "Be brief.")])
            .await,
        &["Be brief.", "Org"],
    );
    assert!(
        !ana.submit("/settings/prompts", "Reset", &[])
            .await
            .contains("Be brief.")
    );

    for page in ana.crawl().await {
        assert!(!page.html.contains("hunter2"), "{}", page.path);
    }
}

#[tokio::test]
async fn the_operator_sets_up_a_second_org_and_oversees_both() {
    let world = TestApp::new().await;
    let operator = signed_in(&world, None, true).await;
    let all = "/admin/ai-settings";
    let org = [("org", "Globex"), ("name", "Hank"), ("timezone", "UTC")];
    assert_says(
        &operator.submit("/setup/org", "Create the org", &org).await,
        &["admin in Globex", "Add an AI provider"],
    );
    assert_says(
        &operator.submit("/setup", "Reuse it", &[]).await,
        &["its own copy", "Put a bot"],
    );
    assert_says(
        &operator.submit("/settings/ai", "Check", &[]).await,
        &["answered"],
    );

    assert_says(
        &operator
            .submit(all, "Change the cap", &[("monthly_cap", "100")])
            .await,
        &["acme", "Globex", "of $100.00"],
    );
    assert_says(
        &operator
            .submit(all, "Change the cap", &[("monthly_cap", "")])
            .await,
        &["No cap"],
    );
    operator.submit(all, "Edit", &[("text", "Be brief.")]).await;
    assert_says(
        &operator.read("/settings/prompts").await,
        &["Be brief.", "Global"],
    );
    let acme = format!("{all}/orgs/{}", world.acme.id);
    assert_says(
        &operator.submit(&acme, "Check", &[]).await,
        &["answered", "provider.added"],
    );
}

#[tokio::test]
async fn a_bots_page_shows_who_joins_through_it() {
    let world = TestApp::new().await;
    let ana = join(&world, "ana", Role::Admin).await;
    let globex = world.add_org("globex").await;
    let bot = bots::named(&mut &world.store, "bot").await.unwrap();
    for (org_id, is_shown) in [(world.acme.id, true), (globex.id, false)] {
        let rule = JoinRule {
            bot_id: bot.id,
            org_id,
            role: Role::Viewer,
            workspace: assent_adapter::WorkspaceId::new("T1"),
        };
        world
            .change(async |tx| {
                join_rules::take(tx, bot.id).await?;
                join_rules::add(tx, &rule).await
            })
            .await;
        let page = ana.read("/settings/bots").await;
        let words = "A full member of T1 who writes to it joins acme as viewer";
        assert_eq!(page.contains(words), is_shown, "{page}");
        assert!(!page.contains("globex"), "{page}");
    }
}

#[tokio::test]
async fn the_only_admin_cannot_unlink_themselves_in_chat_either() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    assert_says(&world.say(&ana, "/unlink ana").await, &["only admin"]);
    world.member("bob", Role::Admin).await;
    world.say(&ana, "/unlink ana").await;
    let ana = world.named("ana").await;
    let left = links::list(&mut &world.store, world.acme.id, Some(ana.id)).await;
    assert!(left.unwrap().is_empty());
}
