//! Against real servers and readers.

use std::{env::var, path::Path, time::Duration};

use assent_base::config::{Config, S3Config};
use assent_core::{files::Files, tenancy::Role};
#[cfg(feature = "c2pa")]
use assent_media::config::C2paConfig;
use assent_store::RandomId;
use assent_testkit::{doubles::media::MP4, world::assert_says};
use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{PICTURES, jobs, picture};
use crate::support::TestApp;

fn bucket(secret: &str) -> Option<S3Config> {
    Some(S3Config {
        bucket: "assent".into(),
        endpoint: Some(var("TEST_S3_URL").unwrap().parse().unwrap()),
        region: None,
        prefix: Some(RandomId::generate().to_string()),
        access_key_id: "test".into(),
        secret_access_key: secret.into(),
    })
}

#[tokio::test]
#[ignore = "needs an S3 server: .ci/servers/media.sh"]
async fn files_live_in_a_bucket_that_all_nodes_share() {
    let world = TestApp::with(|config| config.s3 = bucket("testtest")).await;
    let other_disk = tempfile::tempdir().unwrap();
    let other_node = Files::new(
        &world.store,
        &Config {
            data_dir: other_disk.path().into(),
            ..world.config.clone()
        },
    );
    // Large enough to go in parts.
    let film = [MP4, &vec![7; 21 << 20]].concat();
    let kept = world.store_file("film.mp4", &film).await;
    let removed = world.store_file("old.txt", b"old").await;
    let stray = world.store_file("stray.txt", b"stray").await;
    assert!(other_node.read(&kept).await.unwrap() == film);
    assert_eq!(
        std::fs::read_dir(world.config.data_dir.join("files"))
            .unwrap()
            .count(),
        0
    );

    world
        .change(async |tx| other_node.remove(tx, &removed).await)
        .await;
    other_node.erase(&[removed.id]).await.unwrap();
    assert_says(
        &other_node.read(&removed).await.unwrap_err().to_string(),
        &["old.txt is not in this gateway's bucket"],
    );
    let forget = "DELETE FROM files WHERE name = 'stray.txt'";
    world
        .change(async |tx| assent_store::Reader::sql(tx, forget).run().await)
        .await;
    // The bucket keeps real time.
    let behind: Duration = world
        .store
        .clock()
        .now()
        .duration_until(Timestamp::now())
        .try_into()
        .unwrap_or_default();
    world
        .store
        .clock()
        .advance(Duration::from_hours(25) + behind);
    other_node.prune().await.unwrap();
    assert!(
        other_node.read(&stray).await.unwrap_err().is_refusal()
            && other_node.open(&kept).await.is_ok()
    );

    let locked_out = Files::new(
        &world.store,
        &Config {
            s3: bucket("wrong"),
            ..world.config.clone()
        },
    );
    assert!(
        locked_out.check_bucket().await.unwrap().is_err()
            && other_node.check_bucket().await.unwrap().is_ok()
    );
    assert!(locked_out.stage(MP4).await.is_err());
    jobs::a_picture_reaches_the_feed(TestApp::with(|config| config.s3 = bucket("testtest")).await)
        .await;
}

#[tokio::test]
#[ignore = "needs Postgres and Redis"]
async fn jobs_and_budgets_hold_on_postgres() {
    jobs::a_picture_reaches_the_feed(TestApp::clustered().await).await;
    jobs::budget_and_cap_hold(TestApp::clustered().await).await;
}

#[cfg(feature = "c2pa")]
#[tokio::test]
#[ignore = "needs c2pa-python and a certificate: .ci/servers/media.sh"]
async fn another_reader_accepts_a_signed_picture() {
    let keys = std::path::PathBuf::from(var("TEST_C2PA_KEYS").unwrap());
    let signing = C2paConfig {
        certificate: keys.join("chain.pem"),
        key: keys.join("signer.key"),
        algorithm: None,
    };
    let world = TestApp::with(|config| config.sections.set(signing.clone())).await;
    let ana = world.member("ana", Role::Member).await;
    let openai = world.add_media("openai").await;
    let generate = async |answer: Value| {
        openai.will(PICTURES, answer);
        assert_says(
            &world
                .say_yes_to(
                    &ana,
                    "generateImageTool",
                    json!({ "prompt": "Our secret launch" }),
                )
                .await,
            &["Done:"],
        );
        world.stored_file(world.newest_job().await.files[0]).await.1
    };
    let judge = |picture: &[u8]| -> Value {
        let path = world.config.data_dir.join("judged.png");
        let script = "tests/packs/media/read_c2pa.py";
        std::fs::write(&path, picture).unwrap();
        let mut reader = std::process::Command::new(var("TEST_C2PA_PYTHON").unwrap());
        let output = reader
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(script))
            .arg(path)
            .arg(keys.join("root.pem"));
        let output = output.output().unwrap();
        serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
    };

    let signed = generate(picture()).await;
    let report = judge(&signed);
    assert_eq!(report["validation_state"], "Trusted", "{report:#}");
    let said = report.to_string();
    assert!(
        [
            "c2pa.created",
            "trainedAlgorithmicMedia",
            "openai gpt-image-2.6-flare"
        ]
        .iter()
        .all(|it| said.contains(it)),
        "{said}"
    );
    assert!(!said.contains("secret launch"));

    let twice = judge(
        &generate(json!({ "data": [{ "b64_json": BASE64_STANDARD.encode(&signed) }] })).await,
    );
    assert_eq!(
        (
            &twice["validation_state"],
            twice["manifests"].as_object().unwrap().len()
        ),
        (&json!("Trusted"), 2),
        "{twice:#}"
    );

    let mut tampered = signed.clone();
    let in_pixels = signed.len() - 20;
    tampered[in_pixels] ^= 1;
    assert_eq!(judge(&tampered)["validation_state"], "Invalid");

    let mut unfit = world.config.clone();
    unfit.sections.set(C2paConfig {
        key: keys.join("root.key"),
        ..signing
    });
    let refusal = assent::app::media(&unfit, &world.store, &world.node().queue)
        .err()
        .unwrap();
    assert_says(&refusal.to_string(), &["cannot sign"]);
}
