//! What Mastodon and Bluesky each expect.

use assent_base::egress::GivenBy;
use assent_core::{
    files::{Details, Files},
    tenancy::Role,
};
use assent_social::networks::{self, ChannelSetup};
use assent_testkit::{
    doubles::{bluesky::BlueskyDouble, mastodon::MastodonDouble, media::png},
    world::assert_says,
};
use serde_json::json;

use super::MINUTE;
use crate::support::TestApp;

#[tokio::test]
async fn a_mastodon_token_that_cannot_post_is_refused() {
    let world = TestApp::new().await;
    let server = MastodonDouble::serve(world.store.clock()).await;
    let credentials = [("api_url", &*server.url), ("access_token", "token")].into();
    let setup = ChannelSetup {
        store: &world.store,
        org: world.acme.id,
        credentials: &credentials,
        given_by: GivenBy::Operator,
    };
    let read: &[&str] = &["read"];
    let write: &[&str] = &["read", "write"];
    let statuses: &[&str] = &["read", "write:statuses"];
    for (of_app, of_token, is_taken) in [
        (Some(read), None, false),
        (Some(write), Some(read), false),
        (Some(write), Some(statuses), true),
        (None, None, true),
    ] {
        server.stored().app_scopes = of_app;
        server.stored().token_scopes = of_token;
        let checked = networks::named("mastodon").unwrap().check(setup).await;
        assert_eq!(checked.is_ok(), is_taken, "{of_app:?} {of_token:?}");
        if let Err(refusal) = checked {
            assert_says(&refusal.to_string(), &["cannot post", "read and write"]);
        }
    }
}

#[tokio::test]
async fn mastodons_rate_limit_is_waited_out_to_post_and_to_delete() {
    let (world, ana, server) = TestApp::new().await.with_mastodon().await;
    let wait_out = async |command: &str, then: &str| {
        server.stored().limited_until = Some(world.store.clock().after(20 * MINUTE));
        server.stored().over_limit = 0;
        world.confirm(&ana, command).await;
        world.pass(19 * MINUTE).await;
        assert_eq!(server.stored().over_limit, 1);
        assert_ne!(server.texts(), [then]);
        world.pass(2 * MINUTE).await;
        assert_eq!(server.texts(), [then]);
    };
    wait_out("/post now Hello", "Hello").await;
    wait_out(
        &format!("/delete {} live", world.newest_id().await),
        "(deleted)",
    )
    .await;
}

#[tokio::test]
async fn a_picture_on_bluesky_has_its_shape_as_it_is_shown() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    let server = BlueskyDouble::serve().await;
    let credentials = [
        ("api_url", &*server.url),
        ("handle", "acme.example"),
        ("app_password", "x"),
    ];
    world.add_channel(&world.acme, "bluesky", credentials).await;

    let mut wide = png();
    // The last bytes of the header's width and height.
    (wide[19], wide[23]) = (160, 90);
    // An eXIf chunk with orientation 6: turn it clockwise.
    let tags = "0000001a655849664d4d002a00000008000101120003000000010006000000000000d6674b69";
    let turned = [&wide[..33], &hex::decode(tags).unwrap(), &wide[33..]].concat();
    let files = Files::new(&world.store, &world.config);
    let mut ids = Vec::new();
    for bytes in [wide, turned] {
        let staged = files.stage(&*bytes).await.unwrap();
        let details = Details {
            name: "photo.png".into(),
            ..Details::default()
        };
        let adding = world.change(async |tx| files.add(tx, world.acme.id, staged, details).await);
        ids.push(adding.await.id);
    }
    let item = json!({ "content": "Two photos", "attachments": ids });
    let entry = json!({ "type": "now", "postsAndComments": [item] });
    world
        .run(&ana, "schedulePostTool", json!({ "socialPost": [entry] }))
        .await;

    let images = server.records.lock()[0]["embed"]["images"].clone();
    assert_eq!(
        images[0]["aspectRatio"],
        json!({ "width": 160, "height": 90 })
    );
    assert_eq!(
        images[1]["aspectRatio"],
        json!({ "width": 90, "height": 160 })
    );
}
