//! The pages whose buttons go through the gate.

use assent_core::tenancy::Role;
use assent_gate::policy::Rule;
use assent_testkit::world::{Person, assert_says};

use super::{furnish, join, owner, tab::captures};
use crate::support::TestApp;

#[tokio::test]
async fn a_post_is_drafted_edited_moved_tagged_approved_and_deleted() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    ana.submit("/settings/channels/new?kind=feed", "Check and add", &[])
        .await;
    ana.submit(
        "/campaigns",
        "New campaign",
        &[("name", "Spring"), ("posts", "4")],
    )
    .await;
    let campaign = ana.id_in("/campaigns", "/campaigns/").await;
    let thread = [
        ("text.0", "One\r\ntwo"),
        ("text.1", "More"),
        ("type", "draft"),
    ];
    assert_says(
        &ana.submit("/posts", "New post", &thread).await,
        &["Done", "Draft"],
    );
    let id = ana.id_in("/posts", "/posts/").await;
    let post = &format!("/posts/{id}");

    assert_says(
        &ana.submit(post, "Edit", &[("text.1", "Even more")]).await,
        &["Done", "One two Even more"],
    );
    assert_says(
        &ana.submit(post, "Move", &[("date", "wed 10am")]).await,
        &["Done", "Wed 3 Mar, 10:00"],
    );
    ana.submit(post, "Campaign", &[("campaign", &campaign)])
        .await;
    assert_says(
        &ana.submit(post, "Review", &[]).await,
        &["Scheduled", "Reviewed by ana"],
    );
    assert_says(
        &ana.read("/calendar").await,
        &["Wed 3", "10:00", "One two", "Scheduled", "Thu 4"],
    );
    assert_says(
        &ana.get("/calendar").await.html,
        &["data-view=", "calendarWeek", "2027-03-01", &id, "<header"],
    );
    assert!(
        !ana.read("/calendar?week=2027-03-08")
            .await
            .contains("One two")
    );

    let campaign = &format!("/campaigns/{campaign}");
    assert_says(
        &ana.submit(campaign, "Edit", &[("client", "Globex")]).await,
        &["1 of 4", "Globex", "One two"],
    );
    assert_says(&ana.submit(campaign, "Archive", &[]).await, &["Restore"]);
    assert_says(&ana.submit(post, "Delete", &[]).await, &["No posts here"]);
    assert_says(
        &ana.submit("/approvals/audit", "Check the chain", &[]).await,
        &["intact", "action."],
    );
}

#[tokio::test]
async fn comments_are_answered_figures_drawn_and_files_kept() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let network = furnish(&world, &ana, "Hello").await;
    let her_id = world.named("ana").await.id.to_string();

    ana.submit("/comments", "Assign", &[("assignee", &her_id)])
        .await;
    assert_says(
        &ana.submit("/comments", "Reply", &[("message", "Thanks")])
            .await,
        &["Done", "No comments here"],
    );
    assert!(network.texts().last().unwrap().ends_with("Thanks"));
    assert_says(
        &ana.submit("/comments?status=handled", "Reopen", &[]).await,
        &["Done", "No comments here"],
    );
    assert_says(&ana.read("/comments").await, &["Hello", "Mark handled"]);
    assert_says(
        &ana.read("/analytics?days=7").await,
        &["Comments 1", "1 Mar: 1"],
    );

    let file = format!("/files/{}", ana.id_in("/files", "/files/").await);
    assert_eq!(ana.get(&file).await.html, "Hello");
    assert_says(
        &ana.submit("/files", "Remove", &[]).await,
        &["Removed notes.html", "No files here"],
    );
}

#[tokio::test]
async fn documents_are_added_found_and_removed_and_brands_kept() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let max = join(&world, "max", Role::Member).await;
    let uploaded = ana
        .upload(
            "/knowledge/upload",
            &[("name", "faq.md")],
            "\u{feff}# Refunds\r\nFive days.",
        )
        .await;
    assert_says(&uploaded.text(), &["Added: Refunds.", "file: faq.md"]);
    let text = [("text", "We ship on Mondays."), ("title", "Shipping")];
    assert_says(
        &max.submit("/knowledge", "Add a page or a text", &text)
            .await,
        &["Done", "Shipping"],
    );
    assert_says(
        &max.read("/knowledge?words=refund").await,
        &["Found", "Refunds", "Five days."],
    );
    assert_eq!(
        max.post("/knowledge/brands", &[("name", "Mine")])
            .await
            .status,
        403
    );
    assert_says(
        &ana.submit("/knowledge", "Remove", &[]).await,
        &["Removed Shipping."],
    );
    assert!(
        !max.read("/knowledge?words=Mondays")
            .await
            .contains("We ship")
    );

    let brands = "/knowledge/brands";
    assert_says(
        &ana.submit(brands, "Add a brand", &[("name", "Acme"), ("voice", "Dry")])
            .await,
        &["Default", "Dry"],
    );
    ana.submit(
        brands,
        "On one platform",
        &[("platform", "LinkedIn"), ("voice", "No emoji")],
    )
    .await;
    ana.submit(brands, "Edit", &[("language", "German"), ("enabled", "")])
        .await;
    assert_says(
        &max.read(brands).await,
        &["Disabled", "Voice Dry", "Language German", "No emoji"],
    );
    assert_says(
        &ana.submit(brands, "Remove", &[]).await,
        &["Removed Acme.", "No brands yet"],
    );
}

#[tokio::test]
async fn a_click_is_held_to_policy_and_to_the_brake() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let bob = join(&world, "bob", Role::Admin).await;
    ana.submit("/settings/channels/new?kind=feed", "Check and add", &[])
        .await;
    world
        .set_policy(
            "schedulePostTool",
            None,
            Rule {
                approvals: 2,
                ..Rule::default()
            },
        )
        .await;

    let asked = ana
        .submit("/posts", "New post", &[("text.0", "Sale\u{202e}")])
        .await;
    assert_says(&asked, &["waits for approval", "No posts here"]);
    let own = ana
        .post(
            &format!(
                "/approvals/{}/approve",
                ana.id_in("/approvals", "/approvals/").await
            ),
            &[],
        )
        .await;
    assert_says(&own.text(), &["already confirmed"]);
    assert_says(
        &bob.read("/approvals").await,
        &["ana asked in the console", "Sale⟨U+202E⟩", "Approve"],
    );
    assert_says(
        &bob.submit("/approvals", "Approve", &[]).await,
        &["Done", "Nothing waits"],
    );
    assert_says(&ana.read("/posts").await, &["Sale", "Scheduled"]);

    bob.submit("/settings/policy", "Freeze", &[]).await;
    assert_says(
        &world.last(&Person::stranger("ana")).text,
        &["acme is frozen, by bob"],
    );
    assert_says(
        &ana.try_submit("/campaigns", "New campaign", &[("name", "Spring")])
            .await
            .text(),
        &["frozen"],
    );
}

#[tokio::test]
async fn what_was_asked_in_chat_is_declined_here_but_confirmed_only_there() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let in_chat = Person::stranger("ana");
    world.park(&in_chat, &["web"]).await;
    assert_says(
        &ana.read("/approvals").await,
        &["Deploy release 0", "service web", "say YES there"],
    );
    assert_says(
        &ana.submit("/approvals", "Decline", &[("reason", "Not today")])
            .await,
        &["Cancelled", "Not today"],
    );
    assert_says(
        &ana.read("/approvals/history").await,
        &["Deploy release 0", "ana", "Cancelled"],
    );
    assert!(world.runs().is_empty());
}

#[tokio::test]
async fn a_click_covers_only_what_the_person_saw() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    ana.submit("/settings/channels/new?kind=feed", "Check and add", &[])
        .await;
    ana.submit(
        "/posts",
        "New post",
        &[("text.0", "Harmless"), ("type", "draft")],
    )
    .await;
    let post = &format!("/posts/{}", ana.id_in("/posts", "/posts/").await);
    let seen = &captures(r#"name="seen" value="([^"]+)""#, &ana.get(post).await.html)[0][0];
    ana.submit(post, "Edit", &[("text.0", "Changed")]).await;
    let late = ana
        .post(
            &format!("{post}/review"),
            &[("verdict", "approve"), ("seen", seen)],
        )
        .await;
    assert_says(&late.text(), &["changed since it was shown"]);

    ana.submit(
        "/settings/guardrails",
        "Change",
        &[("action", "redact"), ("patterns", "swordfish")],
    )
    .await;
    let shown = ana
        .submit(
            "/posts",
            "New post",
            &[("text.0", "It is swordfish"), ("type", "now")],
        )
        .await;
    assert_says(
        &shown,
        &["look it over first", "It is [redacted]", "Approve"],
    );
    assert!(!ana.read("/posts?state=published").await.contains("It is"));
    // The page that follows says "Queued" if the post is not out yet.
    ana.submit("/approvals", "Approve", &[]).await;
    assert_says(
        &ana.read("/approvals/history").await,
        &["It is [redacted]", "Done"],
    );
    assert_says(
        &ana.read("/posts?state=published").await,
        &["It is [redacted]"],
    );
}
