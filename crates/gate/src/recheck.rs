//! What is checked again before each step of an approved action: who asked, who approved, and what
//! it would do.

use assent_base::{error::Result, text::clip};

use super::{
    Caller, Prepared, State, Step, ToolError, ToolResult, asked_read, rules::Rules, run::Attempt,
    seconding::Tally,
};

const MAX_NEW_STATE_CHARS: usize = 3000;

impl Attempt<'_> {
    /// The requester and the rules as they are at this moment, if the action still has the
    /// approvals that it needs.
    pub(super) async fn authority(&mut self) -> ToolResult<(Caller, Rules)> {
        let Self { gate, action, .. } = self;
        let mut store = &gate.store;
        if store.clock().now() >= action.expires_at {
            return Err(ToolError::failed(
                "an outage held it up for too long after the YES",
            ));
        }
        gate.require_redis().await?;
        let caller = gate
            .caller_now(&action.origin, action.org, action.requester.id)
            .await?;

        let rules = gate.rules(action.org).await?;
        rules.admit_steps(&caller.member, action.chosen().map(|(_, step)| step))?;
        let current = rules.quorums(action.chosen().map(|(_, step)| step));
        action.require(current);
        match gate.tally(&mut store, action).await? {
            Tally::Enough => Ok((caller, rules)),
            _ => Err(ToolError::forbidden(
                "its approvals no longer satisfy the org's policy",
            )),
        }
    }

    /// Prepares each remaining step again. If one would now do other than its prompt showed, ends
    /// the action.
    pub(super) async fn is_as_shown(&mut self, rules: &Rules, caller: &Caller) -> Result<bool> {
        for position in self.remaining() {
            let shown = &self.action.steps[position].prepared;
            match self.prepare_again(rules, caller, position).await {
                Ok(now) if now.version == shown.version && now.args == shown.args => continue,
                Ok(_) if self.action.had_effect() => {
                    self.refuse(position, ToolError::stale()).await?
                }
                Ok(now) => {
                    let now = clip(&now.preview.in_full(), MAX_NEW_STATE_CHARS);
                    let why = format!(
                        "Its target changed after the prompt, so nothing ran. Asked now, it would \
                         be:\n\n{now}"
                    );
                    self.end(self.gate.store.begin().await?, State::Stale, &why)
                        .await?;
                }
                Err(refusal) => self.refuse(position, refusal).await?,
            }
            return Ok(false);
        }
        Ok(true)
    }

    /// The change that a step made to its target was approved too, so it does not make later steps
    /// on it stale.
    pub(super) async fn follow_own_change(
        &mut self,
        rules: &Rules,
        caller: &Caller,
        before: Option<String>,
    ) {
        if before.is_none() || self.action.state != State::Running {
            return;
        }
        for position in self.remaining() {
            if self.action.steps[position].prepared.version == before
                && let Ok(now) = self.prepare_again(rules, caller, position).await
            {
                self.action.steps[position].prepared.version = now.version;
            }
        }
    }

    async fn prepare_again(
        &self,
        rules: &Rules,
        caller: &Caller,
        position: usize,
    ) -> ToolResult<Prepared> {
        let Step { tool, prepared, .. } = &self.action.steps[position];
        let tool = self.gate.admit(rules, caller, tool, &prepared.args)?;
        let args = prepared.args.clone();
        match tool.as_read(&args) {
            Some(_) => Ok(asked_read::prepare(&tool, args)),
            None => tool.prepare(caller, args).await,
        }
    }
}
