//! Which calls wait for a YES, so that a cancellation finds its call from any node.
//!
//! Before protocol 2026-07-28 a client cancels with a message of its own, which names only the
//! request's id. The session id that `initialize` hands out does nothing but keep apart the ids of
//! clients that share a token.

use assent_base::error::Result;
use assent_core::tenancy::{OrgId, tokens::Bearer};
use assent_gate::{ActionId, Gate};
use assent_store::{Reader, Store};
use serde_json::Value;

/// One client's connection, within which its request ids are unique.
#[derive(Clone)]
pub struct McpSession {
    store: Store,
    pub org: OrgId,
    /// It covers the token, so that one token's holder cannot name another's session.
    pub key: String,
}

impl McpSession {
    pub fn new(store: &Store, bearer: &Bearer, id: &[u8]) -> Self {
        let key = store
            .vault()
            .hash(&format!("mcp session of {}", bearer.id), id);
        Self {
            store: store.clone(),
            org: bearer.member.org.id,
            key,
        }
    }

    /// Notes that a request waits for an action. Returns false if the request has been cancelled
    /// already.
    pub async fn hold(&self, request: &Value, action: ActionId) -> Result<bool> {
        Ok(self.swap(request, Some(action)).await? != Some(None))
    }

    pub async fn cancel(&self, gate: &Gate, request: &Value) -> Result<()> {
        if let Some(Some(action)) = self.swap(request, None).await? {
            gate.abandon(self.org, action).await?;
        }
        Ok(())
    }

    pub async fn end(&self, gate: &Gate) -> Result<()> {
        let select = self.store.read(
            "SELECT action_id \
             FROM mcp_calls \
             JOIN actions ON actions.id = action_id \
             WHERE mcp_calls.org_id = $1 AND session = $2 AND due_at IS NOT NULL",
        );
        for action in select.bind(self.org).bind(&self.key).all().await? {
            gate.abandon(self.org, action).await?;
        }
        Ok(())
    }

    /// Returns what was noted of the request before.
    async fn swap(
        &self,
        request: &Value,
        action: Option<ActionId>,
    ) -> Result<Option<Option<ActionId>>> {
        let request = self.store.vault().hash("mcp request", request.to_string());
        let mut tx = self.store.begin().await?;
        tx.lock(&self.key).await?;
        let take = tx.sql(
            "DELETE FROM mcp_calls \
             WHERE session = $1 AND request = $2 AND org_id = $3 \
             RETURNING action_id",
        );
        let before = take
            .bind(&self.key)
            .bind(&request)
            .bind(self.org)
            .optional()
            .await?;
        let now = tx.now();
        let insert = tx.sql(
            "INSERT INTO mcp_calls (session, request, org_id, action_id, created_at) \
             VALUES ($1, $2, $3, $4, $5)",
        );
        insert
            .bind(&self.key)
            .bind(request)
            .bind(self.org)
            .bind(action)
            .bind(now)
            .run()
            .await?;
        tx.commit().await.map(|()| before)
    }
}
