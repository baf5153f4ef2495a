//! Adding to the index from chat, and what holds no other chunk up.

use assent_knowledge::config::KnowledgeConfig;

use super::*;

#[tokio::test]
async fn a_chunk_that_a_guardrail_blocks_is_not_sent_and_holds_up_no_other() {
    let team = Team::new().await;
    let rule = GuardrailRule {
        action: GuardrailAction::Block,
        sensitivity: Sensitivity::Low,
        categories: vec![],
        patterns: vec!["euros".into()],
    };
    guardrails::set(
        &team.store,
        team.acme.id,
        Operator,
        GuardrailStage::Input,
        Some(rule),
    )
    .await
    .unwrap();
    team.learn_the_handbook().await;
    let team = team.embedding().await;
    drop(
        team.embedder
            .texts
            .subscribe()
            .wait_for(|texts| texts.len() == 2)
            .await,
    );
    team.settle().await;
    assert!(!team.embedder.texts.borrow().concat().contains("euros"));
    assert_eq!(team.index().backlog(&team.acme).await.unwrap(), 0);
    assert_eq!(
        (
            team.titles(Vector, "parcel").await.len(),
            team.titles(Keyword, "shipping").await.len()
        ),
        (2, 1)
    );
}

#[tokio::test]
async fn a_file_from_chat_is_added_after_a_yes_and_answers_a_colleague() {
    let world = TestApp::with(|config| {
        config.sections.set(KnowledgeConfig {
            program: env!("CARGO_BIN_EXE_assent").into(),
            ..KnowledgeConfig::default()
        })
    })
    .await;
    let team = Team::of(world).await;
    let page = "<html><style>p{}</style><h1>Office</h1><p>The door code changes \
                <b>monthly</b>.</p><script>hidden()</script>";
    let attachment = Attachment {
        name: Some("Office.HTML".into()),
        media_type: None,
        size: None,
        handle: page.into(),
    };
    team.model.will(ModelReply::calling(
        "knowledgeAdd",
        json!({ "fileId": "office.html" }),
    ));
    let prompt = team
        .send(team.write(&team.ana, "remember this", |message| {
            message.attachments = vec![attachment]
        }))
        .await;
    assert_says(
        &prompt,
        &[
            "Add a file to acme's knowledge",
            "Office.HTML",
            "Title: Office",
            "changes monthly",
            QUESTION,
        ],
    );
    assert!(team.titles(Keyword, "door").await.is_empty());
    assert_says(&team.say(&team.ana, "yes").await, &["Done:"]);

    let viewer = team.member("vic", Role::Viewer).await;
    team.model
        .will(ModelReply::calling("ragSearch", query("door code")));
    team.say(&viewer, "when does the door code change?").await;
    assert_says(
        &team.model.last_heard(),
        &["The door code changes monthly.", "Office"],
    );
    assert!(!team.model.last_heard().contains("hidden()"));
    assert_says(
        &team
            .say(&team.ana, r#"/run knowledgeAdd {"fileId": "office.html"}"#)
            .await,
        &["already there"],
    );
}

#[tokio::test]
async fn knowledge_add_shows_what_it_replaces_and_refuses_early() {
    let team = Team::new().await;
    let add = |args| format!("/run knowledgeAdd {args}");
    team.agree_to(&add(json!({ "title": "Hours", "text": "Open at nine." })))
        .await;
    let again = team
        .agree_to(&add(
            json!({ "title": "hours", "text": "Open at ten.", "url": "" }),
        ))
        .await;
    assert_says(&again, &["Open at ten.", "It replaces: Hours", "Done:"]);
    assert_eq!(team.titles(Keyword, "open").await, ["hours"]);

    let own_listener = &team.embedder.url;
    for (args, refusal) in [
        (json!({}), "exactly one"),
        (json!({ "text": "a", "url": own_listener }), "exactly one"),
        (json!({ "url": own_listener }), "not a public address"),
        (json!({ "url": "file:///notes.txt" }), "https://"),
        (
            json!({ "url": own_listener.replace("//", "//ana:pw@") }),
            "no name or password",
        ),
        (json!({ "fileId": "missing.pdf" }), "no file"),
    ] {
        assert_says(
            &team.say(&team.ana, &add(args)).await,
            &["I can't do that", refusal],
        );
    }
    // A name is judged as it is resolved, which is after the YES.
    let by_name = team
        .agree_to(&add(
            json!({ "url": own_listener.replace("127.0.0.1", "localhost") }),
        ))
        .await;
    assert_says(&by_name, &["Failed:", "public"]);
}

#[tokio::test]
async fn a_chunk_that_the_provider_rejects_holds_up_no_other() {
    let team = Team::new().await;
    team.learn(&team.acme, "Too many tokens", &"語".repeat(400))
        .await;
    team.learn(&team.acme, "Returns", "A refund takes ten days.")
        .await;
    let team = team.embedding().await;
    team.index().finish(&team.acme, |_| {}).await.unwrap();
    assert_eq!(team.titles(Vector, "reimbursement").await, ["Returns"]);
    assert_eq!(team.titles(Keyword, "語").await, ["Too many tokens"]);
}
