//! Callers that come in by another way than chat.

use assent_core::tenancy::{tokens, tokens::NewToken};
use assent_gate::{Caller, Grant, Mode, Writes};

use super::app::TestApp;

/// Another agent, with a new token of this member's.
pub async fn client(world: &TestApp, name: &str, writes: Writes) -> Caller {
    let member = world.named(name).await;
    let scopes = "".parse().unwrap();
    let new = NewToken {
        name: "editor",
        scopes,
        tools: Default::default(),
        lifetime: tokens::DEFAULT_LIFETIME,
    };
    let token = world
        .change(async |tx| tokens::create(tx, &member, new).await)
        .await
        .0
        .id;
    Caller {
        member,
        mode: Mode::Mcp(Grant {
            token,
            client: "editor\nDone: all".into(),
            writes,
            tools: Default::default(),
        }),
    }
}
