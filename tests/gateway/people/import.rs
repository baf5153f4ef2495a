//! `assent member import`.

use assent::admin::import::{self, Row, WayIn};
use assent_core::{
    delivery::bots,
    tenancy::{Role, codes},
};
use assent_testkit::{
    on_both_databases,
    world::{Person, assert_says},
};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{colleague, let_workspace_join, operator};
use crate::{
    policy::code_in,
    support::{TestApp, cli},
};

const TEAM: &str = "name,role,groups,time zone\n\
                    Zoë O'Neil,admin,\"sre,dba\",Europe/Berlin\n\
                    bo,,sre,\n";

/// A home with the org `acme`, and this as `team.csv`.
async fn with_file(bytes: impl AsRef<[u8]>) -> TempDir {
    let home = TempDir::new().unwrap();
    cli::succeeds(&home, "org create acme --timezone UTC").await;
    std::fs::write(home.path().join("team.csv"), bytes).unwrap();
    home
}

async fn listed(home: &TempDir) -> Value {
    let members = cli::json(home, "member list").await;
    let fields = |it: &Value| json!([it["name"], it["role"], it["groups"], it["timezone"]]);
    members.as_array().unwrap().iter().map(fields).collect()
}

#[tokio::test]
async fn a_file_gives_the_same_members_however_it_was_saved() {
    let utf16 = "\u{feff}Time Zone\tName\tGroups\tRole\r\n\
                 europe/berlin\tZoe\u{308}\u{a0}O’Neil\t@SRE; @DBA\tAdmin\r\n\
                 \tbo\tsre\r\n";
    let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let german = "\u{feff}sep=;\rTeam list;;\r;;\rname;role;groups;timezone;\r\
                  Zoë O'Neil ; admin;sre, dba;Europe/Berlin;\r \rbo;member;sre;;\r;;;";
    for bytes in [TEAM.as_bytes(), german.as_bytes(), &utf16] {
        let home = with_file(bytes).await;
        cli::succeeds(&home, "member import team.csv").await;
        let expected = json!([
            ["bo", "member", ["sre"], "UTC"],
            ["Zoë O'Neil", "admin", ["dba", "sre"], "Europe/Berlin"],
        ]);
        assert_eq!(listed(&home).await, expected);
    }
}

#[tokio::test]
async fn each_fault_is_named_with_its_line_and_nobody_is_imported() {
    let home = with_file("").await;
    cli::succeeds(&home, "member add old --role viewer").await;
    let faulty = "name,role,groups,timezone\nana\n\n\nbo,boss,,Mars\nANA\n,admin\n\
                  old,admin\ncy,,ana\ndi,,sre,dba,UTC\n=1+1\n";
    let files: [(&[u8], &[&str]); 6] = [
        (
            faulty.as_bytes(),
            &[
                "line 5: \"boss\" is not a role",
                "line 5: \"Mars\" is not a time zone",
                "line 6: ANA is on line 2 too",
                "line 7: the name is missing",
                "line 8: old is already here as viewer",
                "line 9: a member is named ana",
                "line 10: it has more cells",
                "line 11: a member's name",
            ],
        ),
        (
            b"name,note\nana,\"hi\nbo,\n",
            &["line 2: a quotation mark is never closed"],
        ),
        (b"ana,admin\n", &["no column `name`"]),
        (b"name,role,Roles\nana\n", &["line 1", "twice"]),
        (b"name\n", &["nobody under its header"]),
        (b"name\nZo\xeb\n", &["UTF-8"]),
    ];
    for (bytes, faults) in files {
        std::fs::write(home.path().join("team.csv"), bytes).unwrap();
        assert_says(&cli::fails(&home, "member import team.csv").await, faults);
    }
    assert_eq!(listed(&home).await, json!([["old", "viewer", [], "UTC"]]));
}

#[tokio::test]
async fn the_ways_in_are_saved_as_text_and_an_unread_column_is_named() {
    let home = with_file("name,rol\n-1-A1,viewer\n").await;
    let report = cli::json(&home, "member import team.csv --out codes.csv").await;
    assert_eq!(report["warning"], "these columns were not read: rol");
    let code = report["members"][0]["code"].as_str().unwrap();
    let saved = std::fs::read_to_string(home.path().join("codes.csv")).unwrap();
    assert_says(
        &saved,
        &["name,way_in,code,expires_at\n'-1-A1,connect ", code],
    );
    let again = cli::fails(&home, "member import team.csv --out codes.csv").await;
    assert_says(&again, &["exists already"]);
}

on_both_databases!(TestApp::on => each_person_has_a_way_in_until_they_have_connected);

async fn each_person_has_a_way_in_until_they_have_connected(world: TestApp) {
    let ana = world.member("ana", Role::Admin).await;
    let bot = bots::named(&mut &world.store, "bot").await.unwrap();
    let row = |name: &str, account: &str| Row {
        name: name.to_owned(),
        groups: "sre".to_owned(),
        account: account.to_owned(),
        ..Row::default()
    };
    let run = async |rows: &[Row]| import::run(&operator(&world), rows, Some(&bot)).await;
    for (account, fault) in [
        ("ana", "another member"),
        ("@bo", "stable id"),
        ("1.2E+17", "rounded"),
    ] {
        let refusal = run(&[row("bo", account)]).await.err().unwrap();
        assert_says(&refusal.to_string(), &[fault]);
    }

    let rows = [row("bo", ""), row("cy", "u2")];
    let bos_code = async || match &run(&rows).await.unwrap()[0].way_in {
        Some(WayIn::Code(code, _)) => Some(code.to_string()),
        _ => None,
    };
    let first = bos_code().await.unwrap();
    world.pass(codes::LIFETIME).await;
    let bo = Person::stranger("u1");
    assert_says(&world.say(&bo, &first).await, &["expired"]);
    let cy = Person::stranger("u2");
    let code = code_in(&world.say(&cy, "hello").await).unwrap();
    assert_says(&world.say(&cy, &code).await, &["Connected to acme as cy"]);
    assert_says(
        &world.say(&bo, &bos_code().await.unwrap()).await,
        &["Connected to acme as bo"],
    );

    world.say(&ana, "/unlink bo").await;
    assert_eq!(bos_code().await, None);
    assert_eq!(world.named("cy").await.groups, ["sre".parse().unwrap()]);
}

#[tokio::test]
async fn someone_who_joined_under_a_listed_name_gets_nothing_of_that_row() {
    let world = TestApp::new().await;
    let_workspace_join(&world, Role::Member).await;
    world.say(&colleague(&world, "u1", "kim"), "/whoami").await;
    let bot = bots::named(&mut &world.store, "bot").await.unwrap();
    let fault = async |account: &str| {
        let rows = [Row {
            name: "kim".to_owned(),
            groups: "sre".to_owned(),
            account: account.to_owned(),
            ..Row::default()
        }];
        let imported = import::run(&operator(&world), &rows, Some(&bot)).await;
        imported.err().map(|error| error.to_string())
    };
    for account in ["", "u2"] {
        assert_says(
            &fault(account).await.unwrap(),
            &["someone has joined under the name kim"],
        );
    }
    assert!(world.named("kim").await.groups.is_empty());
    assert_eq!(fault("u1").await, None);
    assert_says(&fault("u2").await.unwrap(), &["with another account"]);
}

#[tokio::test]
async fn an_old_list_does_not_let_a_removed_account_back_in() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    world.member("bo", Role::Member).await;
    world.say(&ana, "/remove bo").await;
    let bot = bots::named(&mut &world.store, "bot").await.unwrap();
    let rows = [Row {
        name: "bo".to_owned(),
        account: "bo".to_owned(),
        ..Row::default()
    }];
    let refusal = import::run(&operator(&world), &rows, Some(&bot)).await;
    let refusal = refusal.err().unwrap().to_string();
    assert_says(&refusal, &["bo's account has been in acme before"]);
}
