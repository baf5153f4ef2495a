//! Every write's text passes the org's output guardrail, whoever wrote it.

use assent_ai::{Ai, AiError};
use assent_base::language::Localized;
use assent_core::tenancy::OrgId;
use assent_gate::{ToolError, ToolResult, WriteFilter};
use async_trait::async_trait;
use serde_json::Value;

/// Lets the gate apply a guardrail without knowing of models.
pub struct OutputGuardrail(pub Ai);

#[async_trait]
impl WriteFilter for OutputGuardrail {
    async fn filter(&self, org: OrgId, args: &mut Value) -> ToolResult<Vec<Localized>> {
        self.0
            .screen_write(org, args)
            .await
            .map_err(|error| match error {
                AiError::Internal(error) => error.into(),
                blocked => ToolError::forbidden(blocked),
            })
    }
}
