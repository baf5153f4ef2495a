//! `assent brand` and `assent knowledge`, with the real binary.

use std::fs;

use assent_testkit::{
    doubles::embedder::EmbedderDouble, factories::pdf, loopback::listen,
    store::new_postgres_database, world::assert_says,
};
use axum::{
    Router,
    response::{Html, Redirect},
    routing::get,
};
use serde_json::json;
use tempfile::TempDir;

use crate::support::cli::{assent, fails, json, succeeds};

pub async fn home() -> TempDir {
    let home = TempDir::new().unwrap();
    succeeds(&home, "org create acme").await;
    home
}

async fn add_embedder(home: &TempDir) -> EmbedderDouble {
    let embedder = EmbedderDouble::serve().await;
    let flags = format!(
        "--model none --embedding-model small --no-check --set base_url={}",
        embedder.url
    );
    succeeds(home, &format!("provider add openai-compatible {flags}")).await;
    embedder
}

#[tokio::test]
async fn an_operator_adds_documents_of_every_kind_and_finds_them() {
    let home = home().await;
    let write = |name: &str, text: &str| fs::write(home.path().join(name), text).unwrap();
    write(
        "returns.md",
        "\u{feff}# Returns\r\n\r\nA refund takes ten days.\r\n",
    );
    write(
        "prices.pdf",
        &pdf(
            "BT /F 12 Tf 72 700 Td (Shipping costs five euros) Tj ET",
            "",
        ),
    );
    let wiki = Router::new()
        .route("/old", get(Redirect::permanent("/leave")))
        .route(
            "/leave",
            get(Html(
                "<h1>Leave</h1><table><tr><td>Holiday</td><td>30 days</td></tr></table>",
            )),
        );
    let wiki = listen(wiki).await;

    let added = succeeds(
        &home,
        &format!("knowledge add returns.md prices.pdf {wiki}/old#top"),
    )
    .await;
    assert_says(
        &added,
        &[
            "Added: Returns",
            "1 chunk",
            "Added: prices.pdf",
            "Added: Leave",
            "keyword alone",
            "provider add",
        ],
    );
    assert_says(
        &succeeds(&home, "knowledge search euros").await,
        &["1. prices.pdf", "Shipping costs five euros"],
    );
    assert_eq!(
        json(&home, "knowledge search holiday").await["results"][0]["url"],
        format!("{wiki}/old")
    );
    assert_says(
        &fails(&home, "knowledge reindex").await,
        &["no model provider"],
    );

    let embedder = add_embedder(&home).await;
    write("returns.md", "# Returns\n\nA refund takes ten days.");
    assert_says(
        &succeeds(&home, "knowledge add ./returns.md").await,
        &["Unchanged: Returns"],
    );
    assert_eq!(
        json(&home, "knowledge search --by vector parcel").await["results"][0]["title"],
        "prices.pdf"
    );
    assert_eq!(
        (json(&home, "knowledge reindex").await, embedder.count()),
        (json!({ "chunks": 3 }), 3 + 1 + 3)
    );

    succeeds(&home, "knowledge remove returns.md").await;
    assert_says(
        &fails(&home, "knowledge remove Returns").await,
        &["there is no document"],
    );
    assert_eq!(
        json(&home, "knowledge list")
            .await
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert_says(&succeeds(&home, "audit list").await, &["knowledge.removed"]);
    assert_says(
        &fails(&home, &format!("knowledge add {wiki}/gone")).await,
        &["cannot fetch", "404"],
    );
}

#[tokio::test]
async fn a_document_that_cannot_be_read_is_named_with_the_cause_and_nothing_is_added() {
    let home = home().await;
    fs::write(home.path().join("good.txt"), "Fine.").unwrap();
    for (name, bytes, cause) in [
        ("empty.md", b" \r\n".to_vec(), "holds no text"),
        ("scan.pdf", pdf("", "").into(), "holds no text"),
        ("cut.pdf", b"%PDF-1.4\n1 0 obj".to_vec(), "damaged"),
        ("endless.pdf", pdf("/Form Do", "/Form Do").into(), "damaged"),
        ("latin.txt", b"caf\xe9".to_vec(), "not UTF-8"),
        ("long.txt", "word ".repeat(200_001).into(), "split it"),
        ("huge.txt", vec![b'a'; (32 << 20) + 1], "32 MiB"),
    ] {
        fs::write(home.path().join(name), bytes).unwrap();
        assert_says(
            &fails(&home, &format!("knowledge add good.txt {name}")).await,
            &[name, cause],
        );
    }
    assert_says(
        &fails(&home, "knowledge add data").await,
        &["holds no document"],
    );
    assert_eq!(json(&home, "knowledge list").await, json!([]));
}

#[tokio::test]
async fn an_operator_keeps_brands() {
    let home = home().await;
    fs::write(
        home.path().join("voice.md"),
        "\u{feff}Be dry.\r\nBe short.\r\n",
    )
    .unwrap();
    succeeds(
        &home,
        "brand add Acme --voice @voice.md --language German --on LinkedIn=Formal",
    )
    .await;
    assert_says(
        &succeeds(&home, "brand add Kids").await,
        &["in the voice of Acme"],
    );
    assert_says(&fails(&home, "brand add ACME").await, &["already a brand"]);
    assert_says(
        &fails(&home, "brand set acme --on myspace=Loud").await,
        &["no platform", "linkedin"],
    );
    assert_says(
        &fails(
            &home,
            &format!("brand set acme --voice {}", "a".repeat(4001)),
        )
        .await,
        &["4000 characters"],
    );

    let acme = json(&home, "brand set acme --language=").await;
    assert_eq!(
        (&acme["instructions"], &acme["language"]),
        (&json!("Be dry.\nBe short."), &json!(null))
    );
    assert_eq!(
        acme["platformInstructions"],
        json!({ "linkedin": "Formal" })
    );
    succeeds(&home, "brand set kids --default").await;
    assert_eq!(json(&home, "brand list").await[0]["default"], false);
    assert_says(
        &succeeds(&home, "brand remove kids").await,
        &["No default brand"],
    );
}

#[tokio::test]
#[ignore = "needs Postgres with pgvector"]
async fn the_index_moves_to_postgres_and_nothing_is_embedded_again() {
    let home = home().await;
    let database = new_postgres_database().await;
    let embedder = add_embedder(&home).await;
    fs::write(home.path().join("a.md"), "Shipping is free.").unwrap();
    fs::write(home.path().join("b.md"), "A refund takes ten days.").unwrap();
    succeeds(&home, "knowledge add a.md").await;
    succeeds(&home, &format!("migrate-to {database}")).await;

    let moved = async |line: &str| {
        let output = assent(home.path(), line)
            .env("ASSENT_DATABASE_URL", database.as_str())
            .output()
            .await
            .unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    assert_says(&moved("knowledge add b.md").await, &["Added"]);
    assert_eq!(embedder.count(), 2);
    assert_says(
        &moved("knowledge search --by vector parcel").await,
        &["1. a.md", "2. b.md"],
    );
    assert_says(
        &moved("knowledge search --by keyword ships").await,
        &["1. a.md"],
    );
}
