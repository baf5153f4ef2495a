use std::time::Duration;

use assent_base::config::Config;
use assent_core::{
    files::*,
    tenancy::{OrgId, Role},
};
use assent_store::Reader;
use assent_testkit::{factories::member, on_both_databases, store::TestStore};
use serde_json::json;
use tokio::io::AsyncReadExt;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
const HOUR: Duration = Duration::from_hours(1);

on_both_databases!(
    a_private_file_is_its_holders_alone_until_it_is_shared,
    the_library_is_searched_by_words_folder_and_kind,
    pruning_takes_old_private_files_and_stray_bytes,
    the_oldest_logs_make_room_once_for_each_batch,
);

async fn setup(test: &TestStore) -> (Files, OrgId) {
    let config = Config {
        public_url: Some("https://example.org/bot/".parse().unwrap()),
        ..test.config.clone()
    };
    (
        Files::new(&test.store, &config),
        member(&test.store, "acme", "ana", Role::Member)
            .await
            .org
            .id,
    )
}

async fn add(test: &TestStore, files: &Files, org: OrgId, bytes: &[u8], details: Details) -> File {
    let staged = files.stage(bytes).await.unwrap();
    let mut tx = test.store.begin().await.unwrap();
    let file = files.add(&mut tx, org, staged, details).await.unwrap();
    tx.commit().await.unwrap();
    file
}

fn named(name: &str) -> Details {
    Details {
        name: name.to_owned(),
        ..Details::default()
    }
}

fn on_disk(files: &Files) -> usize {
    std::fs::read_dir(files.folder()).unwrap().count()
}

async fn a_private_file_is_its_holders_alone_until_it_is_shared(test: &TestStore) {
    let (files, org) = setup(test).await;
    let mut store = &test.store;
    let other_org = member(store, "globex", "ana", Role::Admin).await.org.id;
    let [own, colleague] = ["one", "two"].map(|thread| Access::held_by(org, thread.into()));
    let outsider = Access::held_by(other_org, "one".into());
    let file = files.keep(&own, "Logo.png", PNG).await.unwrap();
    let id = file.id.to_string();

    assert_eq!(
        find(&mut store, &own, " logo.PNG ").await.unwrap().id,
        file.id
    );
    for access in [&colleague, &Access::library(org), &outsider] {
        assert!(
            find(&mut store, access, &id)
                .await
                .unwrap_err()
                .is_refusal()
        );
        assert!(
            search(&mut store, access, Filter::default())
                .await
                .unwrap()
                .is_empty()
        );
    }

    let mut tx = store.begin().await.unwrap();
    share(&mut tx, &file).await.unwrap();
    tx.commit().await.unwrap();
    assert_eq!(
        files
            .read(&find(&mut store, &colleague, &id).await.unwrap())
            .await
            .unwrap(),
        PNG
    );
    assert!(find(&mut store, &outsider, &id).await.is_err());
}

async fn the_library_is_searched_by_words_folder_and_kind(test: &TestStore) {
    let (files, org) = setup(test).await;
    let banner = Details {
        folder: "/Spring//banners/".into(),
        tags: vec!["Sale".into()],
        ..named("wide.png")
    };
    add(test, &files, org, PNG, banner).await;
    let notes = Details {
        folder: "springtime".into(),
        description: Some("Über the sale".into()),
        ..named("notes.txt")
    };
    add(test, &files, org, b"notes", notes).await;
    for (filter, names) in [
        (
            Filter {
                words: "SALE",
                ..Filter::default()
            },
            &["notes.txt", "wide.png"][..],
        ),
        (
            Filter {
                words: "sale über",
                ..Filter::default()
            },
            &["notes.txt"],
        ),
        (
            Filter {
                folder: "spring",
                ..Filter::default()
            },
            &["wide.png"],
        ),
        (
            Filter {
                words: "wide",
                kind: Some(FileKind::Document),
                ..Filter::default()
            },
            &[],
        ),
    ] {
        let found = search(&mut &test.store, &Access::library(org), filter)
            .await
            .unwrap();
        assert_eq!(
            found.iter().map(|file| &file.name).collect::<Vec<_>>(),
            names
        );
    }
}

async fn pruning_takes_old_private_files_and_stray_bytes(test: &TestStore) {
    let (files, org) = setup(test).await;
    let clock = test.store.clock();
    let access = Access::held_by(org, "one".into());
    let in_library = add(test, &files, org, PNG, named("kept.png")).await;
    files.keep(&access, "old.png", PNG).await.unwrap();
    std::fs::write(files.folder().join("left-by-a-crash"), "x").unwrap();
    clock.advance(31 * 24 * HOUR);
    let recent = files.keep(&access, "recent.png", PNG).await.unwrap();
    for entry in std::fs::read_dir(files.folder()).unwrap() {
        std::fs::File::open(entry.unwrap().path())
            .unwrap()
            .set_modified(clock.ago(48 * HOUR).try_into().unwrap())
            .unwrap();
    }
    let arriving = files.folder().join("arriving");
    std::fs::File::create(&arriving)
        .unwrap()
        .set_modified(clock.now().try_into().unwrap())
        .unwrap();

    files.prune().await.unwrap();
    assert!(find(&mut &test.store, &access, "old.png").await.is_err());
    assert!(
        files.read(&in_library).await.is_ok()
            && files.read(&recent).await.is_ok()
            && arriving.exists()
    );
    assert_eq!(on_disk(&files), 3);
}

#[tokio::test]
async fn the_type_comes_from_the_bytes_and_the_name_is_made_harmless() {
    let test = TestStore::sqlite().await;
    let (files, org) = setup(&test).await;
    let cut_mid_character = format!("a{}", "é".repeat(5_000));
    for (name, bytes, shown) in [
        ("notes.txt", PNG, "notes.txt (image/png, 16 bytes)"),
        (
            "../../a\r\n\"b\u{202e}.png",
            b"<html><script>",
            "a___b_.png (text/plain, 14 bytes)",
        ),
        ("cars.csv", b"BMW,3", "cars.csv (text/plain, 5 bytes)"),
        ("..", b"%PDF-1.7", "file (application/pdf, 8 bytes)"),
        (
            "long",
            cut_mid_character.as_bytes(),
            "long (text/plain, 9 KiB)",
        ),
        (
            "",
            b"\0\x01\x02",
            "file (application/octet-stream, 3 bytes)",
        ),
    ] {
        assert_eq!(
            add(&test, &files, org, bytes, named(name))
                .await
                .to_string(),
            shown
        );
    }
}

#[tokio::test]
async fn an_endless_or_empty_file_is_refused_and_leaves_nothing() {
    let test = TestStore::sqlite().await;
    let (files, _) = setup(&test).await;
    let endless = files
        .stage_up_to(tokio::io::repeat(b'x'), 1 << 20)
        .await
        .err()
        .unwrap();
    assert_eq!(endless.to_string(), "a file may have at most 1 MiB");
    assert_eq!(
        files
            .stage(tokio::io::empty())
            .await
            .err()
            .unwrap()
            .to_string(),
        "the file is empty"
    );
    assert_eq!(
        files
            .stage_up_to(tokio::io::repeat(b'x').take(1 << 20), 1 << 20)
            .await
            .unwrap()
            .size,
        1 << 20
    );
    assert_eq!(on_disk(&files), 0);
}

#[tokio::test]
async fn a_link_opens_its_own_file_until_it_expires() {
    let test = TestStore::sqlite().await;
    let (files, org) = setup(&test).await;
    let file = add(&test, &files, org, PNG, named("a b.png")).await;
    let other = add(&test, &files, org, PNG, named("b.png")).await;
    let url = files.link(&file, HOUR).unwrap();
    let parts: Vec<_> = url.path_segments().unwrap().collect();
    let ["bot", "files", id, expires, signature, "a%20b.png"] = parts[..] else {
        panic!("{url}")
    };
    let expires: i64 = expires.parse().unwrap();
    let follow = async |id: &str, expires: i64| {
        let link =
            serde_json::from_value(json!({ "id": id, "expires": expires, "signature": signature }))
                .unwrap();
        files.follow(&link).await.ok().map(|file| file.id)
    };

    assert_eq!(follow(id, expires).await, Some(file.id));
    assert_eq!(follow(&other.id.to_string(), expires).await, None);
    assert_eq!(follow(id, expires + 1).await, None);
    test.store.clock().advance(HOUR);
    assert_eq!(follow(id, expires).await, None);
}

async fn the_oldest_logs_make_room_once_for_each_batch(test: &TestStore) {
    let store = &test.store;
    let ana = member(store, "acme", "ana", Role::Member).await;
    let files = Files::new(store, &test.config);
    let access = Access::to_logs(ana.org.id, ana.id, "here");
    let keep = async || {
        store.clock().advance(Duration::from_secs(1));
        let kept = files.keep_log(&access, "deploy", "green".into()).await;
        kept.unwrap()
    };
    let is_kept = async |log: &File| {
        let found = find_log_in_place(store, &access, &log.name).await;
        found.unwrap().is_some()
    };
    let oldest = keep().await;
    let mut tx = store.begin().await.unwrap();
    let fill_the_quota = tx.sql("UPDATE files SET size = $1").bind(2_i64 << 30);
    fill_the_quota.run().await.unwrap();
    tx.commit().await.unwrap();

    let second = keep().await;
    for _ in 1..100 {
        keep().await;
    }
    assert!(is_kept(&oldest).await);
    keep().await;
    assert!(!is_kept(&oldest).await && is_kept(&second).await);
    assert_eq!(files.read(&second).await.unwrap(), "green");
}
