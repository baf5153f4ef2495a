//! Stock search and imports.

use assent_core::{files::Origin, tenancy::Role};
use assent_gate::ErrorCode;
use assent_testkit::{
    doubles::media::{KEY, MediaDouble, MediaReply, png},
    world::{QUESTION, assert_says},
};
use serde_json::json;

use super::MINUTE;
use crate::support::TestApp;

#[tokio::test]
async fn a_stock_photo_is_imported_with_its_credit() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let foxes = || json!({ "query": "red fox", "kind": "photos" });
    assert_eq!(
        world
            .try_read("stockSearch", foxes())
            .await
            .unwrap_err()
            .code,
        ErrorCode::NotConfigured
    );
    let _second = world.add_media("pexels").await;
    let unsplash = world.add_media("unsplash").await;
    let url = format!("{}/photo-1?ixid=7", unsplash.url);
    let page = "https://unsplash.example/photos/1";
    let photo = json!({
        "urls": { "full": url, "thumb": "https://unsplash.example/t" },
        "user": { "name": "A. Photographer", "links": { "html": "https://unsplash.example/@a" } },
        "links": {
            "html": page,
            "download_location": format!("{}/photos/1/download", unsplash.url),
        },
    });
    let search = "GET /search/photos?query=red+fox&content_filter=high&page=1&per_page=12";
    unsplash.will(search, json!({ "results": [photo] }));
    let credit = json!({
        "author": "A. Photographer",
        "authorUrl": "https://unsplash.example/@a",
        "page": page,
    });
    let found = json!([{
        "url": url,
        "thumb": "https://unsplash.example/t",
        "source": "unsplash",
        "attribution": credit,
    }]);
    for _ in 0..2 {
        assert_eq!(world.read("stockSearch", foxes()).await, found);
    }

    unsplash.expect("GET /photo-1", MediaReply::Bytes(b"%PDF-1.7".into()));
    assert_says(
        &world
            .say_yes_to(&ana, "uploadFromUrlTool", json!({ "url": url }))
            .await,
        &["Failed:", "no JPEG"],
    );
    unsplash.expect("GET /photo-1", MediaReply::Bytes(png()));
    unsplash.will("GET /photos/1/download", json!({}));
    assert_says(
        &world
            .say_yes_to(&ana, "uploadFromUrlTool", json!({ "url": url }))
            .await,
        &["Done:", "A. Photographer"],
    );
    let (file, bytes) = world.stored_file("photo-1.png").await;
    assert_eq!(bytes, png());
    assert!(matches!(
        file.origin.0,
        Some(Origin::Stock { author, .. }) if author == "A. Photographer"
    ));
    assert_eq!(
        unsplash.played()[0].headers["authorization"],
        format!("Client-ID {KEY}")
    );

    world.pass(2 * MINUTE).await;
    unsplash.expect(
        search,
        MediaReply::Json(403, json!({ "errors": ["Rate Limit Exceeded"] })),
    );
    assert_says(
        &world
            .try_read("stockSearch", foxes())
            .await
            .unwrap_err()
            .message,
        &["Rate Limit Exceeded"],
    );
}

#[tokio::test]
async fn each_stock_library_is_read_in_its_own_shape() {
    let world = TestApp::new().await;
    world.member("ana", Role::Viewer).await;
    let url = "https://files.example/1";
    let page = "https://pages.example/1";
    let files = json!([
        { "quality": "sd", "link": "https://files.example/small" },
        { "quality": "hd", "link": url },
    ]);
    for (provider, kind, line, answer) in [
        (
            "pixabay",
            "photos",
            "GET /",
            json!({ "hits": [{ "largeImageURL": url, "user": "a", "pageURL": page }] }),
        ),
        (
            "pexels",
            "photos",
            "GET /v1/search",
            json!({ "photos": [{ "src": { "original": url }, "photographer": "a", "url": page }] }),
        ),
        (
            "pexels",
            "videos",
            "GET /videos/search",
            json!({ "videos": [{ "video_files": files, "user": { "name": "a" }, "url": page }] }),
        ),
    ] {
        let double = world.add_media(provider).await;
        double.will(line, answer);
        let found = world
            .read(
                "stockSearch",
                json!({ "query": "fox", "kind": kind, "page": 3 }),
            )
            .await;
        let [got, author, source] =
            ["/0/url", "/0/attribution/author", "/0/source"].map(|at| found.pointer(at).unwrap());
        assert_eq!([got, author, source], [url, "a", provider]);
        assert!(double.played()[0].line.ends_with("page=3&per_page=12"));
    }
}

#[tokio::test]
async fn an_import_goes_through_the_egress_guard() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let private = MediaDouble::serve().await;
    for (url, refusal) in [
        (&*private.url, "not a public address"),
        ("file:///x.png", "not an http"),
        ("x.png", "https://"),
    ] {
        let answer = world
            .say(
                &ana,
                &format!("/run uploadFromUrlTool {}", json!({ "url": url })),
            )
            .await;
        assert!(
            answer.contains(refusal) && !answer.contains(QUESTION),
            "{answer}"
        );
    }
    let by_name = json!({ "url": private.url.replace("127.0.0.1", "localhost") });
    assert_says(
        &world.say_yes_to(&ana, "uploadFromUrlTool", by_name).await,
        &["Failed:", "not a public address"],
    );
    assert!(private.played().is_empty());
}
