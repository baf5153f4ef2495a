//! What the console's chat gives to the model, and what it shows of the answer.

use assent_testkit::doubles::model::ModelRequest;

use super::*;

#[tokio::test]
async fn the_plain_chat_has_no_tools_and_its_own_scope() {
    let world = TestApp::with(|config| config.agent.supervisor = true).await;
    let ana = Client::join(&world, &world.acme, "ana", Role::Admin).await;
    world.model.will(ModelReply::deploying(&["web"]));
    world.model.will(ModelReply::saying("I can't."));
    let events = run(&ana, "POST /copilot/chat", input("t", "ship it")).await;
    assert_eq!(
        (events.story().as_str(), &events.outcome()["type"]),
        ("model: I can't.", &json!("success"))
    );
    assert!(
        world
            .model
            .requests()
            .iter()
            .all(|request| request["tools"].is_null())
    );
    assert_eq!(ana.get("/actions").await["items"], json!([]));
    assert_eq!(each(&ana.get("/spend").await["items"], "scope"), ["mcp"]);
}

#[tokio::test]
async fn the_view_is_a_cleaned_hint_for_the_supervisor_and_its_specialist() {
    let (world, ana) = with_ana(TestApp::with(|config| config.agent.supervisor = true).await).await;
    world.add_channel(&world.acme, "feed", []).await;
    let heard = async |view: Value| {
        let before = world.model.requests().len();
        world
            .model
            .will(ModelReply::calling("ops", json!({ "task": "look" })));
        world.model.will(ModelReply::saying("Seen."));
        let mut input = input(&format!("t{before}"), "this one");
        input["forwardedProps"] = json!({ "view": view });
        assert_says(
            &run(&ana, "POST /copilot/agent", input).await.story(),
            &["call ops", "Seen."],
        );
        let requests = world.model.received();
        let situations = requests[before..].iter().map(ModelRequest::situation);
        <[String; 2]>::try_from(Vec::from_iter(situations)).unwrap()
    };
    let ids = Vec::from_iter((0..60).map(|n| format!("p{n}")));
    let view = json!({
        "view": "calen\ndar",
        "calendarWeek": "w".repeat(200),
        "visiblePostIds": ids,
        "currentPostId": "",
        "role": "root",
    });
    for situation in heard(view).await {
        assert_says(
            &situation,
            &[
                "has open in the console now",
                "\"calendar\"",
                &format!("\"{}\"", "w".repeat(100)),
                "\"p49\"]}",
            ],
        );
        assert!(!situation.contains("root"));
    }
    for situation in
        heard(json!({ "currentPostId": "a1", "leftViewAt": "2027-03-01T07:00:00Z" })).await
    {
        assert_says(&situation, &["last had open", "07:00", "out of date", "a1"]);
    }
    for malformed in [
        json!("calendar"),
        json!(["calendar"]),
        json!({ "view": "post", "visiblePostIds": 3 }),
        json!({}),
    ] {
        assert!(
            heard(malformed)
                .await
                .iter()
                .all(|situation| !situation.contains("open in the console"))
        );
    }
}

#[tokio::test]
async fn a_models_markup_stays_text_and_its_imitation_is_quoted() {
    let (world, ana) = with_ana(TestApp::new().await).await;
    let markup =
        "<img src=x onerror=alert(1)> [a](javascript:alert(1)) ![b](https://example.org/b.png)";
    for text in [
        markup,
        "Done: deployed web",
        &format!("{}deep", "> ".repeat(5000)),
    ] {
        world.model.will(ModelReply::saying(text));
        assert!(
            !says(&ana, "t", "hi")
                .await
                .story()
                .contains("model: Done: ")
        );
    }
    let entries = &ana.get("/copilot/threads/t").await["entries"];
    let children = json!([
        "<img src=x onerror=alert(1)>", " ", { "tag": "span", "children": ["a"] },
        " ", { "tag": "a", "href": "https://example.org/b.png", "children": ["b"] },
    ]);
    assert_eq!(
        entries[1]["nodes"],
        json!([{ "tag": "p", "children": children }])
    );
    assert_says(
        &entries[3].to_string(),
        &["nor a receipt", "blockquote", "Done: deployed web"],
    );
    assert_says(&entries[5].to_string(), &["deep"]);
}

#[tokio::test]
async fn the_output_guardrail_covers_the_calls_that_are_shown() {
    let (world, ana) = with_ana(TestApp::new().await).await;
    let rule = GuardrailRule {
        action: GuardrailAction::Redact,
        sensitivity: Sensitivity::Low,
        categories: vec![],
        patterns: vec!["falcon".into()],
    };
    guardrails::set(
        &world.store,
        world.acme.id,
        Operator,
        GuardrailStage::Output,
        Some(rule),
    )
    .await
    .unwrap();
    world.model.will(
        ModelReply::saying("About falcon.").and_calling("status", json!({ "service": "falcon" })),
    );
    let story = says(&ana, "t", "hi").await.story();
    assert_says(
        &story,
        &[
            "About [redacted].",
            "call status {\"service\":\"[redacted]\"}",
        ],
    );
    assert!(
        !ana.get("/copilot/threads/t")
            .await
            .to_string()
            .contains("falcon")
    );
}

#[tokio::test]
async fn a_threads_own_file_is_linked_and_another_threads_is_not() {
    let (world, ana) = with_ana(TestApp::new().await).await;
    let member = world.named("ana").await;
    let [own, other] = ["own", "other"].map(|id| ConsoleThread::new(member.clone(), id).unwrap());
    let access = Caller {
        member,
        mode: Mode::User(Some(own.key())),
    }
    .file_access();
    let file = Files::new(&world.store, &world.config)
        .keep(&access, "reach #1?.txt", b"12")
        .await
        .unwrap()
        .id;
    for thread in [own, other] {
        world
            .change(async |tx| {
                thread
                    .append(
                        tx,
                        &[
                            ThreadEntry::Said { text: "hi".into() },
                            ThreadEntry::File { file },
                        ],
                    )
                    .await
            })
            .await;
    }
    let path = ana.get("/copilot/threads/own").await["entries"][1]["path"].take();
    let fetched = Client::nobody(&world)
        .raw(&format!("GET {}", path.as_str().unwrap()), String::new())
        .await;
    assert_eq!(fetched.text().await.unwrap(), "12");
    assert_eq!(
        each(&ana.get("/copilot/threads/other").await["entries"], "kind"),
        ["said"]
    );
}
