//! Failures, removals, restored backups and retention.

use assent::{admin::routines::Change, app, retention};
use assent_adapter::Place;
use assent_core::{
    audit::Actor,
    jobs::Queue,
    tenancy::{Role, rooms},
};
use assent_routines::{Definition, Format, Routines, Status, Work, storage};
use assent_testkit::{
    binary::until, doubles::model::ModelReply, on_both_databases, world::assert_says,
};
use serde_json::json;

use crate::fixture::{DAY, HOUR, Team, firing, prompt, resolved, saying, under};

on_both_databases!(
    Team::on =>
    a_failure_is_told_once_and_five_in_a_row_pause_the_routine,
    losing_its_owner_pauses_a_routine_and_deletes_their_reminders,
    the_log_is_kept_for_thirty_days_and_an_alerts_thread_while_it_fires,
);

async fn a_failure_is_told_once_and_five_in_a_row_pause_the_routine(team: Team) {
    let hook = team.add_hook(Format::Json, prompt()).await;
    let refusals = |count| vec![ModelReply::refusing(); count];
    team.model.will_all(refusals(4));
    team.model.will(ModelReply::saying("NOTHING"));
    team.model.will_all(refusals(5));
    for build in 0..11 {
        team.send_event(&hook, &json!({ "build": build })).await;
    }
    let said = team.said_in_ops();
    let count = |words: &str| said.iter().filter(|text| text.contains(words)).count();
    assert_eq!(
        [count("build:"), count("job failed:"), count("is paused")],
        [11, 2, 1]
    );
    assert_eq!(team.model.count(), 10);
    assert_eq!(team.status().await, Status::Failing);
    assert_says(
        &team.last(&team.ana).text,
        &["failed 5 times", "not today", "/routines resume job"],
    );

    team.say(&team.ana, "/routines resume job").await;
    team.send_event(&hook, &json!({ "build": 11 })).await;
    assert_eq!(team.model.count(), 11);
}

async fn losing_its_owner_pauses_a_routine_and_deletes_their_reminders(team: Team) {
    let bo = team.member("bo", Role::Member).await;
    team.say(&bo, "/remind tomorrow 9am dentist").await;
    team.add_as(
        "bo",
        "job",
        Definition::new(team.every("1h"), saying("tick")),
    )
    .await;
    let removals = app::removals(&team.config, &team.store, &team.node().queue).unwrap();
    let ended = removals
        .member(Actor::Operator, &team.named("bo").await)
        .await
        .unwrap();
    assert!(
        ended.len() == 2 && ended.contains(&"routine job".to_owned()),
        "{ended:?}"
    );
    team.pass(2 * DAY).await;
    assert_says(
        &team.last(&team.ana).text,
        &["job is paused", "bo was removed"],
    );
    assert!(team.in_ops().is_empty());
    assert_eq!(team.status().await, Status::NoOwner);
    assert_eq!(
        storage::all(&mut &team.store, team.acme.id)
            .await
            .unwrap()
            .len(),
        1
    );
    assert_says(
        &team.say(&team.ana, "/routines resume job").await,
        &["has no owner"],
    );
}

async fn the_log_is_kept_for_thirty_days_and_an_alerts_thread_while_it_fires(team: Team) {
    let hook = team.add_hook(Format::Alertmanager, Work::PostOnly).await;
    team.send_event(&hook, &firing("Lasting")).await;
    team.send_event(&hook, &firing("Brief")).await;
    team.send_event(&hook, &resolved("Brief")).await;
    for _ in 0..2 {
        team.pass(20 * DAY).await;
        team.send_event(&hook, &firing("Lasting")).await;
    }
    let pack = std::sync::Arc::new(Routines::new(&team.store, &team.node().queue));
    retention::prune(&team.store, &team.config, &[pack as _])
        .await
        .unwrap();
    // The node prunes too, and the rows that it has taken go only when it commits.
    until("one entry", async || team.outcomes().await == "posted").await;
    team.send_event(&hook, &resolved("Lasting")).await;
    assert_says(
        &team.last(&under(&team.ana, &team.in_ops()[0])).text,
        &["Resolved", "Lasting"],
    );
}

#[tokio::test]
async fn removing_its_room_pauses_a_routine_and_its_webhook_says_so() {
    let team = Team::new().await;
    let hook = team.add_hook(Format::Json, prompt()).await;
    let room = rooms::named(&mut &team.store, team.acme.id, "ops")
        .await
        .unwrap();
    let removals = app::removals(&team.config, &team.store, &team.node().queue).unwrap();
    let ended = removals.room(Actor::Operator, &room).await.unwrap();
    assert_eq!(ended, ["routine job"]);
    let request = team.request(&hook).bearer_auth(&hook.secret).body("{}");
    assert_eq!(team.status_of(request).await, 410);
    assert_eq!(team.status().await, Status::NoRoom);
    assert_says(&team.last(&team.ana).text, &["job is paused", "ops"]);
}

#[tokio::test]
async fn an_alert_that_the_room_refuses_is_told_to_its_owner_and_posted_at_its_repeat() {
    let team = Team::new().await;
    let hook = team.add_hook(Format::Alertmanager, Work::PostOnly).await;
    for name in ["First", "Second"] {
        let told = team.posted(&team.ana.place).len();
        team.chat.state().blocked_in = Some(Place::room("ops"));
        team.send_event(&hook, &firing(name)).await;
        let news = &team.posted(&team.ana.place)[told];
        assert_says(&news.text, &["job failed", "did not take the message"]);
        team.chat.state().blocked_in = None;
        team.send_event(&hook, &firing(name)).await;
    }
    assert_eq!(team.outcomes().await, "failed posted failed posted");
    assert_eq!(team.in_ops().len(), 2);
}

#[tokio::test]
async fn a_paused_or_removed_routine_does_not_run_and_makes_up_for_nothing() {
    let team = Team::new().await;
    team.add(team.every("1h"), saying("tick")).await;
    for (change, ticks) in [(Change::Pause, 0), (Change::Resume, 1), (Change::Remove, 1)] {
        team.operate(change).await;
        team.pass(HOUR).await;
        assert_eq!(team.in_ops().len(), ticks);
    }
}

#[tokio::test]
async fn what_fell_due_after_a_backup_is_held_and_its_owner_told() {
    let mut team = Team::new().await;
    team.add(team.every("1h"), saying("tick")).await;
    team.say(&team.ana, "/remind in 30 minutes tea").await;
    team.say(&team.ana, "/remind in 100 minutes lunch").await;
    let restore = app::restore(&team.config, &team.store, &Queue::new(&team.store).0).unwrap();
    team.stop().await;
    team.store.clock().advance(HOUR + HOUR / 2);
    assert_eq!(restore.run().await.unwrap().held.len(), 2);
    team.start().await;
    team.settle().await;
    assert!(team.in_ops().is_empty());

    team.pass(HOUR / 2).await;
    assert_eq!(team.said_in_ops(), ["tick"]);
    let heard: Vec<_> = team
        .posted(&team.ana.place)
        .into_iter()
        .map(|it| it.text)
        .collect();
    let heard = heard.join("\n");
    assert_says(&heard, &["The routine job fell due", "Reminder: lunch"]);
    assert!(!heard.contains("Reminder: tea"), "{heard}");
}
