//! `/remind`, `/every`, `/routines`, and the agent's tools.

use assent_adapter::Verdict;
use assent_core::tenancy::Role;
use assent_routines::storage;
use assent_testkit::{
    doubles::model::ModelReply,
    on_both_databases,
    world::{Person, QUESTION, assert_says},
};
use serde_json::json;

use crate::fixture::{DAY, HOUR, MINUTE, Team, saying};

on_both_databases!(Team::on => a_routine_from_chat_waits_for_a_yes_and_shows_its_times);

async fn a_routine_from_chat_waits_for_a_yes_and_shows_its_times(team: Team) {
    let bo = team.member("bo", Role::Member).await.in_room("ops");
    let prompt = team.say(&bo, "!every weekday 8am Yesterday's errors").await;
    let times = [
        "Tue 2 Mar 2027, 08:00",
        "Wed 3 Mar 2027, 08:00",
        "Thu 4 Mar 2027, 08:00",
    ];
    assert_says(&prompt, &["in #ops", "Yesterday's errors"]);
    assert_says(&prompt, &times);
    assert!(
        storage::all(&mut &team.store, team.acme.id)
            .await
            .unwrap()
            .is_empty()
    );
    assert_says(&team.say(&bo, "yes").await, &["Done:"]);
    assert_says(
        &team.say(&bo, "/routines").await,
        &["#ops", "every weekday 8am", times[0]],
    );

    team.model.will(ModelReply::saying("Three errors."));
    team.pass(DAY).await;
    assert_says(&team.last(&bo).text, &["Three errors."]);
    assert_says(
        &team.model.last_heard(),
        &["You work for bo", "Yesterday's errors"],
    );
}

#[tokio::test]
async fn a_reminder_needs_no_yes_and_no_model_however_it_is_put() {
    let team = Team::new().await;
    let vic = team.member("vic", Role::Viewer).await;
    for typed in [
        "/remind in 10 minutes check the canary",
        "!Remind me in 10m to check the canary",
        "/remind me to check the canary in 10 minutes",
    ] {
        assert_says(
            &team.say(&vic, typed).await,
            &["I will remind you on Mon 1 Mar"],
        );
        team.pass(9 * MINUTE).await;
        assert_says(&team.last(&vic).text, &["I will remind you"]);
        team.pass(MINUTE).await;
        assert_eq!(team.last(&vic).text, "⏰ Reminder: check the canary");
    }
    assert_eq!(team.model.count(), 0);
    assert_says(&team.say(&vic, "/routines").await, &["no routines"]);
}

#[tokio::test]
async fn an_unclear_time_is_refused_with_its_cause() {
    let team = Team::new().await;
    for (typed, cause) in [
        ("/remind", "write it like"),
        ("/remind in 10 minutes", "write it like"),
        ("/remind tomorrow call Bo", "what time"),
        ("/remind yesterday 9am call Bo", "in the past"),
        ("/every weekday report", "at what time"),
        ("/remind every day 9:00 and 17:30 pills", "same minute"),
        ("/every 10s report", "once a minute"),
    ] {
        assert_says(&team.say(&team.ana, typed).await, &[cause]);
    }
    let unnamed = team.ana.in_room("lobby");
    assert_says(
        &team.say(&unnamed, "/every 1h report").await,
        &["needs a named room"],
    );
}

#[tokio::test]
async fn a_persons_reminders_are_shown_only_to_them() {
    let team = Team::new().await;
    let bo = team.member("bo", Role::Member).await;
    team.say(&bo.in_room("ops"), "/remind every day 10am dentist")
        .await;
    team.say(&bo, "/every friday 5pm ask about the dentist")
        .await;
    team.say(&bo, "yes").await;
    let name = &storage::all(&mut &team.store, team.acme.id).await.unwrap()[0].name;
    for person in [&team.ana, &team.ana.in_room("ops"), &bo.in_room("ops")] {
        assert_says(&team.say(person, "/routines").await, &["no routines"]);
        let answer = team.say(person, &format!("/routines remove {name}")).await;
        assert_says(&answer, &["no routine named"]);
    }
    assert_eq!(
        team.say(&bo, "/routines").await.matches("dentist").count(),
        2
    );

    team.pass(DAY).await;
    assert_says(&team.last(&bo).text, &["Reminder: dentist"]);
    assert!(!team.said_in_ops().join("\n").contains("dentist"));
    assert_says(
        &team.say(&bo, &format!("/routines remove {name}")).await,
        &["is removed"],
    );
}

#[tokio::test]
async fn a_private_routine_proposes_to_its_owner_alone() {
    let team = Team::new().await;
    let bo = team.member("bo", Role::Member).await;
    team.say(&bo, "/every 1h ship what is ready").await;
    team.say(&bo, "yes").await;
    team.model.will(ModelReply::deploying(&["api"]));
    team.pass(HOUR).await;
    assert_says(&team.last(&team.ana).text, &["Connected"]);
    team.member("cy", Role::Member).await;
    let gate = &team.node().gate;
    let proposal = &gate.actions(team.acme.id, None, 1).await.unwrap()[0];
    for (name, is_shown) in [("bo", true), ("cy", false)] {
        let visibility = gate.visibility(&team.named(name).await).await.unwrap();
        assert_eq!(visibility.shows(proposal), is_shown, "{name}");
    }
    team.press(&bo, &team.last(&bo), Verdict::Yes).await;
    assert_eq!(team.runs(), ["api"]);
}

#[tokio::test]
async fn the_agent_adds_lists_and_removes_and_only_an_owner_or_admin_changes_one() {
    let team = Team::new().await;
    let bo = team.member("bo", Role::Member).await;
    let args = json!({ "at": "in 5 minutes", "say": "Stand-up", "every": "", "room": "#Ops" });
    team.model
        .will(ModelReply::calling("routineCreate", args.clone()));
    team.say(&bo, "remind ops").await;
    assert_says(&team.model.last_heard(), &["only an admin"]);
    team.model.will(ModelReply::calling("routineCreate", args));
    assert_says(
        &team.say(&team.ana, "remind ops").await,
        &["in #ops", QUESTION],
    );
    team.pass(MINUTE).await;
    team.say(&team.ana, "yes").await;
    team.pass(4 * MINUTE).await;
    assert_eq!(team.said_in_ops(), ["Stand-up"]);

    team.add(team.every("1h"), saying("tick")).await;
    assert_says(
        &team.say(&bo, "/routines pause job").await,
        &["owner or an admin"],
    );
    team.model
        .will(ModelReply::calling("routineList", json!({})));
    team.model.will(ModelReply::calling(
        "routineRemove",
        json!({ "name": "Job" }),
    ));
    assert_says(
        &team.say(&team.ana, "drop the ticks").await,
        &["Remove the routine job", QUESTION],
    );
    assert_says(&team.model.last_heard(), &["say: tick"]);
    team.say(&team.ana, "yes").await;
    team.pass(HOUR).await;
    assert_eq!(team.in_ops().len(), 1);
}

#[tokio::test]
async fn a_routine_follows_its_owner_to_another_time_zone() {
    let team = Team::new().await;
    team.say(&team.ana, "/timezone Europe/London").await;
    team.add(team.every("tuesday 9:00"), saying("tick")).await;
    team.say(&team.ana, "/timezone Asia/Tokyo").await;
    for _ in 0..2 {
        team.pass(20 * HOUR).await;
    }
    let log = team.log_of("job").await;
    assert_eq!(
        Vec::from_iter(log.iter().map(|it| &it.subject)),
        ["2027-03-02T00:00:00Z"]
    );
}

#[tokio::test]
async fn a_repeating_reminder_outlasts_a_change_of_account() {
    let team = Team::new().await;
    team.say(&team.ana, "/remind every 1h stretch").await;
    team.say(&team.ana, "/disconnect").await;
    team.pass(HOUR).await;
    let phone = Person::stranger("phone");
    let code = team.code_for(&team.named("ana").await).await;
    team.say(&phone, &code).await;
    team.pass(HOUR).await;
    assert_eq!(team.last(&phone).text, "⏰ Reminder: stretch");
}
