//! Routines: what stays private, what stays as it is, and a webhook's secret.

use std::time::Duration;

use assent_adapter::Overhears;
use assent_core::tenancy::Role;
use assent_testkit::{on_both_databases, world::assert_says};

use crate::fixture::{PRUNE, Site, headings, shown};

on_both_databases!(Site::on => a_webhook_takes_the_secret_that_the_file_refers_to);

const ROUTINE: &str = "members = { ana = { role = 'admin' } }
    rooms = { ops = { bot = 'bot', id = 'g1' } }
    [routines.ping]\nowner = 'ana'\nroom = 'ops'";

#[tokio::test]
async fn a_persons_reminder_is_neither_exported_nor_pruned_nor_replaced() {
    let site = Site::new().await;
    let ana = site.member("ana", Role::Admin).await;
    site.say(&ana, "/remind in 10 minutes see the dentist")
        .await;
    let exported = site.export().await;
    assert!(!exported.contains("routines"), "{exported}");
    assert!(
        site.try_file(&exported, PRUNE)
            .await
            .unwrap()
            .changes
            .is_empty()
    );

    let listed = site.run("routine list").await;
    let name = listed[0]["name"].as_str().unwrap();
    let same_name = format!("{}\nevery = '1h'\nsay = 'x'", ROUTINE.replace("ping", name));
    assert_says(
        &site.refusal(&same_name).await,
        &["a private routine has this name"],
    );
    site.pass(Duration::from_mins(11)).await;
    assert_says(&site.last(&ana).text, &["see the dentist"]);
}

#[tokio::test]
async fn a_file_still_applies_after_its_routines_times_have_come() {
    let site = Site::new().await;
    let once = "[routines.once]\nowner = 'ana'\nroom = 'ops'\nat = 2027-03-01T09:30:00\nsay = 'x'";
    let file = format!("{ROUTINE}\nevery = '1h'\nsay = 'tick'\n{once}");
    site.apply(&file).await;
    assert_says(
        &site.export().await,
        &["at = \"2027-03-01T09:30:00+01:00\""],
    );
    site.pass(Duration::from_mins(45)).await;

    let again = site.apply(&file).await;
    assert!(again.changes.is_empty());
    assert_says(&shown(&again), &["routines.once.at: its time has passed"]);
    let edited = site.apply(&file.replace("tick", "tock")).await;
    assert_eq!(edited.changes[0].old["at"], edited.changes[0].new["at"]);
}

#[tokio::test]
async fn a_routine_is_paused_and_resumed_and_moves_to_a_new_owner_unharmed() {
    let site = Site::new().await;
    let file = format!("{ROUTINE}\nevery = 'weekday 9:00'\nsay = 'x'");
    site.apply(&format!("{file}\npaused = true")).await;
    assert_eq!(site.run("routine list").await[0]["status"], "paused");
    assert_eq!(headings(&site.apply(&file).await), ["change routines ping"]);

    let handed_over = site.export().await.replace("ana", "bo");
    let applied = site.try_file(&handed_over, PRUNE).await.unwrap();
    assert!(applied.changes.iter().all(|it| it.ended.is_empty()));
    assert_eq!(site.run("routine list").await[0]["status"], "active");
}

#[tokio::test]
async fn a_watch_is_refused_where_the_bot_hears_nothing() {
    let site = Site::new().await;
    site.chat.state().overhears = Some(Overhears::Nobody);
    let refusal = site
        .refusal(&format!("{ROUTINE}\nwatch = 'FIRING'\nsay = 'x'"))
        .await;
    assert_says(&refusal, &["routines.ping.watch", "can't see the messages"]);
}

async fn a_webhook_takes_the_secret_that_the_file_refers_to(site: Site) {
    let secret = "a-secret-of-some-length";
    site.save("hook.txt", secret);
    let file = format!("{ROUTINE}\nwebhook = 'json'");
    let added = shown(&site.apply(&file).await);
    let listed = site.run("routine list").await;
    let (_, path) = listed[0]["url"]
        .as_str()
        .unwrap()
        .split_once("/hooks")
        .unwrap();
    let url = format!("{}/hooks{path}", site.url);
    assert_says(&added, &[&url, "a secret that nobody knows"]);
    let post = async || {
        let request = reqwest::Client::new().post(&url).bearer_auth(secret);
        request.body("{}").send().await.unwrap().status().as_u16()
    };
    assert_eq!(post().await, 401);

    let with_secret = format!("{file}\nsecret = '@hook.txt'");
    assert_says(
        &shown(&site.apply(&with_secret).await),
        &["has a new secret"],
    );
    assert!(site.apply(&with_secret).await.changes.is_empty());
    assert!(!site.export().await.contains("secret"));
    site.apply(&format!("{file}\nmax_runs = 5")).await;
    assert_eq!(post().await, 202);

    let written_out = site.refusal(&format!("{file}\nsecret = '{secret}'")).await;
    assert_says(&written_out, &["routines.ping.secret", "env:NAME"]);
    let short = site.refusal(&format!("{file}\nsecret = 'env:TOKEN'")).await;
    assert_says(&short, &["16 to 256"]);
}
