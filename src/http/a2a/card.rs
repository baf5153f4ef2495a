//! The agent card. Anyone may read it, so it says nothing of any org.

use serde_json::{Value, json};

use super::wire::VERSION;
use crate::http::oauth::{AgentAuth, Resource};

pub fn card(auth: &AgentAuth, has_agent: bool) -> Value {
    let mut skills = vec![json!({
        "id": "call-tool",
        "name": "Call one tool",
        "description": "A data part of {tool, arguments} calls that tool, with no model between.",
        "tags": ["tools"],
        "examples": [r#"{"tool": "integrationList", "arguments": {}}"#],
        "inputModes": ["application/json"],
    })];
    if has_agent {
        let asking = json!({
            "id": "ask",
            "name": "Give the agent a task",
            "description": "Writes and schedules posts, makes media, reads analytics, and uses \
                            the team's own systems.",
            "tags": ["social media", "content", "analytics", "operations"],
            "examples": ["Which post did best last week?", "Draft a post about Friday's release."],
            "inputModes": ["text/plain"],
        });
        skills.insert(0, asking);
    }
    json!({
        "name": "assent",
        "description": "A team's AI teammate. A write may wait, as input-required, until \
                        a person approves it in chat.",
        "version": env!("CARGO_PKG_VERSION"),
        "supportedInterfaces": [
            {
                "url": auth.address(Resource::A2a),
                "protocolBinding": "JSONRPC",
                "protocolVersion": VERSION,
            },
        ],
        "capabilities": { "streaming": false, "pushNotifications": false },
        "securitySchemes": {
            "token": {
                "httpAuthSecurityScheme": {
                    "scheme": "Bearer",
                    "description": "From `assent token create`",
                },
            },
        },
        "securityRequirements": [{ "schemes": { "token": { "list": [] } } }],
        "defaultInputModes": ["text/plain", "application/json"],
        "defaultOutputModes": ["text/markdown", "application/json"],
        "skills": skills,
    })
}
