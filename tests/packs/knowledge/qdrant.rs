//! The knowledge index, with its vectors in Qdrant.

use assent_core::{audit::Actor::Operator, tenancy::orgs};
use assent_knowledge::{
    SearchMethod::{Both, Vector},
    config::KnowledgeConfig,
};
use assent_testkit::{
    doubles::qdrant::{KEY, QdrantDouble},
    world::assert_says,
};
use serde_json::json;

use super::{Team, search};
use crate::support::TestApp;

async fn with_qdrant() -> (Team, QdrantDouble) {
    let server = QdrantDouble::serve().await;
    let world = TestApp::with(|config| {
        config.sections.set(KnowledgeConfig {
            qdrant_url: server.url.parse().ok(),
            qdrant_api_key: Some(KEY.into()),
            ..KnowledgeConfig::default()
        });
    })
    .await;
    (Team::of(world).await, server)
}

#[tokio::test]
async fn it_finds_what_the_databases_find() {
    search::words_and_meaning_both_find_and_only_in_the_org(with_qdrant().await.0).await;
    search::a_new_model_embeds_again_and_is_never_compared_with_the_old(with_qdrant().await.0)
        .await;
}

#[tokio::test]
async fn it_gets_no_text_loses_what_is_removed_and_its_outage_costs_no_embedding_twice() {
    let (team, server) = with_qdrant().await;
    let team = team.embedding().await;
    server.set_down(true);
    team.learn_the_handbook().await;
    assert_says(
        &team
            .search(&team.acme, Both, "refund")
            .await
            .unwrap()
            .notice
            .unwrap(),
        &["Qdrant answered 503"],
    );
    assert!(team.index().check_vector_store().await.is_err());

    server.set_down(false);
    team.index().finish(&team.acme, |_| {}).await.unwrap();
    assert_eq!(team.embedder.count(), 3 + 1, "three chunks and a query");
    assert_eq!(team.titles(Vector, "parcel").await[0], "Delivery");
    assert!(!json!(server.points()).to_string().contains("refund"));

    team.index()
        .remove(team.acme.id, Operator, "Leave")
        .await
        .unwrap();
    team.settle().await;
    assert_eq!(server.points().len(), 2);
    team.change(async |tx| orgs::remove(tx, team.acme.id).await)
        .await;
    team.learn(
        &team.add_org("globex").await,
        "Other",
        "Any org's next job clears them.",
    )
    .await;
    assert_eq!(server.points().len(), 0);
}
