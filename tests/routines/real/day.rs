//! A whole incident: an alert fires, a routine looks into it and proposes the fix, a colleague asks
//! about it, two people approve, a script runs, and the alert resolves.

use std::{os::unix::fs::PermissionsExt, process::Stdio};

use assent_testkit::{
    binary::{free_address, until},
    doubles::{
        media::png,
        model::{ModelReply, Unscripted},
    },
    world::assert_says,
};
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::process::{Child, Command};

use super::{Office, filled_in, from_manual, matrix};
use crate::fixture::{HOUR, MINUTE};

/// It prints its progress, and goes on until the test has seen that in the room.
const RESTART: &str = r#"
echo "$ASSENT_MEMBER $1" >>restarts
seq -f 'shipped %g of 655 segments' 410
until [ -e may-end ]; do sleep 0.1; done
seq -f 'shipped %g of 655 segments' 411 655
"#;

struct Alertmanager {
    url: String,
    _process: Child,
}

impl Alertmanager {
    async fn start(office: &Office, settings: &str) -> Self {
        let home = std::env::var("TEST_ALERTMANAGER").unwrap();
        let folder = office.world.folder.path();
        // The manual leaves the pace at its defaults, which are minutes.
        let pace = "route:\n  group_wait: 0s\n  group_interval: 1s\n  repeat_interval: 1s\n";
        std::fs::write(
            folder.join("alertmanager.yml"),
            settings.replace("route:\n", pace),
        )
        .unwrap();
        let address = free_address();
        let process = Command::new(format!("{home}/usr/bin/prometheus-alertmanager"))
            .current_dir(&home)
            .env_clear()
            .arg(format!(
                "--config.file={}/alertmanager.yml",
                folder.display()
            ))
            .arg(format!("--storage.path={}/alertmanager", folder.display()))
            .arg(format!("--web.listen-address={address}"))
            .arg("--cluster.listen-address=")
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn();
        let url = format!("http://{address}");
        let is_ready = async || {
            office
                .world
                .http
                .get(format!("{url}/-/ready"))
                .send()
                .await
                .is_ok()
        };
        until("Alertmanager", is_ready).await;
        Self {
            url,
            _process: process.unwrap(),
        }
    }

    /// Raises the alert as Prometheus would, to end at `ends_at`.
    async fn raise(&self, office: &Office, starts_at: Timestamp, ends_at: Timestamp) {
        let alert = json!([{
            "labels": { "alertname": "DiskFull", "instance": "db-2" },
            "annotations": { "summary": "disk 97%" },
            "startsAt": starts_at,
            "endsAt": ends_at,
        }]);
        let request = office
            .world
            .http
            .post(format!("{}/api/v2/alerts", self.url));
        request
            .json(&alert)
            .send()
            .await
            .unwrap()
            .error_for_status()
            .unwrap();
    }
}

async fn add_tools(office: &Office) {
    let folder = office.world.folder.path();
    for (name, lines) in [
        (
            "disk.sh",
            "echo 'WAL files since 03:10; the backup ended at 02:55'",
        ),
        ("restart.sh", RESTART),
    ] {
        std::fs::write(folder.join(name), format!("#!/bin/sh\n{lines}\n")).unwrap();
        std::fs::set_permissions(folder.join(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    std::fs::write(folder.join("graph.png"), png()).unwrap();
    for line in [
        "assent tool add graph --read-only -- cat graph.png",
        "assent tool add disk --read-only --arg host -- ./disk.sh {host}",
        "assent tool add restart --about 'Restart the archiver' --arg host -- ./restart.sh {host}",
        "assent group set sre ana,bo",
        "assent policy set restart --approvals 2 --seconders @sre",
    ] {
        office.shell(line).await;
    }
}

#[tokio::test]
#[ignore = "needs TEST_MATRIX_URL and TEST_ALERTMANAGER"]
async fn an_alert_is_looked_into_fixed_on_two_yeses_and_resolved_in_one_thread() {
    let office = Office::open().await;
    let Office {
        ana, bo, bot, room, ..
    } = &office;
    let model = &office.world.model;
    add_tools(&office).await;
    let added = office.shell(from_manual("Alertmanager", "sh")).await;
    let settings = filled_in(from_manual("Alertmanager", "yaml"), &added);
    let alertmanager = Alertmanager::start(&office, &settings).await;

    let host = json!({ "host": "db-2" });
    model.when_unscripted(Unscripted::SaysNothing);
    model.will_all([
        ModelReply::calling("disk", host.clone()).and_calling("graph", json!({})),
        ModelReply::saying("WAL files fill the disk since 03:10.").and_calling("restart", host),
        ModelReply::saying("No: it ended at 02:55."),
    ]);
    let starts_at = Timestamp::now() - 11 * MINUTE;
    alertmanager
        .raise(&office, starts_at, starts_at + HOUR)
        .await;
    let alert = office.hears("🔥 DiskFull on db-2: disk 97%").await;
    let findings = office.hears("WAL files fill the disk").await;
    let graph = ana.receives(room, bot, "m.image").await;
    let card = office.hears("The routine triage").await;
    assert_says(matrix::body(&card), &["Restart the archiver", "db-2"]);

    let question = json!({
        "msgtype": "m.text",
        "body": format!("{}: is the backup still running?", bot.id),
        "m.mentions": { "user_ids": [bot.id] },
        "m.relates_to": { "rel_type": "m.thread", "event_id": alert["event_id"] },
    });
    bo.send(room, "m.room.message", question).await;
    office.hears("No: it ended").await;
    assert_says(
        &model.last_heard(),
        &["the backup ended at 02:55", "still running?"],
    );

    let restarts = office.world.folder.path().join("restarts");
    bo.press_yes(room, &card).await;
    office.hears("1 of 2").await;
    assert!(!restarts.exists());
    ana.press_yes(room, &card).await;
    let running = office.hears("Running:").await;
    office.hears("shipped 410 of 655").await;
    std::fs::write(office.world.folder.path().join("may-end"), "").unwrap();
    let receipt = office.hears("Done: Restart the archiver").await;
    let log = ana.receives(room, bot, "m.file").await;
    assert_eq!(std::fs::read_to_string(restarts).unwrap(), "bo db-2\n");

    alertmanager
        .raise(&office, starts_at, Timestamp::now())
        .await;
    let resolution = office.hears("✅ Resolved after 1").await;
    for message in [
        &findings,
        &graph,
        &card,
        &running,
        &receipt,
        &log,
        &resolution,
    ] {
        assert_eq!(*matrix::thread_of(message), alert["event_id"], "{message}");
    }
    // Alertmanager has repeated the alert every second meanwhile.
    let entries: Value = office.shell("assent routine log triage").await;
    let outcomes = entries.as_array().unwrap().iter().map(|it| &it["outcome"]);
    assert_eq!(Vec::from_iter(outcomes), ["posted", "proposed"]);
}
