//! Writing, changing and approving posts.

use assent_core::tenancy::Role;
use assent_social::feed::Feed;
use assent_testkit::world::{QUESTION, assert_says};
use serde_json::json;

use super::HOUR;
use crate::support::TestApp;

#[tokio::test]
async fn a_post_is_shown_changed_and_each_change_undone() {
    let (world, ana) = TestApp::new().await.with_feed().await;
    let shown = world.confirm(&ana, "/post tomorrow 9am Hello world").await;
    assert_says(
        &shown,
        &[
            "Schedule a post on Feed\nWhen: Tue 2 Mar 2027, 09:00 (Europe/Berlin)\nText: Hello \
             world\n",
        ],
    );
    let id = world.newest_id().await;
    assert_says(
        &world.say(&ana, "/posts").await,
        &["Scheduled", "Tue 2 Mar, 09:00 · Feed", &id, "Hello world"],
    );

    let first = world.newest().await;
    for (command, pieces) in [
        (
            format!("/edit {id} Hello all"),
            ["Before: Hello world", "After: Hello all"],
        ),
        (
            format!("/move {id} fri 17:30"),
            [
                "Was: Tue 2 Mar 2027, 09:00",
                "Will be: Fri 5 Mar 2027, 17:30",
            ],
        ),
    ] {
        assert_says(&world.confirm(&ana, &command).await, &pieces);
        assert_ne!(world.newest().await, first);
        world.confirm(&ana, "/undo").await;
        assert_eq!(world.newest().await, first);
    }
    world.confirm(&ana, &format!("/delete {id}")).await;
    assert!(world.newest().await.is_null());
    world.confirm(&ana, "/undo").await;

    world.pass(24 * HOUR).await;
    let published = world
        .posted(&ana.place)
        .into_iter()
        .filter(|posted| posted.text.starts_with("Published on Feed"));
    assert_eq!(
        published.count(),
        1,
        "the jobs of earlier revisions publish nothing"
    );
}

#[tokio::test]
async fn a_yes_runs_nothing_if_someone_changed_the_post_since_the_prompt() {
    let (world, ana) = TestApp::new().await.with_feed().await;
    let editor = world.member("editor", Role::Member).await;
    world.confirm(&ana, "/post tomorrow 9am Hello").await;
    let id = world.newest_id().await;
    world.say(&ana, &format!("/move {id} now")).await;
    world.confirm(&editor, &format!("/edit {id} Goodbye")).await;
    assert_says(&world.say(&ana, "yes").await, &["nothing ran", "Goodbye"]);
    assert_eq!(world.newest().await["state"], "QUEUE");
}

#[tokio::test]
async fn what_cannot_go_out_is_refused_before_any_prompt() {
    let (world, ana, _network) = TestApp::new().await.with_mastodon().await;
    world
        .add_channel(&world.acme, "manual", [("network", "X")])
        .await;
    let link = format!("https://example.org/{}", "a".repeat(600));
    let with = |settings| {
        json!({
            "socialPost": [{
                "integrationId": "mastodon",
                "type": "now",
                "settings": settings,
                "postsAndComments": [{ "content": "a".repeat(499) }],
            }],
        })
    };
    for (command, said) in [
        ("/post now Hello".to_owned(), "The channels are mastodon, x"),
        (
            "/post to nowhere now Hello".into(),
            "channel nowhere not found",
        ),
        ("/post to x Hello".into(), "say when"),
        ("/post to x yesterday 9am Hello".into(), "is in the past"),
        ("/post to x 28 mar 02:30 Hello".into(), "the clocks skip it"),
        ("/post to x now".into(), "write it as"),
        (
            format!("/post to all now {}", "字".repeat(141)),
            "post 2: the text is 282 characters as x counts them, 2 over",
        ),
        (
            format!("/post to mastodon now Hi\n---\n{} {link}", "a".repeat(477)),
            "item 2 is 501 characters",
        ),
        (
            format!(
                "/run schedulePostTool {}",
                with(json!([{ "key": "content_warning", "value": "ab" }]))
            ),
            "501 characters",
        ),
        (
            format!(
                "/run schedulePostTool {}",
                with(json!([{ "key": "visibility", "value": "all" }]))
            ),
            "must be public or",
        ),
    ] {
        let answer = world.say(&ana, &command).await;
        assert!(
            answer.contains(said) && !answer.contains(QUESTION),
            "{command}: {answer}"
        );
    }
    assert!(world.newest().await.is_null());
}

#[tokio::test]
async fn next_fills_the_channels_free_posting_times() {
    let (world, ana) = TestApp::new().await.with_feed().await;
    assert_says(
        &world.confirm(&ana, "/post next One").await,
        &["Mon 1 Mar 2027, 13:00"],
    );
    assert_says(
        &world.confirm(&ana, "/post next Two").await,
        &["Mon 1 Mar 2027, 17:00"],
    );
    assert_says(
        &world.confirm(&ana, "/post next Three").await,
        &["Tue 2 Mar 2027, 09:00"],
    );
}

#[tokio::test]
async fn a_commands_words_are_not_mistaken_for_its_time_or_its_channel() {
    let (world, ana) = TestApp::new().await.with_feed().await;
    for typed in [
        "/post next week Sale",
        "/post tomorrow 9am EST Sale",
        "/draft in 2 days at 9am Sale",
    ] {
        assert_says(&world.say(&ana, typed).await, &["as part of the time"]);
    }
    assert_says(
        &world.confirm(&ana, "/draft To our customers: thanks").await,
        &["Text: To our customers: thanks"],
    );
    let id = world.newest_id().await;
    assert_says(
        &world.say(&ana, &format!("/move {id} now")).await,
        &["does not publish"],
    );
    assert_says(
        &world
            .confirm(&ana, &format!("/move {id} to fri 10am"))
            .await,
        &["Fri 5 Mar 2027, 10:00"],
    );
}

#[tokio::test]
async fn a_draft_is_sent_back_approved_and_needs_approval_again_once_edited() {
    let (world, ana) = TestApp::new().await.with_feed().await;
    let writer = world.member("writer", Role::Member).await;
    world.confirm(&writer, "/draft Friday deals").await;
    let id = world.newest_id().await;
    world
        .confirm(&ana, &format!("/reject {id} too short"))
        .await;
    assert_says(
        &world.last(&writer).text,
        &["ana rejected your draft", "Friday deals", "too short"],
    );
    assert_says(&world.say(&ana, "/drafts").await, &["• Feed · rejected"]);

    assert_says(
        &world.confirm(&ana, &format!("/approve {id} fri 9am")).await,
        &["Approve and schedule", "Fri 5 Mar"],
    );
    assert_eq!(world.newest().await["state"], "QUEUE");
    assert_says(
        &world
            .confirm(&writer, &format!("/edit {id} Everything is free"))
            .await,
        &["needs approval again"],
    );
    world.pass(96 * HOUR).await;
    let post = world.newest().await;
    assert_eq!(
        (&post["state"], &post["approvalStatus"]),
        (&json!("DRAFT"), &json!("pending"))
    );
}

#[tokio::test]
async fn the_feed_shows_published_posts_alone_and_their_text_as_text() {
    let (world, ana) = TestApp::new().await.with_feed().await;
    let picture = world.add_picture().await;
    world.confirm(&ana, "/post tomorrow 9am Embargoed").await;
    let embargoed = world.newest_id().await.parse().unwrap();
    let item = json!({
        "content": "<script>\u{7}x</script> javascript://a https://example.org/?a=1&b=2",
        "attachments": ["dot.png"],
    });
    let said = world
        .run(
            &ana,
            "schedulePostTool",
            json!({ "socialPost": [{ "type": "now", "postsAndComments": [item] }] }),
        )
        .await;
    assert_says(
        &said,
        &[
            "with picture: dot.png, alt text “A red dot”",
            "Published on Feed",
        ],
    );

    let (token, post) = said
        .rsplit_once("/feed/")
        .unwrap()
        .1
        .split_once('/')
        .unwrap();
    let feed = Feed::open(&world.social(), token).await.unwrap().unwrap();
    let page = feed.page(None).await.unwrap();
    let atom = feed.atom().await.unwrap();
    assert_says(
        &page,
        &[
            "&#60;script&#62;x",
            "<a href=\"https://example.org/?a=1&#38;b=2\"",
            "alt=\"A red dot\"",
        ],
    );
    assert!(
        !page.contains("<script")
            && !page.contains("href=\"javascript")
            && !page.contains("Embargoed")
    );
    let atom = resvg::usvg::roxmltree::Document::parse(&atom).unwrap();
    let content = atom
        .descendants()
        .find(|node| node.has_tag_name("content"))
        .unwrap();
    assert!(page.contains(content.text().unwrap()));

    assert_eq!(
        feed.picture(post.parse().unwrap(), picture.id)
            .await
            .unwrap()
            .unwrap()
            .0,
        "image/png"
    );
    assert!(feed.post_page(embargoed).await.unwrap().is_none());
    assert!(
        Feed::open(&world.social(), "guess")
            .await
            .unwrap()
            .is_none()
    );
}

#[tokio::test]
async fn a_picture_with_a_caption_is_a_post_and_a_manual_channel_hands_it_back() {
    let world = TestApp::new().await;
    world
        .add_channel(&world.acme, "manual", [("network", "linkedin")])
        .await;
    let ana = world.member("ana", Role::Member).await;
    let gif = assent_adapter::Attachment {
        name: Some("wave.gif".into()),
        media_type: None,
        size: None,
        handle: "GIF89a\x01\0\x01\0".into(),
    };
    let caption = world.write(&ana, "/post in 1 hour One\n---\nTwo", |message| {
        (message.attachments, message.secondhand) = (vec![gif], true)
    });
    assert_says(
        &world.send(caption).await,
        &[
            "a thread on linkedin",
            "1/2: One",
            "wave.gif, no alt text",
            "2/2: Two",
        ],
    );
    world.say(&ana, "yes").await;
    world.pass(HOUR).await;
    let texts: Vec<_> = world
        .posted(&ana.place)
        .into_iter()
        .map(|posted| posted.text)
        .collect();
    let notice = format!(
        "Your thread for linkedin is due. Once it is up, send /pasted {}. Here it is, to paste:",
        world.newest_id().await
    );
    assert_eq!(texts[texts.len() - 3..], [notice.as_str(), "One", "Two"]);
    assert_eq!(world.chat.state().files[0].name, "wave.gif");
}
