//! What each wire protocol is sent for one conversation with a tool call.

use super::*;

/// One vendor of each wire protocol.
const VENDORS: [&str; 6] = [
    "anthropic",
    "bedrock",
    "deepseek",
    "google",
    "ollama",
    "openai",
];

#[tokio::test]
async fn each_wire_is_sent_a_tool_call_and_its_result_as_recorded() {
    for vendor in VENDORS {
        let test = TestStore::sqlite().await;
        let world = TestAi::new(&test).await;
        let mut new = world.provider(vendor, vendor, priced("m", "1"));
        if vendor == "bedrock" {
            new.credentials.set("region", "eu-west-1");
        }
        world
            .ai
            .add_provider(&world.ana.org, Operator, new)
            .await
            .unwrap();

        let tools = status_tool();
        let chat = async |messages: &[Message]| {
            let request = Request {
                instructions: "Be brief.",
                situation: "It is Monday.",
                tools: &tools,
                ..world.request(messages)
            };
            world.ai.chat(request, None).await.unwrap().reply
        };
        let mut messages = vec![Message::user("How is the API?")];
        let reply = chat(&messages).await;
        let call = reply.tool_calls[0].clone();
        messages.push(Message::Assistant(reply));
        messages.push(Message::result_of(&call, "green"));
        chat(&messages).await;

        // On some wires a call has no id, and is given a random one.
        let sent = world.model.last();
        let body = format!("{:#}", sent.body).replace(&call.id, "[call id]");
        insta::assert_snapshot!(vendor, format!("POST {}\n{body}", sent.uri));
    }
}
