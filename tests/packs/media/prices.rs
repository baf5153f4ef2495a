//! A job is priced by its length or count.

use assent_ai::{budget, budget::CapChange};
use assent_core::{audit::Actor, tenancy::Role};
use assent_media::{Operation, Preference};
use assent_testkit::world::{QUESTION, assert_says};
use serde_json::{Value, json};

use crate::support::TestApp;

/// Silence, at 8,000 samples of one byte a second.
fn wav(seconds: u32) -> Vec<u8> {
    let samples = 8_000 * seconds;
    let format = [16, 0x0001_0001, 8_000, 8_000, 0x0008_0001]
        .map(u32::to_le_bytes)
        .concat();
    let head = [
        b"RIFF",
        &(36 + samples).to_le_bytes()[..],
        b"WAVEfmt ",
        &format,
        b"data",
        &samples.to_le_bytes(),
    ];
    [head.concat(), vec![128; samples as usize]].concat()
}

#[tokio::test]
async fn a_longer_job_costs_more_and_is_refused_if_that_would_pass_the_budget() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let _doubles = [
        world.add_media("fal").await,
        world.add_media("openai").await,
        world.add_media("ltx").await,
        world.add_media("deepinfra").await,
    ];
    world.store_file("talk.wav", &wav(180)).await;
    let cap = CapChange {
        daily: "5".parse().ok(),
        ..CapChange::default()
    };
    budget::set_cap(&world.store, world.acme.id, Actor::Operator, None, cap)
        .await
        .unwrap();

    for (provider, operation, mut input, audio, told) in [
        ("fal", "video", json!({}), None, "about $0.50"),
        (
            "fal",
            "video",
            json!({ "duration": "20s" }),
            None,
            "about $2.00",
        ),
        (
            "fal",
            "video",
            json!({ "num_frames": 240, "fps": 24, "num_videos": 3 }),
            None,
            "about $3.00",
        ),
        (
            "fal",
            "audio",
            json!({ "seconds_total": 90 }),
            None,
            "about $0.30",
        ),
        ("ltx", "video", json!({}), None, "about $0.80"),
        (
            "ltx",
            "video",
            json!({ "duration": 6 }),
            None,
            "about $0.60",
        ),
        (
            "deepinfra",
            "tts",
            json!({ "prompt": "x".repeat(2_000) }),
            None,
            "about $0.03",
        ),
        ("openai", "stt", json!({}), Some("talk.wav"), "about $0.03"),
        (
            "fal",
            "video",
            json!({ "duration": 60 }),
            None,
            "daily AI budget",
        ),
        (
            "ltx",
            "avatar",
            json!({}),
            Some("talk.wav"),
            "daily AI budget",
        ),
        (
            "fal",
            "video",
            json!({ "duration": "auto" }),
            None,
            "duration decides the price",
        ),
        (
            "openai",
            "stt",
            json!({}),
            Some("https://audio.invalid/talk.mp3"),
            "must be a file",
        ),
    ] {
        input
            .as_object_mut()
            .unwrap()
            .entry("prompt")
            .or_insert(json!("a fox"));
        let files = audio.map_or(json!({}), |audio| json!({ "audio": audio }));
        let args = json!({
            "provider": provider,
            "operation": operation,
            "input": input,
            "mediaInputs": files,
        });
        let answer = world
            .say(&ana, &format!("/run mediaStudioGenerate {args}"))
            .await;
        assert_says(&answer, &[told]);
        assert_eq!(
            answer.contains(QUESTION),
            told.starts_with("about"),
            "{answer}"
        );
        if answer.contains(QUESTION) {
            world.say(&ana, "no").await;
        }
    }
}

#[tokio::test]
async fn a_listed_model_is_priced_by_its_own_second_or_character() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    for provider in ["google", "runway", "minimax", "elevenlabs"] {
        world.add_media(provider).await;
    }
    let cap = CapChange {
        daily: "3".parse().ok(),
        ..CapChange::default()
    };
    budget::set_cap(&world.store, world.acme.id, Actor::Operator, None, cap)
        .await
        .unwrap();
    let ask = async |provider: &str, operation: &str, model: &str, mut input: Value| {
        let fields = input.as_object_mut().unwrap();
        fields.entry("prompt").or_insert(json!("a fox"));
        let args =
            json!({ "provider": provider, "operation": operation, "model": model, "input": input });
        let answer = world
            .say(&ana, &format!("/run mediaStudioGenerate {args}"))
            .await;
        if answer.contains(QUESTION) {
            world.say(&ana, "no").await;
        }
        answer
    };

    for (provider, model, input, told) in [
        ("google", "", json!({}), "about $0.56"),
        ("google", "", json!({ "duration": "3s" }), "about $0.21"),
        (
            "google",
            "",
            json!({ "duration": "10s", "resolution": "1080p" }),
            "about $1.04",
        ),
        ("minimax", "", json!({}), "about $0.336"),
        ("runway", "gen4.5", json!({ "duration": 2 }), "about $0.24"),
        ("runway", "veo3.1", json!({}), "about $1.60"),
        (
            "runway",
            "veo3.1",
            json!({ "duration": 8 }),
            "daily AI budget",
        ),
    ] {
        assert_says(&ask(provider, "video", model, input).await, &[told]);
    }
    let speech = json!({ "prompt": "é".repeat(250), "voice_id": "v1" });
    assert_says(
        &ask("elevenlabs", "tts", "", speech.clone()).await,
        &["about $0.02"],
    );
    assert_says(
        &ask("elevenlabs", "tts", "eleven_flash_v2_5", speech).await,
        &["about $0.01"],
    );
    assert_says(
        &ask("elevenlabs", "tts", "", json!({})).await,
        &["needs voice_id", "--input voice_id="],
    );

    // The org's own price for its usual model does not make a dearer one cheap.
    let own = Preference {
        price: "0.25".parse().ok(),
        ..Preference::default()
    };
    let target = ("runway", Operation::Video);
    world
        .media()
        .prefer(world.acme.id, Actor::Operator, target, own, false)
        .await
        .unwrap();
    assert_says(
        &ask("runway", "video", "", json!({})).await,
        &["about $0.25"],
    );
    assert_says(
        &ask("runway", "video", "veo3.1", json!({})).await,
        &["about $1.60"],
    );
}
