//! A run's page: its live output, its log, who may see them, and who may stop it.

use std::time::Duration;

use assent_core::tenancy::Role;
use assent_gate::policy::{Rule, Who};
use assent_testkit::{
    on_both_databases,
    world::{Person, assert_says},
};

use super::{assert_lacks, assert_refused, deploy, name_room};
use crate::{
    console::{Tab, join, owner},
    support::TestApp,
};

/// Starts a deploy that prints this and goes on. Returns the address of its page.
async fn running(world: &TestApp, tab: &Tab<'_>, person: &Person, printed: &str) -> String {
    world.infra.state().prints = vec![printed.into()];
    world.infra.state().holds = true;
    deploy(world, person, "billing").await;
    format!("/runs/{}", tab.id_in("/runs", "/runs/").await)
}

/// Moves the clock until the page says these words.
async fn until_shown(world: &TestApp, tab: &Tab<'_>, path: &str, words: &str) -> String {
    let mut text = String::new();
    for _ in 0..100 {
        world.pass(Duration::from_secs(2)).await;
        text = tab.read(path).await;
        if text.contains(words) {
            return text;
        }
    }
    panic!("{path} never said {words:?}: {text}");
}

fn secret_key(world: &TestApp) -> String {
    let key = std::fs::read_to_string(world.config.data_dir.join("secret.key"));
    key.unwrap().trim().to_owned()
}

on_both_databases!(TestApp::on => output_shows_while_it_runs_and_the_whole_log_afterwards);

async fn output_shows_while_it_runs_and_the_whole_log_afterwards(world: TestApp) {
    let ana = owner(&world).await;
    let lines: String = (1..=9000).map(|n| format!("pod {n} is up\n")).collect();
    let run = running(&world, &ana, &Person::stranger("ana"), &lines).await;
    let page = until_shown(&world, &ana, &run, "pod 9000 is up").await;
    assert_says(&page, &["Running", "Stop now", "billing"]);
    assert_lacks(&page, &["Download the log"]);

    let output = world.infra.state().latest_output.clone();
    output.write(b"\x1b[32mall green\n");
    until_shown(&world, &ana, &run, "all green").await;

    world.release().await;
    let page = ana.read(&run).await;
    assert_says(&page, &["Done", "Download the log", "all green"]);
    assert_lacks(&page, &["Stop now", "pod 4500 "]);
    let log = ana.get(&format!("{run}/log?step=1")).await;
    assert_eq!(log.html.trim_end(), format!("{lines}all green"));
    let disposition = log.headers["content-disposition"].to_str().unwrap();
    assert_says(disposition, &["attachment", "deploy-", ".log"]);
    for step in ["0", "2"] {
        let seen = ana.get(&format!("{run}/log?step={step}")).await;
        assert_refused(&seen, 404, "no log");
    }
}

#[tokio::test]
async fn live_output_holds_no_secret_whole_begun_or_cut() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let key = secret_key(&world);
    // With no line break, the last 4 KiB start in the middle of the first key.
    let end = format!("whole={key} begun={}", &key[..12]);
    let filler = "x".repeat(4096 - 30 - end.len());
    let printed = format!("{key}{filler}{end}");
    let run = running(&world, &ana, &Person::stranger("ana"), &printed).await;
    let page = until_shown(&world, &ana, &run, "whole=[secret] begun=[secret]").await;
    assert_lacks(&page, &[&key[..12], &key[key.len() - 12..]]);
}

#[tokio::test]
async fn the_last_output_outlasts_a_crash() {
    let mut world = TestApp::new().await;
    let path = {
        let ana = owner(&world).await;
        let run = running(&world, &ana, &Person::stranger("ana"), "3 of 12 pods\n").await;
        until_shown(&world, &ana, &run, "3 of 12 pods").await;
        run
    };
    world.infra.state().holds = false;
    world.crash().await;
    let bob = join(&world, "bob", Role::Admin).await;
    let page = until_shown(&world, &bob, &path, "Outcome unknown").await;
    assert_says(&page, &["3 of 12 pods", "last that was seen"]);
}

#[tokio::test]
async fn output_is_shown_only_to_those_who_may_see_the_action() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    let max = join(&world, "max", Role::Member).await;
    let vic = join(&world, "vic", Role::Viewer).await;
    let sees = async |tab: &Tab<'_>, run: &str| {
        let pages = [tab.read(run).await, tab.read("/runs").await].concat();
        let log = tab.get(&format!("{run}/log")).await;
        let signs = [
            pages.contains("billing"),
            pages.contains("rolled out"),
            log.status == 200,
        ];
        assert!(signs.iter().all(|sign| *sign == signs[0]), "{signs:?}");
        signs[0]
    };

    let direct = running(&world, &ana, &Person::stranger("ana"), "rolled out\n").await;
    until_shown(&world, &ana, &direct, "rolled out").await;
    assert_lacks(&max.read(&direct).await, &["rolled out", "billing"]);
    world.release().await;
    assert!(sees(&ana, &direct).await);
    assert!(!sees(&max, &direct).await && !sees(&vic, &direct).await);

    let in_ops = name_room(&world, "ops").await;
    let in_room = running(&world, &ana, &in_ops, "rolled out\n").await;
    world.release().await;
    assert!(sees(&max, &in_room).await && !sees(&vic, &in_room).await);
    let rule = Rule {
        callers: Who::Role(Role::Admin),
        ..Rule::default()
    };
    world.set_policy("deploy", None, rule).await;
    assert!(!sees(&max, &in_room).await);
}

on_both_databases!(TestApp::on => its_requester_or_an_admin_stops_it_and_is_named);

async fn its_requester_or_an_admin_stops_it_and_is_named(world: TestApp) {
    let ana = owner(&world).await;
    let bob = join(&world, "bob", Role::Member).await;
    let max = join(&world, "max", Role::Member).await;
    let in_chat = Person::stranger("bob");
    for (tab, name) in [(&ana, "ana"), (&bob, "bob")] {
        let run = running(&world, &ana, &in_chat, "starting\n").await;
        let stop = format!("{run}/stop");
        assert_lacks(&max.read(&run).await, &["Stop now"]);
        assert_refused(&max.post(&stop, &[("stop", "now")]).await, 403, "an admin");
        assert_eq!(world.infra.held(), 1);

        tab.submit(&run, "Stop now", &[]).await;
        let said = format!("{name} said stop");
        until_shown(&world, tab, &run, &said).await;
        assert_says(&world.hears(&in_chat, &said).await, &["Cancelled:"]);
        assert_eq!(world.infra.held(), 0);
        assert_refused(&tab.post(&stop, &[]).await, 422, "not running");
    }
    let log = ana.get("/approvals/audit.csv").await.html;
    assert_eq!(log.matches("action.stopped").count(), 2);
}
