//! Requests take the form that each vendor insists on, and replies are read as local models write
//! them.

use super::{streams::chunks, *};

async fn with_vendor(test: &TestStore, vendor: &str, model: &str) -> TestAi {
    let world = TestAi::new(test).await;
    world
        .add(&world.ana.org, vendor, "main", priced(model, "1"))
        .await;
    world
}

impl TestAi {
    async fn reply(&self, messages: &[Message], tools: &[Arc<ToolDef>]) -> Reply {
        let request = Request {
            tools,
            ..self.request(messages)
        };
        self.ai.chat(request, None).await.unwrap().reply
    }

    /// A question, the model's call of `status`, and its result.
    async fn round(&self) -> Vec<Message> {
        let question = Message::user("How is the API?");
        let reply = self
            .reply(std::slice::from_ref(&question), &status_tool())
            .await;
        let result = Message::result_of(&reply.tool_calls[0], "green");
        vec![question, Message::Assistant(reply), result]
    }

    fn last_sent(&self) -> String {
        self.model.last().body.to_string()
    }
}

fn tool(name: &str, schema: Value) -> Arc<ToolDef> {
    Arc::new(ToolDef::new(name, "", &schema))
}

#[tokio::test]
async fn awkward_schemas_are_accepted_at_the_first_try() {
    let tools = [
        tool("bare", json!({ "type": "object" })),
        tool(
            "either",
            json!({ "anyOf": [{ "required": ["id"] }, { "required": ["name"] }] }),
        ),
        tool(
            "odd",
            json!({ "properties": { "$top": {}, "tags": { "type": "array" } } }),
        ),
    ];
    for vendor in ["openai", "anthropic", "groq"] {
        let test = TestStore::sqlite().await;
        let world = with_vendor(&test, vendor, "m").await;
        world.reply(&[Message::user("Hello")], &tools).await;
        assert_eq!(world.model.count(), 1, "{vendor}");
    }
}

#[tokio::test]
async fn a_schema_that_is_still_refused_is_given_in_words_from_then_on() {
    let schema = json!({ "properties": { "code": { "pattern": "(?=a)" } } });
    let plain = json!({ "properties": { "code": {} } });
    let tools = [tool("plain", plain), tool("picky", schema)];
    for refusal in [
        "Invalid schema for function 'picky': bad regex",
        "tools.1.custom.input_schema: JSON schema is invalid",
        "JSON schema conversion failed",
    ] {
        let test = TestStore::sqlite().await;
        let world = TestAi::with_provider(&test).await;
        world.model.will(ModelReply::error(400, refusal));
        for _ in 0..2 {
            world.reply(&[Message::user("Hello")], &tools).await;
        }

        let sent = world.model.last().body["tools"].take();
        let picky = &sent[1]["function"];
        assert_eq!(world.model.count(), 3);
        assert_eq!(picky["parameters"]["properties"], json!({}));
        assert!(picky["description"].as_str().unwrap().contains("(?=a)"));
        let other = &sent[0]["function"]["parameters"]["properties"];
        assert_eq!(*other, json!({ "code": {} }), "{refusal}");
    }
}

#[tokio::test]
async fn claudes_thinking_goes_back_only_while_nothing_before_it_has_changed() {
    let test = TestStore::sqlite().await;
    let world = with_vendor(&test, "anthropic", "claude-sonnet-5-5").await;
    let mut messages = world.round().await;
    let more_tools = [status_tool()[0].clone(), tool("readMore", json!({}))];

    world.reply(&messages, &status_tool()).await;
    assert!(world.last_sent().contains("signed-thought"));
    world.reply(&messages, &more_tools).await;
    assert!(!world.last_sent().contains("signed-thought"));
    messages[0] = Message::user("How is [cut]");
    world.reply(&messages, &status_tool()).await;
    assert_eq!(world.model.count(), 4);
}

#[tokio::test]
async fn thinking_that_is_refused_is_left_out() {
    let test = TestStore::sqlite().await;
    let world = with_vendor(&test, "openai", "gpt-6.1-sol").await;
    let messages = world.round().await;
    world.model.will(ModelReply::error(
        400,
        "The encrypted content could not be verified.",
    ));

    assert_eq!(
        world.reply(&messages, &status_tool()).await.text,
        wires::ANSWER
    );
    let sent = world.model.requests();
    let has_thinking = |body: &Value| body.to_string().contains("signed-thought");
    assert!(has_thinking(&sent[1]) && !has_thinking(&sent[2]));
}

#[tokio::test]
async fn deepseek_gets_a_stand_in_where_there_was_no_reasoning() {
    let test = TestStore::sqlite().await;
    let world = with_vendor(&test, "deepseek", "deepseek-flash").await;
    let mut messages = world.round().await;
    messages.extend([
        Message::assistant("It is green."),
        Message::user("And now?"),
    ]);

    world.reply(&messages, &status_tool()).await;
    let sent = world.model.last().body["messages"].take();
    assert_eq!(sent[1]["reasoning_content"], "signed-thought");
    assert_eq!(sent[3]["reasoning_content"], " ");
}

#[tokio::test]
async fn an_address_without_the_responses_api_is_asked_for_completions_from_then_on() {
    let test = TestStore::sqlite().await;
    let world = with_vendor(&test, "openai", "gpt-5.4-mini").await;
    world.model.will(ModelReply::error(404, "Not Found"));
    for _ in 0..2 {
        world.ask("Hello").await.unwrap();
    }

    let asked: Vec<_> = world
        .model
        .received()
        .into_iter()
        .map(|it| it.uri)
        .collect();
    let completions = "/main/chat/completions";
    assert_eq!(asked, ["/main/responses", completions, completions]);
}

#[tokio::test]
async fn thinking_in_the_text_is_hidden_and_goes_back_to_its_model() {
    let test = TestStore::sqlite().await;
    let world = with_vendor(&test, "minimax", "MiniMax-M2").await;
    let pieces = ["<thi", "nk>Hm.</think>", "\n\nFine."].map(|it| json!({ "content": it }));
    world.model.will(chunks(&pieces, Some("stop")));
    let (written, shown) = watch::channel(String::new());
    let mut messages = vec![Message::user("Hello")];

    let chat = world.ai.chat(world.request(&messages), Some(&written));
    let reply = chat.await.unwrap().reply;
    assert_eq!((&*reply.text, &**shown.borrow()), ("Fine.", "Fine."));
    messages.extend([Message::Assistant(reply), Message::user("Sure?")]);
    world.reply(&messages, &[]).await;
    let sent = world.model.last().body;
    assert_eq!(
        sent["messages"][1]["content"],
        "<think>Hm.</think>\n\nFine."
    );
}

#[tokio::test]
async fn a_call_in_the_text_becomes_a_call_or_is_asked_for_again() {
    let test = TestStore::sqlite().await;
    let world = TestAi::with_provider(&test).await;
    let call = r#"{"name": "status", "arguments": {"service": "api"}}"#;
    let messages = [Message::user("How is the API?")];
    for text in [
        format!("<tool_call>\n{call}\n</tool_call>"),
        call.to_owned(),
    ] {
        let garbled = ModelReply::saying("<tool_call>status(api)</tool_call>");
        world.model.will_all([garbled, ModelReply::saying(&text)]);

        let reply = world.hurry(world.reply(&messages, &status_tool())).await;
        let made = &reply.tool_calls[0];
        assert_eq!(
            (&*reply.text, &*made.name, &*made.arguments),
            ("", "status", r#"{"service": "api"}"#)
        );
    }
}

#[tokio::test]
async fn an_azure_deployment_has_room_to_reason_whatever_its_name() {
    let test = TestStore::sqlite().await;
    let world = TestAi::new(&test).await;
    let mut new = world.provider("azure", "main", priced("prod", "1"));
    new.credentials.set("resource_name", "acme");
    world
        .ai
        .add_provider(&world.ana.org, Operator, new)
        .await
        .unwrap();

    world.ask("Hello").await.unwrap();
    assert_eq!(world.model.last().body["max_output_tokens"], 16_384);
}
