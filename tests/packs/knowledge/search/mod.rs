//! The index, on both databases.

mod adding;

use std::time::Duration;

use assent_adapter::Attachment;
use assent_ai::{
    guardrails,
    guardrails::{GuardrailAction, GuardrailRule, GuardrailStage, Sensitivity},
};
use assent_core::{
    audit::Actor::Operator,
    tenancy::{Role, orgs},
};
use assent_gate::ErrorCode;
use assent_knowledge::SearchMethod::{Both, Keyword, Vector};
use assent_store::Reader;
use assent_testkit::{
    doubles::model::ModelReply,
    on_both_databases,
    world::{QUESTION, assert_says},
};
use axum::http::StatusCode;
use serde_json::json;
use sqlx::AssertSqlSafe;

use super::{Team, query};
use crate::support::TestApp;

on_both_databases!(
    Team::on =>
    words_and_meaning_both_find_and_only_in_the_org,
    a_query_is_only_ever_words,
    a_new_model_embeds_again_and_is_never_compared_with_the_old,
    a_small_org_finds_its_own_beside_one_a_hundred_times_its_size,
    posts_are_indexed_as_they_are_saved_edited_and_deleted
);

impl Team {
    pub(super) async fn learn_the_handbook(&self) {
        self.learn(
            &self.acme,
            "Returns",
            "A refund takes ten days. Every refund goes to the card.",
        )
        .await;
        self.learn(
            &self.acme,
            "Delivery",
            "Shipping is free above fifty euros. Shipping abroad costs more.",
        )
        .await;
        self.learn(
            &self.acme,
            "Leave",
            "Staff get thirty days of holiday. Holiday needs notice.",
        )
        .await;
    }

    async fn rows(&self, of: &str) -> i64 {
        self.store
            .read(AssertSqlSafe(format!("SELECT COUNT(*) FROM {of}")))
            .one()
            .await
            .unwrap()
    }
}

pub(super) async fn words_and_meaning_both_find_and_only_in_the_org(team: Team) {
    let team = team.embedding().await;
    let nothing = Vec::<String>::new();
    assert_says(
        team.call("ragSearch", query("refund")).await.unwrap()["notice"]
            .as_str()
            .unwrap(),
        &["Nothing is"],
    );
    let globex = team.add_org("globex").await;
    team.embed_with(&globex, "small").await;
    team.learn(&globex, "Secret", "refund refund refund").await;
    team.learn_the_handbook().await;

    // That the other org often uses the word takes nothing from its weight here.
    assert_eq!(
        team.titles(Keyword, "How long do REFUNDS need to arrive?")
            .await[0],
        "Returns"
    );
    assert_eq!(team.titles(Keyword, "reimbursement").await, nothing);
    assert_eq!(team.titles(Vector, "reimbursement").await[0], "Returns");
    // Each ranking has its own favourite, and the one that is in both comes first.
    assert_eq!(
        team.titles(Vector, "vacation vacation euros").await[0],
        "Leave"
    );
    assert_eq!(
        team.titles(Both, "vacation vacation euros").await[..2],
        ["Delivery", "Leave"]
    );

    let found = team
        .call("ragSearch", json!({ "query": "refund", "limit": 20 }))
        .await
        .unwrap();
    assert_eq!(
        (
            found["results"].as_array().unwrap().len(),
            found.get("notice")
        ),
        (3, None),
        "{found}"
    );
    assert_eq!(
        (
            &found["results"][0]["title"],
            &found["results"][0]["sourceType"]
        ),
        (&json!("Returns"), &json!("document"))
    );
    let theirs = team.search(&globex, Both, "refund").await.unwrap().results;
    assert_eq!(
        Vec::from_iter(theirs.iter().map(|hit| &*hit.title)),
        ["Secret"]
    );
    assert!(
        team.index()
            .remove(team.acme.id, Operator, &theirs[0].source_id)
            .await
            .unwrap_err()
            .is_refusal()
    );

    let paid = team.embedder.count();
    team.learn_the_handbook().await;
    assert_eq!(
        team.embedder.count(),
        paid,
        "an unchanged source costs nothing"
    );
    team.learn(&team.acme, "Returns", "Money comes back within a week.")
        .await;
    assert_eq!(
        (
            team.titles(Keyword, "refund").await,
            team.titles(Keyword, "week").await.len()
        ),
        (nothing, 1)
    );

    team.index()
        .remove(team.acme.id, Operator, " LEAVE ")
        .await
        .unwrap();
    assert_eq!(team.titles(Both, "holiday").await.len(), 2);
    team.change(async |tx| orgs::remove(tx, globex.id).await)
        .await;
    assert_eq!(team.rows("knowledge_chunks").await, 2);
}

async fn a_query_is_only_ever_words(team: Team) {
    team.learn_the_handbook().await;
    team.learn(
        &team.acme,
        "Menu",
        "Crème brûlée im Café. 返品は三十日以内です。 हिन्दी में",
    )
    .await;
    for typed in [
        "\"refund",
        "refund*",
        "-refund",
        "terms: refund) NOT (",
        "refund' & !|\\",
        "ＲＥＦＵＮＤ\0",
        "NEAR(refund",
    ] {
        assert_eq!(team.titles(Both, typed).await, ["Returns"], "{typed}");
    }
    for typed in ["creme BRULEE", "cafe\u{301}", "返品", "हिन्दी"] {
        assert_eq!(team.titles(Both, typed).await, ["Menu"], "{typed}");
    }
    for typed in [
        "?!",
        "what is the",
        &team.acme.id.to_string(),
        &"x".repeat(100_000),
        &"many words ".repeat(10_000),
    ] {
        assert!(team.titles(Both, typed).await.is_empty());
    }
    let notice = team
        .search(&team.acme, Both, "refund")
        .await
        .unwrap()
        .notice
        .unwrap();
    assert_says(&notice, &["keyword alone", "--embedding-model"]);
    assert_eq!(
        team.call("ragSearch", query(" ")).await.unwrap_err().code,
        ErrorCode::InvalidArguments
    );
}

pub(super) async fn a_new_model_embeds_again_and_is_never_compared_with_the_old(team: Team) {
    let team = team.embedding().await;
    team.learn_the_handbook().await;
    team.embedder.held.send_replace(true);
    team.embed_with(&team.acme, "large").await;
    drop(
        team.embedder
            .texts
            .subscribe()
            .wait_for(|texts| texts.len() == 6)
            .await,
    );

    let meanwhile = team.search(&team.acme, Both, "refund").await.unwrap();
    assert_eq!(
        Vec::from_iter(meanwhile.results.iter().map(|hit| &*hit.title)),
        ["Returns"]
    );
    assert_says(&meanwhile.notice.unwrap(), &["not embedded yet", "3"]);
    team.embedder.held.send_replace(false);
    team.settle().await;
    let after = team.search(&team.acme, Both, "parcel").await.unwrap();
    assert_eq!(
        (&*after.results[0].title, after.results.len(), after.notice),
        ("Delivery", 3, None)
    );
}

async fn a_small_org_finds_its_own_beside_one_a_hundred_times_its_size(team: Team) {
    const SMALL: usize = 21;
    let team = team.embedding().await;
    let big = "Big";
    let globex = team.add_org("globex").await;
    team.embed_with(&globex, "small").await;
    // A word for each digit gives every chunk a vector of its own, out of few words.
    let spelt = |n: usize| {
        format!(
            "thousands{} hundreds{} tens{} ones{}",
            n / 1000,
            n / 100 % 10,
            n / 10 % 10,
            n % 10
        )
    };
    let section = |n: usize, words: &str| {
        format!("## {n:x}\n\n{words} {}. {}\n\n", spelt(n), "a ".repeat(150))
    };
    // Every one of the large org's chunks is nearer to the query than any of the small one's.
    for part in 0..2 {
        let sections =
            (0..SMALL * 50).map(|n| section(part * SMALL * 50 + n, "refund refund refund refund"));
        team.learn(
            &globex,
            &format!("{big} {part}"),
            &String::from_iter(sections),
        )
        .await;
    }
    let own = (0..SMALL).map(|n| {
        section(
            n,
            if n == 7 {
                "refund office"
            } else {
                "office chairs"
            },
        )
    });
    team.learn(&team.acme, "Own", &String::from_iter(own)).await;
    assert_eq!(team.rows("knowledge_chunks").await, 101 * SMALL as i64);

    for method in [Keyword, Vector, Both] {
        let found = team
            .search(&team.acme, method, "refund")
            .await
            .unwrap()
            .results;
        assert!(
            found.iter().all(|hit| hit.title == "Own") && found[0].text.contains("refund office"),
            "{found:?}"
        );
        assert_eq!(found.len(), if method == Keyword { 1 } else { 5 });
    }
    let mut missed = Vec::new();
    for n in (0..SMALL * 100).step_by(101) {
        let wanted = format!("refund refund refund refund {}", spelt(n));
        let found = team.search(&globex, Vector, &wanted).await.unwrap().results;
        missed.extend((!found[0].text.contains(&wanted)).then_some(n));
    }
    // HNSW builds its graph at random, and leaves up to one in two hundred of these vectors out of
    // reach.
    assert!(
        missed.len() <= if team.store.is_shared() { 2 } else { 0 },
        "{missed:?}"
    );
    if team.store.is_shared() {
        assert_eq!(
            team.rows("pg_indexes WHERE indexdef LIKE '%knowledge_vectors_64%hnsw%'")
                .await,
            1
        );
    }
}

async fn posts_are_indexed_as_they_are_saved_edited_and_deleted(team: Team) {
    let team = team.embedding().await;
    team.open_channel("feed", []).await;
    team.agree_to("/post tomorrow 9am Free shipping all week")
        .await;
    let hit = &team.call("ragSearch", query("parcel")).await.unwrap()["results"][0];
    assert_eq!(
        (&hit["text"], &hit["sourceType"]),
        (&json!("Free shipping all week"), &json!("post"))
    );
    let id = hit["sourceId"].as_str().unwrap();

    team.agree_to(&format!("/edit {id} Holiday hours")).await;
    assert_eq!(
        (
            team.titles(Keyword, "shipping").await.len(),
            team.titles(Keyword, "holiday").await.len()
        ),
        (0, 1)
    );
    team.agree_to(&format!("/delete {id}")).await;
    assert_eq!(team.rows("knowledge_chunks").await, 0);
}

#[tokio::test]
#[ignore = "needs Postgres with pgvector, and Redis"]
async fn without_pgvector_it_searches_by_keyword_says_so_and_spends_nothing() {
    let team = Team::of(TestApp::clustered().await).await.embedding().await;
    team.change(async |tx| tx.sql("DROP EXTENSION vector").run().await)
        .await;
    team.learn_the_handbook().await;
    let found = team.search(&team.acme, Both, "refund").await.unwrap();
    assert_says(
        &found.notice.unwrap(),
        &["keyword alone", "CREATE EXTENSION vector"],
    );
    assert_eq!((found.results.len(), team.embedder.count()), (1, 0));

    team.change(async |tx| tx.sql("CREATE EXTENSION vector").run().await)
        .await;
    team.index().finish(&team.acme, |_| {}).await.unwrap();
    assert_eq!(team.titles(Vector, "parcel").await[0], "Delivery");
}

#[tokio::test]
async fn a_failing_model_is_told_of_and_tried_again_later() {
    let team = Team::new().await.embedding().await;
    *team.embedder.refusing.lock() = Some(StatusCode::BAD_REQUEST);
    team.learn_the_handbook().await;
    assert_says(
        &team
            .search(&team.acme, Both, "refund")
            .await
            .unwrap()
            .notice
            .unwrap(),
        &["keyword alone", "embedder"],
    );
    assert_eq!(
        team.search(&team.acme, Both, "parcel")
            .await
            .unwrap_err()
            .code,
        ErrorCode::Failed
    );

    *team.embedder.refusing.lock() = None;
    team.pass(Duration::from_mins(15)).await;
    drop(
        team.embedder
            .texts
            .subscribe()
            .wait_for(|texts| texts.len() == 3)
            .await,
    );
    team.settle().await;
    assert_eq!(team.titles(Both, "parcel").await[0], "Delivery");
}
