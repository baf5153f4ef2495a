//! What is checked again before each step of an approved action: who asked, who approved, and what
//! it would do.

use std::sync::Arc;

use assent_base::{error::Result, language::Localized, text::clip};
use assent_core::{delivery::Conversation, say};
use assent_store::{Reader, Reads};
use serde_json::Value;

use crate::{
    action::{Action, State, Step, Tally},
    caller::Caller,
    checks::{Checks, OrgRules, asked_read, seconders},
    ledger::slot,
    tool::{Prepared, Tool},
    tool_error::{ToolError, ToolResult},
};

const MAX_NEW_PREVIEW_CHARS: usize = 3000;

/// The requester and the org's rules as they are now, under which an action may go on.
pub struct Authority<'a> {
    checks: &'a Checks,
    pub caller: Caller,
    /// Where the requester reads the receipt, or else where somebody does.
    chat: Option<Conversation>,
    rules: OrgRules,
}

/// Why the remaining steps would not do what their prompt showed.
pub enum Drift {
    /// The step at this position can no longer run.
    Refused { step: usize, refusal: ToolError },
    /// A target changed before anything ran. `preview` is what the step would do now.
    Stale { preview: Localized },
}

impl<'a> Authority<'a> {
    /// Fails unless the requester may still ask for the action, and it still has the approvals that
    /// policy needs.
    pub async fn check(
        reads: &mut Reads<'_>,
        checks: &'a Checks,
        action: &mut Action,
    ) -> ToolResult<Self> {
        if reads.store().clock().now() >= action.expires_at {
            return Err(ToolError::failed(say::gate_receipts::held_up_too_long()));
        }
        slot::require_redis(reads.store()).await?;
        let requester = action.requester();
        let lapsed = || ToolError::forbidden(say::gate_receipts::approvals_lapsed());
        let requester = requester.ok_or_else(lapsed)?;
        let (caller, rules) = checks
            .caller_and_rules(reads, &action.origin, action.org, requester)
            .await?;
        rules.admit_steps(&caller.member, action.chosen_steps())?;
        let steps: Vec<_> = action.chosen_steps().collect();
        checks.rooms.admit_steps(&rules, &caller, &steps).await?;
        action.require(rules.quorums(action.chosen_steps()));
        let ask = action.requesters_ask().or(action.asks.first());
        let chat = ask.map(|ask| ask.conversation.clone());
        match seconders::tally(reads, action).await? {
            Tally::Enough => Ok(Self {
                checks,
                caller,
                chat,
                rules,
            }),
            Tally::Short(_) | Tally::Impossible(_) => Err(lapsed()),
        }
    }

    pub async fn reload_rules(&mut self) -> Result<()> {
        self.rules = self.checks.rules.current(self.caller.org()).await?;
        Ok(())
    }

    /// Finds a step's tool, if the requester may still call it with these arguments.
    pub async fn admit(&self, tool: &str, args: &Value) -> ToolResult<Arc<Tool>> {
        let chat = self.chat.as_ref();
        self.checks
            .admit(&self.rules, &self.caller, chat, tool, args)
            .await
    }

    /// Prepares each remaining step again, and returns the first difference from its prompt.
    pub async fn find_change(&self, action: &Action) -> Option<Drift> {
        for step in action.remaining_steps() {
            let shown = &action.steps[step].prepared;
            let refusal = match self.prepare_again(&action.steps[step]).await {
                Ok(now) if now.version == shown.version && now.args == shown.args => continue,
                // The action can no longer end by saying that nothing ran.
                Ok(_) if action.had_effect() => ToolError::stale(),
                Ok(now) => {
                    let preview =
                        Localized::from_fn(|| clip(&now.preview.in_full(), MAX_NEW_PREVIEW_CHARS));
                    return Some(Drift::Stale { preview });
                }
                Err(refusal) => refusal,
            };
            return Some(Drift::Refused { step, refusal });
        }
        None
    }

    /// Moves later steps on the same target, which was at version `before`, to its new version. The
    /// change that a step made was approved too, so it must not make them stale.
    pub async fn accept_own_change(&self, action: &mut Action, before: Option<String>) {
        if before.is_none() || action.state() != State::Running {
            return;
        }
        for position in action.remaining_steps() {
            let step = &mut action.steps[position];
            if step.prepared.version == before
                && let Ok(now) = self.prepare_again(step).await
            {
                step.prepared.version = now.version;
            }
        }
    }

    async fn prepare_again(&self, step: &Step) -> ToolResult<Prepared> {
        let tool = self.admit(&step.tool, &step.prepared.args).await?;
        let args = step.prepared.args.clone();
        match tool.as_read(&args) {
            Some(_) => Ok(asked_read::prepare(&tool, args)),
            None => {
                let caller = &self.caller;
                let mut prepared = tool.prepare(caller, args).await?;
                self.checks
                    .add_dry_run(caller, &tool, &mut prepared, Some(&step.prepared))
                    .await?;
                Ok(prepared)
            }
        }
    }
}
