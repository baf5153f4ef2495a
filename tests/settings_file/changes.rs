//! What applying a file changes, shows and leaves.

use assent::settings_file::Options;
use assent_core::tenancy::{Role, members, rooms};
use assent_testkit::{
    on_both_databases,
    world::{QUESTION, assert_says},
};

use crate::fixture::{DRY_RUN, PRUNE, Site, headings, of_acme, shown};

on_both_databases!(
    Site::on => a_running_node_obeys_the_file,
    pruning_names_the_work_that_it_ends_and_a_dry_run_ends_none,
    rooms_swap_their_names_and_stay_the_same_rooms,
);

const SHIP: &str = "[tools.ship]\ncommand = ['/bin/echo', 'shipped']";

async fn a_running_node_obeys_the_file(site: Site) {
    let ana = site.member("ana", Role::Admin).await;
    site.apply(SHIP).await;
    assert_says(&site.say(&ana, "/ship").await, &[QUESTION]);
    site.say(&ana, "no").await;
    site.apply("[firewall]\ndeny = ['ship']").await;
    assert!(!site.say(&ana, "/ship").await.contains(QUESTION));
}

#[tokio::test]
async fn a_change_is_shown_old_and_new_and_is_audited_once() {
    let site = Site::new().await;
    let file = |approvals: u32| {
        format!(
            "[members]\nana = {{ role = 'admin' }}\n{SHIP}\n\
             [[policies]]\ntool = 'ship'\napprovals = {approvals}\nwait = '90 minutes'\n\
             [[policies]]\ntool = 'rollback'"
        )
    };
    site.apply(&file(2)).await;
    let before = site.events().await.len();
    let applied = site.apply(&file(3)).await;
    let expected = "change policies ship\n  - approvals = 2\n  + approvals = 3";
    assert_eq!(applied.changes[0].to_string(), expected);
    assert_eq!(applied.changes.len(), 1);
    let warning = "line 11, policies.tool: no tool matches rollback today";
    assert_says(&applied.warnings.concat(), &[warning]);
    assert_says(&site.export().await, &["wait = \"1h 30m\""]);

    assert!(site.apply(&file(3)).await.changes.is_empty());
    assert_eq!(
        site.events().await[before..],
        ["policy.set", "settings.applied"]
    );
}

async fn pruning_names_the_work_that_it_ends_and_a_dry_run_ends_none(site: Site) {
    site.member("ana", Role::Admin).await;
    let bo = site.member("bo", Role::Member).await;
    let with_bo = site.export().await;
    site.apply(SHIP).await;
    assert_says(&site.say(&bo, "/ship").await, &[QUESTION]);

    let kept = site.try_file(&with_bo, Options::default()).await.unwrap();
    assert!(kept.changes.is_empty());
    assert_eq!(kept.unpruned, ["tools"]);
    let dry = site.try_file(&with_bo, DRY_RUN).await.unwrap();
    assert_says(
        &shown(&dry),
        &["remove tools ship", "Ends: request", "of bo"],
    );
    assert_says(&site.export().await, &["[tools.ship]"]);
    assert_says(&site.last(&bo).text, &[QUESTION]);

    let real = site.try_file(&with_bo, PRUNE).await.unwrap();
    assert_eq!(shown(&real), shown(&dry));
    assert_eq!(site.export().await, with_bo);
    assert_says(&site.last(&bo).text, &["Cancelled"]);
}

#[tokio::test]
async fn an_org_keeps_an_admin_and_may_change_who_that_is() {
    let site = Site::new().await;
    site.member("ana", Role::Admin).await;
    assert_says(
        &site.refusal("[members]\nana = {}").await,
        &["line 2", "no admin"],
    );
    let without_ana = of_acme("[members]\nbo = {}");
    assert_says(&site.refusal_of(&without_ana, true).await, &["no admin"]);

    let handed_over = of_acme("timezone = 'Europe/Berlin'\n[members]\nbo = { role = 'Admin' }");
    let applied = site.try_file(&handed_over, PRUNE).await.unwrap();
    assert_eq!(headings(&applied), ["add members bo", "remove members ana"]);
}

#[tokio::test]
async fn a_file_neither_confirms_a_newcomer_nor_resets_their_zone_unasked() {
    let site = Site::new().await;
    let entry = "[members]\nbo = { timezone = 'Asia/Tokyo', language = 'JA', confirmed = false }";
    site.apply(entry).await;
    let applied = site
        .apply("[members]\nBO = { role = 'viewer', confirmed = false }")
        .await;
    assert_eq!(headings(&applied), ["change members bo"]);
    let bo = members::named(&mut &site.store, &site.acme, "bo")
        .await
        .unwrap();
    assert!(!bo.is_confirmed);
    assert_eq!(bo.zone().iana_name(), Some("Asia/Tokyo"));
    assert_says(&site.export().await, &["language = \"ja\""]);

    let in_group = site
        .refusal(&format!("{entry}\n[groups]\nsre = ['bo']"))
        .await;
    assert_says(&in_group, &["groups.sre", "confirms its members"]);
}

#[tokio::test]
async fn a_policy_may_not_name_what_the_same_file_prunes() {
    let site = Site::new().await;
    site.apply("[members]\nana = { role = 'admin' }\nbo = {}")
        .await;
    let file = "[members]\nana = { role = 'admin' }\n[[policies]]\ntool = '*'\ncallers = ['bo']";
    let refusal = site.refusal_of(&of_acme(file), true).await;
    assert_says(
        &refusal,
        &["line 6, policies.callers", "no member named bo in the file"],
    );
}

async fn rooms_swap_their_names_and_stay_the_same_rooms(site: Site) {
    let file = |ops: &str, dev: &str| {
        format!("[rooms.ops]\nbot = 'bot'\nid = {ops}\n[rooms.dev]\nbot = 'bot'\nid = {dev}")
    };
    let id_of = async |name: &str| {
        let room = rooms::named(&mut &site.store, site.acme.id, name).await;
        room.unwrap().id
    };
    site.apply(&file("-1001", "-1002")).await;
    let ops = id_of("ops").await;
    let swapped = site.apply(&file("-1002", "-1001")).await;
    assert_says(&shown(&swapped), &["change rooms dev", "it was named ops"]);
    assert_eq!(id_of("dev").await, ops);

    let moved = site.refusal(&file("-1003", "-1001")).await;
    assert_says(&moved, &["line 4, rooms.ops.id", "-1002", "--prune"]);
}
