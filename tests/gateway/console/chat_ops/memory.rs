//! Whose memories each person sees, adds and forgets.

use assent_core::tenancy::Role;
use assent_testkit::{on_both_databases, world::assert_says};

use super::{assert_lacks, assert_refused, name_room};
use crate::{
    console::{join, owner},
    support::TestApp,
};

const ADD: &str = "Add a memory";

on_both_databases!(TestApp::on => each_person_sees_their_own_and_the_orgs);

async fn each_person_sees_their_own_and_the_orgs(world: TestApp) {
    let ana = owner(&world).await;
    let max = join(&world, "max", Role::Member).await;
    max.submit("/memory", ADD, &[("text", "I work nights")])
        .await;
    let own = max.id_in("/memory", "/memory/").await;
    let for_all = [("text", "We deploy on Tuesdays"), ("for", "all")];
    ana.submit("/memory", ADD, &for_all).await;
    let of_org = ana.id_in("/memory", "/memory/").await;
    let in_ops = name_room(&world, "ops").await;
    world.mention(&in_ops, "/remember Page the DBA first").await;
    world.mention(&in_ops, "yes").await;

    let his = max.read("/memory").await;
    assert_says(&his, &["I work nights Only you"]);
    assert_says(&his, &["Tuesdays All of acme"]);
    assert_lacks(&his, &["DBA"]);
    assert_says(&ana.read("/memory").await, &["DBA first #ops"]);
    let found = ana.read("/memory?words=TUESDAY").await;
    assert_says(&found, &["We deploy on Tuesdays"]);
    assert_lacks(&found, &["DBA"]);
    for page in ana.crawl().await {
        assert_lacks(&page.html, &["I work nights"]);
    }

    let forget = |id: &str| format!("/memory/{id}/forget");
    assert_refused(&ana.post(&forget(&own), &[]).await, 404, "no such memory");
    assert_refused(&max.post(&forget(&of_org), &[]).await, 422, "admin");
    let seen = max.try_submit("/memory", ADD, &for_all).await;
    assert_refused(&seen, 403, "admin");
}

#[tokio::test]
async fn a_freeze_keeps_the_orgs_memory_but_not_a_persons_own() {
    let world = TestApp::new().await;
    let ana = owner(&world).await;
    ana.submit("/memory", ADD, &[("text", "Mine")]).await;
    let own = ana.id_in("/memory", "/memory/").await;
    ana.submit("/settings/policy", "Freeze", &[]).await;
    let added = ana.try_submit("/memory", ADD, &[("text", "More")]).await;
    assert_refused(&added, 403, "frozen");
    let forgotten = ana.post(&format!("/memory/{own}/forget"), &[]).await;
    assert_says(&forgotten.text(), &["Nothing is remembered yet"]);

    ana.submit("/settings/policy", "Unfreeze", &[]).await;
    ana.submit("/memory", ADD, &[("text", "Ours"), ("for", "all")])
        .await;
    ana.submit("/settings/policy", "Freeze", &[]).await;
    assert_refused(
        &ana.try_submit("/memory", "Forget", &[]).await,
        403,
        "frozen",
    );
    ana.submit("/settings/policy", "Unfreeze", &[]).await;
    assert_says(&ana.submit("/memory", "Forget", &[]).await, &["Done"]);
}
