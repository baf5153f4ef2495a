//! Paying for media: prompts, budgets, webhooks, and where the result goes.

mod videos;
mod voice;

use std::time::Duration;

use assent_adapter::Attachment;
use assent_ai::{
    Ai, NewProvider, ProviderChange,
    budget::{CapChange, set_cap},
};
use assent_base::egress::GivenBy;
use assent_core::{audit::Actor, tenancy::Role};
use assent_media::{MediaVendor, MonthlyCaps, Operation, Preference, jobs::MediaJobStatus};
use assent_testkit::{
    doubles::{
        media::{KEY, MP4, MediaDouble, MediaReply, RED_DOT, png},
        model::ModelReply,
    },
    world::{Person, QUESTION, assert_says},
};
use serde_json::{Value, json};

use super::{MINUTE, PICTURES, SECOND, picture};
use crate::support::TestApp;

const VIDEOS: &str = "POST /generations/video";
const POLL: &str = "GET /generations/j1";

fn fox() -> Value {
    json!({ "prompt": "A red fox" })
}

fn video_is_ready(double: &MediaDouble) {
    double.will(
        POLL,
        json!({ "state": "completed", "assets": { "video": format!("{}/fox", double.url) } }),
    );
    double.expect("GET /fox", MediaReply::Bytes(MP4.into()));
}

impl TestApp {
    async fn set_daily_budget(&self, dollars: &str) {
        let cap = CapChange {
            daily: dollars.parse().ok(),
            ..CapChange::default()
        };
        set_cap(&self.store, self.acme.id, Actor::Operator, None, cap)
            .await
            .unwrap();
    }

    async fn prefer(&self, provider: &str, operation: Operation, preference: Preference) {
        self.media()
            .prefer(
                self.acme.id,
                Actor::Operator,
                (provider, operation),
                preference,
                true,
            )
            .await
            .unwrap();
    }

    async fn start_video(&self, person: &Person) -> MediaDouble {
        let double = self.add_media("luma").await;
        double.will(VIDEOS, json!({ "id": "j1" }));
        assert_says(
            &self.say_yes_to(person, "generateVideoTool", fox()).await,
            &["Done:", "will arrive here"],
        );
        double
    }
}

#[tokio::test]
async fn a_picture_is_made_and_posted_tomorrow_in_two_prompts() {
    a_picture_reaches_the_feed(TestApp::new().await).await;
}

pub async fn a_picture_reaches_the_feed(world: TestApp) {
    let (world, ana) = world.with_feed().await;
    let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let openai = world.add_media("openai").await;
    let address = socket.local_addr().unwrap();
    openai.will(PICTURES, picture());
    world
        .model
        .will(ModelReply::calling("generateImageTool", fox()));
    let first = world
        .say(&ana, "make a picture of a fox and post it tomorrow")
        .await;
    assert_says(
        &first,
        &[
            "Generate a picture",
            "A red fox",
            "openai, gpt-image-2.6-flare",
            "about $0.04",
            QUESTION,
        ],
    );
    assert!(!openai.is_played());

    let items = json!([{ "content": "Our fox.", "attachments": ["a-red-fox.png"] }]);
    let post = json!({ "type": "schedule", "date": "tomorrow 9am", "postsAndComments": items });
    world.model.will(ModelReply::calling(
        "schedulePostTool",
        json!({ "socialPost": [post] }),
    ));
    let second = world.say(&ana, "yes").await;
    assert_says(
        &second,
        &[
            "Done: Generate a picture",
            "Tue 2 Mar 2027, 09:00",
            "a-red-fox.png",
            QUESTION,
        ],
    );
    assert!(
        world
            .model
            .last_heard()
            .contains(&world.newest_job().await.files[0].to_string())
    );
    assert_eq!(world.chat.state().files[0].bytes, png());
    assert_says(&world.say(&ana, "yes").await, &["Done:"]);
    world.pass(Duration::from_hours(24)).await;

    let routes = assent::http::feed::routes(&world.social());
    tokio::spawn(async { axum::serve(socket, routes).await });
    let fetch = async |link: &str| {
        let url = format!(
            "http://{address}{}",
            link.trim_start_matches("http://127.0.0.1:8080")
        );
        reqwest::Client::builder()
            .no_proxy()
            .build()
            .unwrap()
            .get(url)
            .send()
            .await
            .unwrap()
            .bytes()
            .await
            .unwrap()
    };
    let told = world.last(&ana).text;
    let page =
        String::from_utf8(fetch(&told[told.find("http://").unwrap()..]).await.into()).unwrap();
    let source = page
        .split_once("<img")
        .unwrap()
        .1
        .split_once("src=\"")
        .unwrap()
        .1
        .split('"')
        .next()
        .unwrap();
    assert!(page.contains("Our fox."));
    assert_eq!(fetch(source).await, png());
    assert_eq!(
        (
            openai.played().len(),
            world.spent_on_media().await.to_string()
        ),
        (1, "$0.04".to_owned())
    );
}

#[tokio::test]
async fn the_orgs_choices_are_shown_and_sent_and_a_change_after_the_prompt_stops_it() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let _first = world.add_media("xai").await;
    let chosen = world.add_media("openai").await;
    let input = json!({ "size": "1536x1024", "quality": "low" })
        .as_object()
        .cloned()
        .unwrap();
    world
        .prefer(
            "openai",
            Operation::Image,
            Preference {
                model: Some("mine".into()),
                input,
                price: "0.25".parse().ok(),
            },
        )
        .await;

    chosen.will(
        PICTURES,
        json!({ "data": [{ "b64_json": RED_DOT }, { "b64_json": RED_DOT }] }),
    );
    let input =
        json!({ "prompt": "{model} \"x\"", "n": 2, "quality": "high", "style.name": "ink" });
    let args = json!({
        "provider": " OpenAI",
        "operation": "image",
        "input": input,
        "folderId": "/spring/",
    });
    assert_says(
        &world.prompt_for(&ana, "mediaStudioGenerate", args).await,
        &["mine", "$0.50", "1536x1024", "high", "spring"],
    );
    assert_says(
        &world.say(&ana, "yes").await,
        &["Done:", "model-x-1.png", "and 1 more"],
    );
    let sent = json!({
        "model": "mine",
        "prompt": "{model} \"x\"",
        "size": "1536x1024",
        "quality": "high",
        "n": 2,
        "style": { "name": "ink" },
    });
    assert_eq!(chosen.played()[0].json(), sent);
    let found = world
        .read("filesSearch", json!({ "folderId": "spring" }))
        .await;
    assert_eq!(
        (&found["total"], &found["files"][0]["origin"]["model"]),
        (&json!(2), &json!("mine"))
    );
    assert_eq!(world.stored_file("Spring/model-x-2.png").await.1, png());

    assert_says(
        &world.prompt_for(&ana, "generateImageTool", fox()).await,
        &["openai, mine", "$0.25", "low"],
    );
    world
        .prefer(
            "openai",
            Operation::Image,
            Preference {
                price: "9".parse().ok(),
                ..Preference::default()
            },
        )
        .await;
    assert_says(&world.say(&ana, "yes").await, &["nothing ran", "$9.00"]);
    assert!(chosen.played().is_empty());
}

#[tokio::test]
async fn what_a_provider_would_refuse_is_refused_before_the_prompt() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    assert_says(
        &world
            .say(&ana, "/run generateImageTool {\"prompt\":\"x\"}")
            .await,
        &["no provider", "assent media add"],
    );
    world.say(&ana, "hello").await;
    assert!(
        !world.model.requests()[0]
            .to_string()
            .contains("generateImageTool")
    );

    let mut doubles = Vec::new();
    for provider in ["replicate", "luma", "tavus", "suno", "xai"] {
        doubles.push(world.add_media(provider).await);
    }
    world
        .media()
        .set_enabled(world.acme.id, Actor::Operator, "xai", false)
        .await
        .unwrap();
    world.store_file("dot.png", &png()).await;
    world.store_file("notes.txt", b"notes").await;
    for (provider, operation, change, refusal) in [
        ("openai", "image", json!({}), "openai is not set up"),
        ("xai", "image", json!({}), "switched off"),
        (
            "luma",
            "image",
            json!({}),
            "luma has no image; it has: video, imageToVideo",
        ),
        ("tavus", "avatar", json!({}), "no usual model"),
        ("suno", "audio", json!({}), "ASSENT_PUBLIC_URL"),
        (
            "luma",
            "video",
            json!({ "mediaInputs": { "image": "dot.png" } }),
            "ASSENT_PUBLIC_URL",
        ),
        (
            "replicate",
            "image",
            json!({ "input": { "prompt": " " } }),
            "needs prompt",
        ),
        (
            "replicate",
            "image",
            json!({ "model": "../account" }),
            "cannot be a model",
        ),
        (
            "replicate",
            "image",
            json!({ "model": "a/b?c" }),
            "cannot be a model",
        ),
        (
            "replicate",
            "image",
            json!({ "input": { "prompt": "x", "model": "y" } }),
            "not an input",
        ),
        (
            "replicate",
            "image",
            json!({ "input": { "prompt": "x", "num_outputs": 500 } }),
            "from 1 to 9",
        ),
        (
            "replicate",
            "image",
            json!({ "input": { "prompt": ["x"] } }),
            "must be text",
        ),
        (
            "replicate",
            "upscale",
            json!({}),
            "needs image, in mediaInputs",
        ),
        (
            "replicate",
            "upscale",
            json!({ "mediaInputs": { "image": "notes.txt" } }),
            "is not a picture",
        ),
        (
            "replicate",
            "upscale",
            json!({ "mediaInputs": { "image": "gone.png" } }),
            "there is no file",
        ),
        (
            "replicate",
            "upscale",
            json!({ "mediaInputs": { "image": doubles[0].url } }),
            "not a public address",
        ),
    ] {
        let mut args = json!({ "provider": provider, "operation": operation, "input": fox() });
        args.as_object_mut()
            .unwrap()
            .extend(change.as_object().cloned().unwrap());
        let answer = world
            .say(&ana, &format!("/run mediaStudioGenerate {args}"))
            .await;
        assert!(
            answer.contains(refusal) && !answer.contains(QUESTION),
            "{args}: {answer}"
        );
    }
    assert!(doubles.iter().all(|double| double.played().is_empty()));
}

#[tokio::test]
async fn a_budget_and_a_monthly_cap_hold() {
    budget_and_cap_hold(TestApp::new().await).await;
}

/// Six people say YES at once to what there is room for two of.
pub async fn budget_and_cap_hold(world: TestApp) {
    let openai = world.add_media("openai").await;
    let mut people = Vec::new();
    for name in ["ana", "ben", "cho", "dev", "eli", "fay"] {
        people.push(world.member(name, Role::Member).await);
    }
    let ana = &people[0];
    let ask = format!("/run generateImageTool {}", fox());
    let rush = async |refusal: &str| {
        for person in &people {
            world.prompt_for(person, "generateImageTool", fox()).await;
        }
        (0..2).for_each(|_| openai.will(PICTURES, picture()));
        let answers =
            futures::future::join_all(people.iter().map(|person| world.say(person, "yes"))).await;
        let count = |words: &str| {
            answers
                .iter()
                .filter(|answer| answer.contains(words))
                .count()
        };
        assert_eq!(
            (count("Done:"), count(refusal), openai.played().len()),
            (2, 4, 2),
            "{answers:#?}"
        );
        assert_says(&world.say(ana, &ask).await, &[refusal]);
    };
    world.set_daily_budget("0.10").await;
    // It is spent, or else reserved by the two that run.
    rush("daily AI budget").await;
    assert_eq!(world.spent_on_media().await.to_string(), "$0.08");

    world.set_daily_budget("100").await;
    world
        .media()
        .set_caps(
            world.acme.id,
            Actor::Operator,
            MonthlyCaps {
                pictures: Some(4),
                videos: Some(0),
            },
        )
        .await
        .unwrap();
    openai.expect(
        PICTURES,
        MediaReply::Json(429, json!({ "error": { "message": "Slow down" } })),
    );
    assert_says(
        &world.say_yes_to(ana, "generateImageTool", fox()).await,
        &["Failed:", "429: Slow down"],
    );
    openai.played();
    rush("4 pictures a month").await;
    world.pass(Duration::from_hours(31 * 24)).await;
    assert_says(&world.say(ana, &ask).await, &[QUESTION]);
}

#[tokio::test]
async fn the_model_providers_key_is_shared_and_its_models_are_listed_live() {
    let world = TestApp::new().await;
    let double = MediaDouble::serve().await;
    world.member("ana", Role::Viewer).await;
    let provider = NewProvider {
        vendor: assent_ai::Vendor::named("openai").unwrap(),
        name: None,
        credentials: [("base_url", &*double.url), ("api_key", KEY)].into(),
        given_by: GivenBy::Operator,
        edit: ProviderChange::default(),
        check: None,
    };
    let ai = Ai::new(&world.store, &world.outbox(), world.config.budget);
    ai.add_provider(&world.acme, Actor::Operator, provider)
        .await
        .unwrap();
    let listed = world.read("listMediaProviders", json!({})).await;
    assert_eq!(
        (&listed[0]["identifier"], &listed[0]["capabilities"]),
        (&json!("openai"), &json!(["image", "stt"]))
    );

    let models = async || {
        world
            .read(
                "listMediaModels",
                json!({ "provider": "openai", "operation": "image" }),
            )
            .await
    };
    double.expect("GET /models", MediaReply::Json(500, json!({})));
    assert_eq!(models().await[0]["id"], "gpt-image-2.6-flare");
    double.will(
        "GET /models",
        json!({ "data": [{ "id": "gpt-5" }, { "id": "gpt-image-9" }] }),
    );
    for _ in 0..2 {
        assert_eq!(
            models().await,
            json!([{ "id": "gpt-image-9", "label": "gpt-image-9" }])
        );
    }
    assert_eq!(double.played().len(), 2);
    world
        .media()
        .set_enabled(world.acme.id, Actor::Operator, "openai", false)
        .await
        .unwrap();
    assert_eq!(world.read("listMediaProviders", json!({})).await, json!([]));
}
