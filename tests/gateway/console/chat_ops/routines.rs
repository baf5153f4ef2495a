//! Adding, changing and seeing routines.

use assent_core::tenancy::Role;
use assent_testkit::{
    on_both_databases,
    world::{Person, assert_says},
};

use super::{add_routine, assert_lacks, assert_refused, name_room, try_add_routine};
use crate::{
    console::{join, owner, tab::captures},
    support::TestApp,
};

const STANDUP: &str = "/routines/standup";

on_both_databases!(TestApp::on => one_is_added_run_paused_resumed_and_removed);

async fn one_is_added_run_paused_resumed_and_removed(world: TestApp) {
    let ana = owner(&world).await;
    let in_ops = name_room(&world, "ops").await;
    add_routine(&ana, &[]).await;
    let page = ana.read(STANDUP).await;
    assert_says(&page, &["Active", "#ops", "It has not run yet"]);
    assert_eq!(page.matches("Mar, 15:00").count(), 3, "{page}");

    ana.submit(STANDUP, "Run now", &[]).await;
    assert_says(&world.last(&in_ops).text, &["Time for standup"]);
    assert_says(&ana.read(STANDUP).await, &["By hand ana Answered"]);
    assert_says(&ana.read("/routines").await, &["Next", "Answered"]);

    let paused = ana.submit(STANDUP, "Pause", &[]).await;
    assert_lacks(&paused, &["Next times", "Active"]);
    assert_says(&ana.submit(STANDUP, "Resume", &[]).await, &["Next times"]);
    assert_says(&ana.submit(STANDUP, "Remove", &[]).await, &["No routines"]);
}

#[tokio::test]
async fn a_webhooks_secret_is_shown_once() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let in_ops = name_room(&world, "ops").await;
    let hook = [
        ("starts", "json"),
        ("when", ""),
        ("does", "post"),
        ("text", ""),
    ];
    let page = try_add_routine(&ana, &hook).await;
    let shown = captures(r#"data-copies="([^"]+)""#, &page.html).concat();
    let [url, secret] = &shown[..] else {
        panic!("{}", page.text());
    };
    assert_lacks(&ana.get(STANDUP).await.html, &[secret]);

    let path = url::Url::parse(url).unwrap().path().to_owned();
    let event = ana
        .request(reqwest::Method::POST, &path)
        .bearer_auth(secret);
    let sent = ana.send(event.body(r#"{"backup": "failed"}"#)).await;
    assert_eq!(sent.status, 202);
    world.hears(&in_ops, "backup").await;
}

#[tokio::test]
async fn adding_refuses_in_the_forms_words_and_asks_before_it_replaces() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    name_room(&world, "ops").await;
    for (change, words) in [
        (("when", ""), "“When”"),
        (("when", "now and then"), "now and then"),
        (("starts", "json"), "“When”"),
        (("text", ""), "“Text”"),
        (("does", "post"), "“Does”"),
        (("does", "run"), "no tool named Time"),
        (("senders", "bob"), "“Senders”"),
    ] {
        let seen = try_add_routine(&ana, &[change]).await;
        assert_refused(&seen, 422, words);
        assert_lacks(&seen.text(), &["--"]);
    }
    add_routine(&ana, &[]).await;
    let again = try_add_routine(&ana, &[("name", "Standup"), ("text", "Other")]).await;
    assert_refused(&again, 409, "would be replaced");
    assert_says(&ana.read(STANDUP).await, &["Time for standup"]);
    let stale = [("shown", "something else")];
    assert_refused(
        &ana.try_submit(STANDUP, "Remove", &stale).await,
        422,
        "reload",
    );
}

#[tokio::test]
async fn a_reminder_is_its_owners_alone_and_a_rooms_routine_is_not_every_members() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let max = join(&world, "max", Role::Member).await;
    name_room(&world, "ops").await;
    add_routine(&ana, &[]).await;
    let remind = "/remind in 2 hours see the dentist";
    world.say(&Person::stranger("max"), remind).await;
    let name = max.id_in("/routines", "/routines/").await;
    let reminder = format!("/routines/{name}");

    for path in ["/", "/routines"] {
        let his = max.read(path).await;
        let hers = ana.read(path).await;
        assert_says(&his, &["dentist"]);
        assert_lacks(&his, &["standup"]);
        assert_lacks(&hers, &["dentist", &name]);
    }
    for (tab, path) in [(&ana, reminder.as_str()), (&max, STANDUP)] {
        assert_eq!(tab.get(path).await.status, 404);
        for verb in ["run", "pause", "resume", "remove"] {
            assert_eq!(tab.post(&format!("{path}/{verb}"), &[]).await.status, 404);
        }
    }
    let taken = try_add_routine(&ana, &[("name", &name)]).await;
    assert_refused(&taken, 422, "choose another");
    assert_says(&max.submit(&reminder, "Pause", &[]).await, &["Paused"]);
    assert_says(&max.submit(&reminder, "Remove", &[]).await, &["Removed"]);
}
