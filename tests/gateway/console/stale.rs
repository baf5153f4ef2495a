//! Of two people who have the same form open, the second does not undo the first.

use assent_core::tenancy::Role;
use assent_testkit::world::assert_says;

use super::{furnish, owner};
use crate::support::TestApp;

#[tokio::test]
async fn each_form_that_edits_a_setting_is_refused_once_that_has_changed() {
    const PROVIDER: &str = "/settings/ai/providers/openai-compatible";
    const MEDIA: &str = "/settings/media/providers/stability-ai";
    const OPERATOR: &str = "/admin/ai-settings";
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let _network = furnish(&world, &ana, "Hello").await;
    world.member("bob", Role::Member).await;
    let policy = [("tools", "deploy"), ("approvals", "1")];
    ana.submit("/settings/policy", "Add a policy", &policy)
        .await;

    let prices = [("input_price", "7"), ("output_price", "9")];
    for (path, label, changes) in [
        ("/settings", "Change role", &[("role", "viewer")][..]),
        ("/settings/channels", "Edit", &[("enabled", "")]),
        ("/settings/policy", "Edit", &[("callers", "admin")]),
        ("/settings/ai", "Save", &[("router", "on")]),
        (PROVIDER, "Set the price", &prices),
        ("/settings/media", "Save", &[("pictures", "3")]),
        (MEDIA, "Change", &[("price", "0.5")]),
        ("/settings/guardrails", "Change", &[("action", "block")]),
        ("/settings/prompts", "Edit", &[("text", "Be brief.")]),
        (OPERATOR, "Edit", &[("text", "Be kind.")]),
        (OPERATOR, "Change the cap", &[("daily_cap", "5")]),
    ] {
        let shown = ana.get(path).await;
        ana.submit(path, label, changes).await;
        let late = ana.submit_from(&shown, label, &[]).await;
        assert_eq!(late.status, 422, "{label} on {path}");
        assert_says(&late.text(), &["has changed since it was shown"]);
    }

    let shown = ana.get(PROVIDER).await;
    ana.post(PROVIDER, &[]).await;
    assert_says(&ana.read(PROVIDER).await, &["Health Off"]);
    let models_form = shown.html.split("<h2>Prices</h2>").next().unwrap();
    let shown = super::tab::Seen {
        html: models_form.to_owned(),
        ..shown
    };
    assert_eq!(ana.submit_from(&shown, "Save", &[]).await.status, 422);
}

#[tokio::test]
async fn an_emptied_media_price_is_cleared_and_a_firewall_rule_is_not_turned_round_unasked() {
    const MEDIA: &str = "/settings/media/providers/stability-ai";
    const POLICY: &str = "/settings/policy";
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let _network = furnish(&world, &ana, "Hello").await;
    let page = ana.submit(MEDIA, "Change", &[("price", "7.5")]).await;
    assert_says(&page, &["$7.50"]);
    let page = ana.submit(MEDIA, "Change", &[("price", "")]).await;
    assert!(!page.contains("$7.50"), "{page}");

    ana.submit(POLICY, "Add a rule", &[("tools", "deploy")])
        .await;
    let allow = [("tools", "Deploy"), ("effect", "allow")];
    let question = ana.try_submit(POLICY, "Add a rule", &allow).await;
    assert_eq!(question.status, 409);
    assert_says(&question.text(), &["A rule denies deploy"]);
    assert_says(&ana.read(POLICY).await, &["deploy Denied"]);
}
