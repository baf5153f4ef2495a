//! Videos, which are fetched once their provider has finished them.

use super::*;

#[tokio::test]
async fn a_webhook_has_a_video_fetched_at_once_for_the_thread_that_asked() {
    let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let public_url = format!("http://{}/", socket.local_addr().unwrap())
        .parse()
        .ok();
    let world = TestApp::with(|config| config.public_url = public_url).await;
    let routes = assent::http::media::routes(&world.media());
    tokio::spawn(async { axum::serve(socket, routes).await });
    let ana = world.member("ana", Role::Member).await.in_room("team");
    let luma = world.start_video(&ana).await;
    let hook = luma.played()[0].json()["callback_url"]
        .as_str()
        .unwrap()
        .to_owned();
    let call = async |url: &str, body: Value| {
        let answer = reqwest::Client::builder()
            .no_proxy()
            .build()
            .unwrap()
            .post(url)
            .json(&body)
            .send()
            .await
            .unwrap();
        world.settle().await;
        (answer.status().as_u16(), answer.text().await.unwrap())
    };

    assert_eq!(call(&format!("{hook}0"), json!({})).await.0, 401);
    luma.will(POLL, json!({ "state": "dreaming" }));
    let claim = json!({
        "state": "completed",
        "challenge": "c",
        "assets": { "video": format!("{}/other", luma.url) },
    });
    assert_eq!(
        call(&hook, claim).await,
        (200, r#"{"challenge":"c"}"#.to_owned())
    );
    assert_eq!(
        (luma.played().len(), world.newest_job().await.status),
        (1, MediaJobStatus::Processing)
    );

    video_is_ready(&luma);
    for _ in 0..2 {
        assert_eq!(call(&hook, json!({})).await.0, 200);
    }
    world.pass(2 * MINUTE).await;
    assert_eq!(
        (luma.played().len(), world.chat.state().files.len()),
        (2, 1)
    );
    assert_says(
        &world.last(&ana).text,
        &["Ready", "a-red-fox.mp4 (video/mp4"],
    );
    let job = world.newest_job().await;
    for args in [
        json!({ "jobId": job.id, "provider": "xai" }),
        json!({ "provider": "luma" }),
    ] {
        let listed = world.read("mediaJobStatus", args).await;
        assert_eq!(
            (&listed[0]["status"], &listed[0]["fileId"]),
            (&json!("completed"), &json!(job.files[0]))
        );
    }
    let other = world.add_org("globex").await;
    assert!(
        assent_media::jobs::find(&mut &world.store, other.id, job.id)
            .await
            .unwrap()
            .is_none()
    );
    assert!(
        world
            .media()
            .settings(other.id)
            .await
            .unwrap()
            .providers
            .is_empty()
    );
}

#[tokio::test]
async fn a_download_is_tried_again_and_a_job_that_never_ends_is_given_up() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let luma = world.start_video(&ana).await;
    luma.will(
        POLL,
        json!({ "state": "completed", "assets": { "video": format!("{}/fox", luma.url) } }),
    );
    luma.expect("GET /fox", MediaReply::Json(502, json!({})));
    world.pass(3 * SECOND).await;
    assert_eq!(world.newest_job().await.status, MediaJobStatus::Landing);
    video_is_ready(&luma);
    world.pass(3 * SECOND).await;
    assert_says(&world.last(&ana).text, &["Ready"]);

    let luma = world.start_video(&ana).await;
    luma.will(POLL, json!({ "state": "dreaming" }));
    world.pass(Duration::from_hours(25)).await;
    assert_says(
        &world.last(&ana).text,
        &["Failed:", "A red fox", "over 24 hours", "may have billed"],
    );

    world.start_video(&ana).await;
    world
        .media()
        .remove_provider(world.acme.id, Actor::Operator, "luma")
        .await
        .unwrap();
    world.pass(MINUTE).await;
    assert_says(&world.last(&ana).text, &["Failed:", "removed"]);
    assert_eq!(world.spent_on_media().await.to_string(), "$1.50");
}

#[tokio::test]
async fn a_provider_cannot_send_us_or_its_key_to_another_host() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let elsewhere = MediaDouble::serve().await;
    let openai = world.add_media("openai").await;
    let fal = world.add_media("fal").await;
    let at = |url: &str| json!({ "data": [{ "url": format!("{url}/fox") }] });

    openai.will(PICTURES, at(&elsewhere.url));
    assert_says(
        &world.say_yes_to(&ana, "generateImageTool", fox()).await,
        &["Failed:", "not a public address"],
    );
    openai.will(PICTURES, at(&openai.url));
    openai.expect("GET /fox", MediaReply::Redirect("/moved".into()));
    openai.expect("GET /moved", MediaReply::Redirect(elsewhere.url.clone()));
    assert_says(
        &world.say_yes_to(&ana, "generateImageTool", fox()).await,
        &["Failed:", "not a public address"],
    );
    openai.will(PICTURES, at(&openai.url));
    openai.expect(
        "GET /fox",
        MediaReply::Bytes(b"<html>Sign in</html>".into()),
    );
    assert_says(
        &world.say_yes_to(&ana, "generateImageTool", fox()).await,
        &["Failed:", "not media"],
    );

    fal.will(
        "POST /fal-ai/minimax/video-01",
        json!({ "response_url": elsewhere.url }),
    );
    world.say_yes_to(&ana, "generateVideoTool", fox()).await;
    world.pass(MINUTE).await;
    assert_says(&world.last(&ana).text, &["Failed:", "not its own"]);
    assert!(elsewhere.played().is_empty());

    let vendor = MediaVendor::named("xai").unwrap();
    let given = [("api_key", KEY), ("base_url", &elsewhere.url)].into();
    let refused = world
        .media()
        .add_provider(
            world.acme.id,
            Actor::Member("ana"),
            vendor,
            given,
            GivenBy::Tenant,
        )
        .await;
    assert_says(&refused.unwrap_err().to_string(), &["not a public address"]);
}

#[tokio::test]
async fn a_videos_action_says_what_became_of_its_job() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let luma = world.start_video(&ana).await;
    assert_says(&world.say(&ana, "/history").await, &["is under way"]);
    let failure = json!({ "state": "failed", "failure_reason": "No foxes" });
    luma.will(POLL, failure);
    world.pass(2 * MINUTE).await;
    assert_says(&world.say(&ana, "/history").await, &["failed:", "No foxes"]);
}
