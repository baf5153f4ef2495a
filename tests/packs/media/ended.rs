//! An org that chose a provider or a model which has since ended.

use assent_adapter::Settings;
use assent_base::egress::GivenBy;
use assent_core::{audit::Actor, tenancy::Role};
use assent_store::{Reader, Signal};
use assent_testkit::world::assert_says;
use serde_json::json;

use crate::support::TestApp;

/// Stores the settings as a version that still served them did.
async fn store_old_settings(world: &TestApp) {
    let credentials = Settings::from([("api_key", "key"), ("base_url", "http://127.0.0.1:9")]);
    let account = |provider, preferences| {
        json!({
            "provider": provider,
            "credentials": [credentials, GivenBy::Operator],
            "disabled": false,
            "preferences": preferences,
        })
    };
    let veo = json!({ "video": { "model": "veo-3.1-generate-preview", "input": {} } });
    let stored = json!({
        "accounts": [
            account("bedrock", json!({})),
            account("google", veo),
            account("openai", json!({})),
        ],
        "defaults": { "image": "bedrock", "tts": "openai" },
    });
    let org = world.acme.id;
    let sealed = world
        .store
        .vault()
        .seal(&format!("media:{org}"), &stored)
        .unwrap();
    world
        .change(async |tx| {
            let insert = tx.sql("INSERT INTO media_settings (org_id, settings) VALUES ($1, $2)");
            insert.bind(org).bind(sealed).run().await?;
            tx.signal(Signal::Settings).await
        })
        .await;
}

#[tokio::test]
async fn what_has_ended_is_named_and_the_rest_goes_on() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    store_old_settings(&world).await;
    let media = world.media();
    let org = world.acme.id;
    assert_says(
        &media.settings(org).await.unwrap().ended.join("\n"),
        &[
            "Nova Canvas",
            "media remove bedrock",
            "Veo",
            "media set google video",
            "speech",
        ],
    );

    let fox = json!({ "prompt": "a fox" });
    let speech = json!({ "provider": "openai", "operation": "tts", "input": fox });
    for (tool, args, told) in [
        ("generateImageTool", &fox, "Amazon ended Nova Canvas"),
        ("generateVideoTool", &fox, "their successor is gemini-omni"),
        ("mediaStudioGenerate", &speech, "OpenAI's speech models end"),
    ] {
        assert_says(
            &world.say(&ana, &format!("/run {tool} {args}")).await,
            &[told],
        );
    }

    media
        .remove_provider(org, Actor::Operator, "Bedrock")
        .await
        .unwrap();
    assert_eq!(media.settings(org).await.unwrap().ended.len(), 2);
    assert_says(
        &world.prompt_for(&ana, "generateImageTool", fox).await,
        &["google"],
    );
}
