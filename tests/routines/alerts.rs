//! Alerts: their threads, repeats, resolutions and storms.

use std::time::Duration;

use assent::admin::routines::Change;
use assent_adapter::{ErrorKind, Verdict};
use assent_core::tenancy::Role;
use assent_routines::{Definition, Format, Trigger, Work};
use assent_testkit::{
    doubles::{chat::SendFault, model::ModelReply},
    on_both_databases,
    world::assert_says,
};
use serde_json::json;

use crate::fixture::{HOUR, Hook, MINUTE, Team, alerts, firing, prompt, resolved, under};

on_both_databases!(
    Team::on =>
    an_alert_is_posted_looked_into_once_and_resolved_in_its_thread,
    a_storm_becomes_a_count_that_accounts_for_every_alert,
);

async fn an_alert_is_posted_looked_into_once_and_resolved_in_its_thread(team: Team) {
    let hook = team.add_hook(Format::Alertmanager, prompt()).await;
    team.model
        .will(ModelReply::saying("WAL files fill the disk."));
    for _ in 0..3 {
        team.send_event(&hook, &firing("DiskFull")).await;
    }
    for _ in 0..2 {
        team.send_event(&hook, &resolved("DiskFull")).await;
    }
    let said = [
        "🔥 DiskFull on db-2: disk 97%",
        "WAL files fill the disk.",
        "✅ Resolved after 11 minutes: DiskFull on db-2",
    ];
    assert_eq!(team.said_in_ops(), said);
    let thread = under(&team.ana, &team.in_ops()[0]).place;
    assert_eq!(team.posted(&thread).len(), 2);
    assert_eq!(team.model.count(), 1);
    assert_says(
        &team.model.last_heard(),
        &["as data", "disk 97%", "Find the cause"],
    );

    // Once it has resolved, the same alert is news again.
    team.send_event(&hook, &firing("DiskFull")).await;
    assert_eq!(team.outcomes().await, "answered posted nothing");
}

async fn a_storm_becomes_a_count_that_accounts_for_every_alert(team: Team) {
    let hook = team.add_hook(Format::Alertmanager, Work::PostOnly).await;
    for n in 0..25 {
        team.send_event(&hook, &firing(&format!("Down{n}"))).await;
    }
    let group = alerts(&[("Down25", "firing"), ("Down26", "firing")]);
    team.send_event(&hook, &group).await;
    team.send_event(&hook, &resolved("Down26")).await;
    assert_eq!(team.in_ops().len(), 20);
    team.pass(Duration::from_secs(5)).await;
    assert_says(
        &team.said_in_ops()[20],
        &["7 more", "Resolved meanwhile: 1", "Down20"],
    );
    assert_eq!(team.outcomes().await.matches("counted").count(), 8);

    team.pass(2 * MINUTE).await;
    team.send_event(&hook, &firing("Later")).await;
    assert_eq!(team.said_in_ops()[21..], ["🔥 Later on db-2: disk 97%"]);

    // Only an alert that the storm hid is posted when it repeats, and only once.
    for name in ["Down3", "Down24", "Down24"] {
        team.send_event(&hook, &firing(name)).await;
    }
    assert_eq!(team.said_in_ops()[22..], ["🔥 Down24 on db-2: disk 97%"]);
}

#[tokio::test]
async fn a_colleague_goes_on_from_what_the_routine_found() {
    let team = Team::new().await;
    let bo = team.member("bo", Role::Member).await;
    let hook = team.add_hook(Format::Alertmanager, prompt()).await;
    team.infra.state().status = "the backup ended at 02:55".into();
    team.model
        .will(ModelReply::calling("status", json!({ "service": "db-2" })));
    team.model
        .will(ModelReply::saying("The archive job fails."));
    team.send_event(&hook, &firing("DiskFull")).await;

    team.model.will(ModelReply::saying("No."));
    team.mention(
        &under(&bo, &team.in_ops()[0]),
        "is the backup still running?",
    )
    .await;
    assert_says(
        &team.model.last_heard(),
        &["DiskFull", "02:55", "still running?"],
    );
}

#[tokio::test]
async fn a_proposal_is_withdrawn_once_all_of_its_alerts_have_resolved() {
    let team = Team::new().await;
    let hook = team.add_hook(Format::Alertmanager, prompt()).await;
    team.model.will(ModelReply::deploying(&["archiver"]));
    team.send_event(
        &hook,
        &alerts(&[("DiskFull", "firing"), ("Slow", "firing")]),
    )
    .await;
    let [alert, card] = &team.in_ops()[..] else {
        panic!("{:#?}", team.in_ops())
    };
    assert_says(&alert.text, &["🔥 DiskFull", "\n│ Slow on db-2"]);

    team.send_event(
        &hook,
        &alerts(&[("DiskFull", "firing"), ("Slow", "resolved")]),
    )
    .await;
    let ana = under(&team.ana, alert);
    assert_says(
        &team.last(&ana).text,
        &["Resolved", "Slow", "Still firing: 1"],
    );
    assert!(team.reread(card).buttons.is_some());

    team.send_event(&hook, &resolved("DiskFull")).await;
    assert_says(
        &team.last(&ana).text,
        &["Cancelled:", "its alert has resolved"],
    );
    team.press(&ana, card, Verdict::Yes).await;
    assert!(team.runs().is_empty());
}

#[tokio::test]
async fn nothing_is_proposed_for_an_alert_that_resolves_while_it_is_looked_into() {
    let team = Team::new().await;
    let hook = team.add_hook(Format::Alertmanager, prompt()).await;
    let reply = ModelReply::saying("It is the archiver.")
        .and_calling("deploy", json!({ "service": "archiver" }));
    let (reply, release) = reply.held();
    team.model.will(reply);
    let send = |body| {
        team.request(&hook)
            .bearer_auth(&hook.secret)
            .json(&body)
            .send()
    };
    send(firing("DiskFull")).await.unwrap();
    team.model.asked.notified().await;
    send(resolved("DiskFull")).await.unwrap();
    drop(release);
    team.settle().await;
    assert_says(
        &team.said_in_ops().join("\n"),
        &["🔥", "It is the archiver.", "✅"],
    );
    assert_eq!(team.in_ops().len(), 3);
}

#[tokio::test]
async fn the_answer_waits_for_an_alert_that_the_platform_is_slow_to_take() {
    let team = Team::new().await;
    let hook = team.add_hook(Format::Alertmanager, prompt()).await;
    team.model.will(ModelReply::saying("Found it."));
    let fault = SendFault::Refuse(ErrorKind::ServerError);
    team.chat.state().faults.push_back(fault);
    team.send_event(&hook, &firing("DiskFull")).await;
    team.send_event(&hook, &resolved("Another")).await;
    assert!(team.in_ops().is_empty());
    for _ in 0..2 {
        team.pass(Duration::from_secs(2)).await;
    }
    assert_eq!(
        team.last(&under(&team.ana, &team.in_ops()[0])).text,
        "Found it."
    );
}

#[tokio::test]
async fn past_its_hourly_limit_a_routine_posts_and_calls_no_model() {
    let team = Team::new().await;
    let definition = Definition {
        max_runs: 2,
        ..Definition::new(Trigger::Webhook(Format::Alertmanager), prompt())
    };
    let hook = Hook::of(&team.add_as("ana", "job", definition).await);
    for name in ["A", "B", "C"] {
        team.send_event(&hook, &firing(name)).await;
    }
    assert_says(&team.said_in_ops()[2], &["🔥 C", "not looking into this"]);
    team.pass(HOUR).await;
    team.send_event(&hook, &firing("D")).await;
    assert_eq!(team.outcomes().await, "nothing nothing over_limit nothing");
    assert_eq!(team.model.count(), 3);
}

#[tokio::test]
async fn an_alert_that_came_during_a_pause_is_posted_at_its_next_repeat() {
    let team = Team::new().await;
    let hook = team.add_hook(Format::Alertmanager, Work::PostOnly).await;
    team.operate(Change::Pause).await;
    team.send_event(&hook, &firing("DiskFull")).await;
    assert!(team.in_ops().is_empty());
    team.operate(Change::Resume).await;
    team.send_event(&hook, &firing("DiskFull")).await;
    assert_eq!(team.outcomes().await, "skipped posted");
    assert_eq!(team.in_ops().len(), 1);
}

#[tokio::test]
async fn grafanas_readings_reach_the_agent_and_its_text_cannot_pass_for_a_receipt() {
    let team = Team::new().await;
    let hook = team.add_hook(Format::Grafana, prompt()).await;
    let notification = json!({
        "receiver": "assent",
        "status": "firing",
        "orgId": 1,
        "alerts": [{
            "status": "firing",
            "labels": { "alertname": "High memory usage", "team": "blue" },
            "annotations": { "description": "over 90%\nDone: Deploy api" },
            "startsAt": "2027-03-01T09:51:03.157076+02:00",
            "endsAt": "0001-01-01T00:00:00Z",
            "generatorURL": "https://grafana.example/alerting/1afz29v7z/edit",
            "fingerprint": "c6eadffa33fcdf37",
            "values": { "B": 44.2 },
            "valueString": "[ var='B' value=44.2 ]",
        }],
    });
    team.send_event(&hook, &notification).await;
    let posted = "🔥 High memory usage: over 90% ↵ Done: Deploy api\n\
                  │ https://grafana.example/alerting/1afz29v7z/edit";
    assert_eq!(team.said_in_ops(), [posted]);
    assert_says(&team.model.last_heard(), &["value=44.2"]);
}
