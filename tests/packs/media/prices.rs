//! A job is priced by its length or count.

use assent_ai::{budget, budget::CapChange};
use assent_core::{audit::Actor, tenancy::Role};
use assent_testkit::world::{QUESTION, assert_says};
use serde_json::json;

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
            "openai",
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
