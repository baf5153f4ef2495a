//! Adding, running and removing the team's commands.

use std::sync::Arc;

use assent_core::tenancy::Role;
use assent_gate::policy::{Rule, Who};
use assent_testkit::{
    loopback::listen,
    world::{Person, assert_says},
};
use axum::{Router, http::Uri};
use parking_lot::Mutex;

use super::{add_command, assert_lacks, assert_refused, try_add_command};
use crate::{
    console::{join, owner},
    support::TestApp,
};

/// A server on loopback, and the path and body of each request that it has had.
pub(super) async fn endpoint() -> (String, Arc<Mutex<Vec<String>>>) {
    let received = Arc::<Mutex<Vec<String>>>::default();
    let kept = received.clone();
    let router = Router::new().fallback(move |uri: Uri, body: String| async move {
        kept.lock().push(format!("{uri} {}", body.replace(' ', "")));
        "the flag is set"
    });
    (listen(router).await, received)
}

#[tokio::test]
async fn a_write_runs_only_once_its_exact_call_has_been_confirmed() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let max = join(&world, "max", Role::Member).await;
    let (origin, received) = endpoint().await;
    let header = ("headers", "Authorization: Bearer hunter2-hunter2");
    add_command(&ana, &origin, &[header]).await;
    assert_says(&ana.read("/commands/flag").await, &[&origin, "[secret]"]);
    assert_lacks(&ana.get("/commands/flag").await.html, &["hunter2"]);
    assert_lacks(&max.read("/commands/flag").await, &[&origin, "Remove"]);

    let blank = max.try_submit("/commands/flag", "Review", &[]).await;
    assert_refused(&blank, 422, "Fill in name");
    let values = [("arg.name", "dark mode")];
    let review = max.try_submit("/commands/flag", "Review", &values).await;
    assert_says(&review.text(), &["Needs a YES", "dark mode"]);
    assert!(received.lock().is_empty());

    max.submit(&review.path, "Confirm and run", &[]).await;
    assert_says(&max.read(&review.path).await, &["Done", "the flag is set"]);
    assert_eq!(*received.lock(), [r#"/flags/dark%20mode {"enabled":true}"#]);
    assert_says(&max.read("/commands/flag").await, &["dark mode", "Done"]);

    let second = max.try_submit("/commands/flag", "Review", &values).await;
    assert_says(
        &max.submit(&second.path, "Cancel", &[]).await,
        &["Cancelled"],
    );
    assert_eq!(received.lock().len(), 1);
}

#[tokio::test]
async fn policy_holds_for_running_and_for_adding() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let bob = join(&world, "bob", Role::Admin).await;
    let max = join(&world, "max", Role::Member).await;
    let (origin, received) = endpoint().await;
    add_command(&ana, &origin, &[]).await;
    let rule = Rule {
        approvals: 2,
        callers: Who::Role(Role::Admin),
        ..Rule::default()
    };
    world.set_policy("flag", None, rule).await;

    let values = [("arg.name", "beta")];
    assert_says(&max.read("/commands").await, &["No commands yet"]);
    assert_eq!(max.post("/commands/flag/run", &values).await.status, 404);
    let run = ana
        .try_submit("/commands/flag", "Review", &values)
        .await
        .path;
    let confirmed = ana.submit(&run, "Confirm and run", &[]).await;
    assert_says(&confirmed, &["Needs a second"]);
    assert!(ana.post(&format!("{run}/confirm"), &[]).await.status != 200);
    assert!(received.lock().is_empty());
    bob.submit("/approvals", "Approve", &[]).await;
    assert_eq!(received.lock().len(), 1);

    let other = try_add_command(&ana, &origin, &[("name", "other")]).await;
    assert_says(&other.text(), &["Nothing has changed yet"]);
    assert_eq!(ana.get("/commands/other").await.status, 404);
}

#[tokio::test]
async fn a_read_shows_its_result_at_once() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let (origin, _) = endpoint().await;
    add_command(&ana, &origin, &[("read_only", "on")]).await;
    let page = ana.submit("/commands/flag", "Run", &[("arg.name", "beta")]);
    assert_says(&page.await, &["Result", "the flag is set"]);
}

#[tokio::test]
async fn adding_refuses_in_the_forms_words_and_asks_before_it_replaces() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let bob = join(&world, "bob", Role::Admin).await;
    let (origin, received) = endpoint().await;
    assert_refused(&try_add_command(&bob, &origin, &[]).await, 422, "public");
    for (change, words) in [
        (("arguments", "on:bool"), "{name} names no argument"),
        (("headers", "Authorization"), "NAME: VALUE"),
        (("headers", "Authorization: @token.txt"), "from a file"),
        (("timeout", "48h"), "Check the time-out"),
        (("preview", "./dry-run.sh"), "The preview address"),
        (("name", "help"), "built-in chat command"),
    ] {
        let seen = try_add_command(&ana, &origin, &[change]).await;
        assert_refused(&seen, 422, words);
        assert_lacks(&seen.text(), &["--"]);
    }

    add_command(&ana, &origin, &[("about", "The first")]).await;
    let again = try_add_command(&ana, &origin, &[("name", "FLAG")]).await;
    assert_refused(&again, 409, "would be replaced");
    assert_says(&ana.read("/commands").await, &["The first"]);
    assert!(received.lock().is_empty());
}

#[tokio::test]
async fn removal_names_the_request_that_waits_but_no_value_that_is_closed() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let bob = join(&world, "bob", Role::Admin).await;
    add_command(&ana, &endpoint().await.0, &[]).await;
    let only_ana = [("tools", "flag"), ("callers", "ana"), ("approvals", "1")];
    ana.submit("/settings/policy", "Add a policy", &only_ana)
        .await;
    let in_chat = Person::stranger("ana");
    world.say(&in_chat, "/flag secret-launch").await;

    let named = ["This work waits on it", "of ana"];
    assert_says(
        &ana.read("/commands/flag").await,
        &["of ana:", "secret-launch"],
    );
    let page = bob.read("/commands/flag").await;
    assert_says(&page, &named);
    let after = bob.submit("/commands/flag", "Remove", &[]).await;
    assert_says(&after, &["Removed flag", "ended 1 piece"]);
    assert_lacks(&[page, after].concat(), &["secret-launch"]);
    assert_says(&world.last(&in_chat).text, &["Cancelled"]);
}
