//! `generatePostContent`, brand memory and `runGenerator`

use assent_ai::{Ai, ProviderChange};
use assent_core::audit::Actor::Operator;
use assent_store::Reader;
use assent_testkit::{
    doubles::model::ModelReply,
    loopback::listen,
    world::{QUESTION, assert_says},
};
use axum::{Json, Router, http::StatusCode, routing::post};
use serde_json::{Value, json};

use super::{Shared, Team, query};

const RED_DOT: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";
const REINDEX: &str = "/run brandMemoryReindex";

impl Team {
    /// As the sync with a network would.
    async fn react(&self, text: &str, likes: i64, comments: i64) {
        self.change(async |tx| {
            let update = tx.sql("UPDATE posts SET likes = $2, comments = $3 WHERE items LIKE $1");
            update
                .bind(format!("%{text}%"))
                .bind(likes)
                .bind(comments)
                .run()
                .await
        })
        .await;
    }

    /// Has the agent call the generator, whose model gives `answers` after the YES. Returns all
    /// that the person hears.
    async fn generate(&self, args: Value, answers: impl IntoIterator<Item = Value>) -> String {
        self.model.will(ModelReply::calling("runGenerator", args));
        let prompt = self.say(&self.ana, "write it").await;
        assert!(prompt.ends_with(QUESTION), "{prompt}");
        self.model_answers(answers);
        format!("{prompt}\n\n{}", self.say(&self.ana, "yes").await)
    }

    async fn remembered(&self, words: &str) -> Vec<Value> {
        let found = self
            .call("brandMemorySearch", json!({ "query": words, "limit": 20 }))
            .await
            .unwrap();
        found["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(|hit| hit["text"].clone())
            .collect()
    }
}

#[tokio::test]
async fn brand_memory_is_the_ten_most_liked_published_posts() {
    let team = Team::new().await.embedding().await;
    team.open_channel("feed", []).await;
    team.learn(&team.acme, "Notes", "coffee coffee").await;
    team.agree_to("/draft coffee unpublished").await;
    assert_says(
        &team.say(&team.ana, REINDEX).await,
        &["no post has been published"],
    );
    for letter in 'a'..='k' {
        team.agree_to(&format!("/post now coffee {letter}!")).await;
    }
    team.react("coffee", 5, 1).await;
    team.react("coffee k!", 5, 0).await;
    assert!(team.remembered("coffee").await.is_empty());

    assert_says(
        &team.agree_to(REINDEX).await,
        &["from 10 published posts", "Done:"],
    );
    let texts = team.remembered("coffee").await;
    assert!(
        texts.len() == 10 && !texts.contains(&json!("coffee k!")),
        "{texts:?}"
    );
    team.react("coffee k!", 6, 0).await;
    team.react("coffee c!", 4, 9).await;
    let paid = team.embedder.count();
    assert_says(
        &team.agree_to(REINDEX).await,
        &["1: “coffee k!”", "It forgets: 1 post", "Done:"],
    );
    assert_eq!(team.embedder.count(), paid + 1);
    let texts = team.remembered("coffee").await;
    assert!(
        texts.len() == 10
            && texts.contains(&json!("coffee k!"))
            && !texts.contains(&json!("coffee c!"))
    );

    let everything = team
        .call("ragSearch", json!({ "query": "coffee", "limit": 20 }))
        .await
        .unwrap();
    assert_eq!(
        everything["results"].as_array().unwrap().len(),
        13,
        "a remembered post is listed once"
    );
    let one = &team
        .call("brandMemorySearch", query("coffee"))
        .await
        .unwrap()["results"][0];
    team.agree_to(&format!("/delete {}", one["sourceId"].as_str().unwrap()))
        .await;
    assert_eq!(team.remembered("coffee").await.len(), 9);
}

#[tokio::test]
async fn a_post_is_written_with_the_brand_and_its_examples_or_without_them() {
    let team = Team::new().await.embedding().await;
    let edit = ProviderChange {
        reasoning_model: Some("deep".into()),
        ..ProviderChange::default()
    };
    let ai = Ai::new(&team.store, &team.outbox(), team.config.budget);
    ai.edit_provider(team.acme.id, Operator, "openai-compatible", &edit)
        .await
        .unwrap();
    team.open_channel("feed", []).await;
    team.brand(&team.acme, "Acme", "Be dry.").await;
    team.brand(&team.acme, "Kids", "Be silly.").await;
    team.agree_to("/post now Free shipping. Really.").await;
    team.agree_to(REINDEX).await;

    team.model_answers([json!(" It is on its way. "), json!("Whee!"), json!("")]);
    let write = async |args| team.call("generatePostContent", args).await;
    assert_eq!(
        write(json!({ "prompt": "parcel" })).await.unwrap(),
        json!({ "content": "It is on its way." })
    );
    assert_eq!(
        team.material(0)["examples"],
        json!(["Free shipping. Really."])
    );
    assert_eq!(team.material(0)["brand"]["instructions"], "Be dry.");

    *team.embedder.refusing.lock() = Some(StatusCode::BAD_REQUEST);
    write(json!({ "prompt": "parcel", "reasoning": "high", "brandId": "kids" }))
        .await
        .unwrap();
    assert_eq!(
        (
            &team.material(1)["examples"],
            &team.material(1)["brand"]["name"]
        ),
        (&json!([]), &json!("Kids"))
    );
    assert_eq!(
        Vec::from_iter(team.model.requests().iter().map(|it| it["model"].clone())),
        ["scripted", "deep"]
    );
    assert_says(
        &write(json!({ "prompt": "parcel" }))
            .await
            .unwrap_err()
            .message,
        &["empty answer"],
    );
}

#[tokio::test]
async fn the_generator_writes_from_the_index_within_its_format_and_schedules_nothing() {
    let team = Team::new().await;
    team.open_channel("feed", []).await;
    team.learn_the_handbook().await;
    team.agree_to("/post today 13:00 Taken").await;
    let args =
        json!({ "research": "our refund policy", "format": "thread_short", "tone": "personal" });
    let hook = json!({ "hook": "Ten days." });
    let too_long = json!({ "content": ["a".repeat(201), "b"] });
    let thread =
        json!({ "content": ["Ten days.", "To your card."], "pictures": ["Unasked", "Unasked"] });

    team.model_answers([hook.clone(), too_long.clone(), thread]);
    let written = team.call("runGenerator", args.clone()).await.unwrap();
    assert_eq!(
        (&written["content"], &written["pictureFileIds"]),
        (&json!(["Ten days.", "To your card."]), &json!([]))
    );
    assert_says(
        &written.to_string(),
        &["2027-03-01T17:00:00+01:00", "sources", "Returns"],
    );
    assert_says(
        &team.material(0)["research"].to_string(),
        &["A refund takes ten days"],
    );
    assert_eq!(
        (&team.material(1)["hook"], &team.material(1)["person"]),
        (&json!("Ten days."), &json!("first person"))
    );
    assert_says(
        &team.model.requests()[2]["messages"].to_string(),
        &["item 1 has 201 characters"],
    );
    assert_eq!(
        team.call("listPosts", json!({})).await.unwrap()["posts"]
            .as_array()
            .unwrap()
            .len(),
        1
    );

    team.model_answers([hook, too_long, json!({ "content": ["Alone"] })]);
    assert_says(
        &team
            .call("runGenerator", args.clone())
            .await
            .unwrap_err()
            .message,
        &["must be 2 to 10"],
    );
    let mut with_pictures = args;
    with_pictures["isPicture"] = true.into();
    assert_says(
        &team
            .call("runGenerator", with_pictures)
            .await
            .unwrap_err()
            .message,
        &["is a write"],
    );
    let short =
        r#"/run runGenerator {"research": " refunds   ", "format": "one_long", "tone": "company"}"#;
    assert_says(
        &team.say(&team.ana, short).await,
        &["10 characters or more"],
    );
}

#[tokio::test]
async fn pictures_are_priced_before_the_yes_and_one_that_fails_keeps_the_text() {
    let team = Team::new().await;
    team.brand(&team.acme, "Acme", "").await;
    let args = json!({
        "research": "our new bicycles",
        "format": "thread_long",
        "tone": "company",
        "isPicture": true,
    });
    assert_says(
        &team
            .say(&team.ana, &format!("/run runGenerator {args}"))
            .await,
        &["I can't do that", "assent media add"],
    );

    let asked = Shared::<Vec<String>>::default();
    let scenes = asked.clone();
    let paint = move |Json(request): Json<Value>| async move {
        let scene = request["prompt"].as_str().unwrap().to_owned();
        scenes.lock().push(scene.clone());
        match scene.contains("crash") {
            true => Err((
                StatusCode::BAD_REQUEST,
                Json(json!({ "error": { "message": "Not allowed" } })),
            )),
            false => Ok(Json(json!({ "data": [{ "b64_json": RED_DOT }] }))),
        }
    };
    let painter = Router::new().route("/images/generations", post(paint));
    let models = json!({ "data": [{ "id": "gpt-image-2.6-flare" }] });
    team.add_media_at(
        "openai",
        &listen(painter.route("/models", axum::routing::get(Json(models)))).await,
    )
    .await;

    let thread =
        json!({ "content": ["First.", "Second."], "pictures": ["A crash", "ACME's red bicycle"] });
    let heard = team
        .generate(args, [json!({ "hook": "First." }), thread])
        .await;
    assert_says(
        &heard,
        &[
            "Pictures: up to 10, with openai",
            "up to about $",
            QUESTION,
            "Done:",
            "No picture 1",
            "Second.",
        ],
    );
    asked.lock().sort();
    assert_eq!(*asked.lock(), ["A crash", "red bicycle"]);
    let picture = &team.call("filesSearch", json!({})).await.unwrap()["files"][0]["id"];
    assert_says(
        &team.model.last_heard().replace('\\', ""),
        &[&format!(r#""pictureFileIds":[null,{picture}]"#)],
    );
}
