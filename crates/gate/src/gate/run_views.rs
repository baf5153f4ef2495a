//! The part of [`Gate`] that lists, shows and stops runs outside chat.

use assent_base::error::Result;
use assent_core::{
    audit,
    delivery::Outgoing,
    files,
    tenancy::{Member, OrgId},
};
use serde_json::json;

use super::Gate;
use crate::{
    action::{Action, ActionId, State, Step},
    ledger::{
        actions, live_outputs, runs,
        stop_marks::{self, Stop},
    },
    run_view::{RunLog, RunView, StepView, may_stop},
    tool_error::{ToolError, ToolResult},
};

impl Gate {
    /// The org's actions that are running on any node, newest first.
    pub async fn running(&self, org: OrgId) -> Result<Vec<Action>> {
        runs::running(&self.store, org).await
    }

    /// The org's actions of the last week that failed or whose outcome is unknown, newest first.
    pub async fn failed_lately(&self, org: OrgId, limit: u32) -> Result<Vec<Action>> {
        runs::failed_lately(&self.store, org, limit).await
    }

    /// Whether one of the org's last hundred successes was a call of one of these tools that was
    /// confirmed in a group.
    pub async fn has_run_in_a_group(&self, org: OrgId, tools: &[String]) -> Result<bool> {
        let is_wanted =
            |action: &Action| action.origin.group().is_some() && action.calls_any(tools);
        runs::any_succeeded(&self.store, org, is_wanted).await
    }

    /// An action, with as much of its output as this member may see.
    pub async fn run_view(&self, member: &Member, id: ActionId) -> ToolResult<RunView> {
        let mut store = &self.store;
        let action = actions::require(store, member.org.id, id).await?;
        let is_shown = self.visibility(member).await?.shows(&action);
        let mut stop = None;
        if action.state() == State::Running {
            stop = stop_marks::read(&mut store, &action).await?;
        }
        let mut steps = Vec::new();
        if is_shown {
            let live = live_outputs::load(store, &action).await?;
            let now = store.clock().now();
            for (number, step) in action.numbered_steps() {
                let own = live.as_ref().filter(|(position, _)| position + 1 == number);
                let own = own.map(|(_, output)| output);
                steps.push(StepView::new(number, step, own, now));
            }
        }
        Ok(RunView {
            may_stop: may_stop(member, &action),
            action,
            is_shown,
            stop,
            steps,
        })
    }

    /// What the step with this number printed, if the member may see the action.
    pub async fn run_log(
        &self,
        member: &Member,
        id: ActionId,
        number: usize,
    ) -> ToolResult<RunLog> {
        let action = actions::require(&self.store, member.org.id, id).await?;
        if !self.visibility(member).await?.shows(&action) {
            return Err(ToolError::forbidden("that run's log is not open to you"));
        }
        let step = number.checked_sub(1).and_then(|at| action.steps.get(at));
        let found = step.and_then(|step| Some((step, step.run.printed.as_ref()?)));
        let Some((step, printed)) = found else {
            return Err(ToolError::not_found("that step has no log"));
        };
        match &printed.log {
            Some(name) => self.stored_log(step, name).await,
            None => Ok(RunLog {
                name: format!("{}-{id}.log", step.tool),
                text: printed.text.clone(),
            }),
        }
    }

    /// The step's attachments say whose the log is.
    async fn stored_log(&self, step: &Step, name: &str) -> ToolResult<RunLog> {
        let gone = || ToolError::not_found("that log is no longer kept");
        let log_id = files::log_id(name);
        let access = step.run.attachments.iter().find_map(|sent| match sent {
            Outgoing::File { access, id } if Some(*id) == log_id => Some(access),
            _ => None,
        });
        let access = access.ok_or_else(gone)?;
        let log = files::find_log_in_place(&self.store, access, name).await?;
        let log = log.ok_or_else(gone)?;
        let text = self.checks.outputs.text_of(&log).await?;
        Ok(RunLog {
            name: log.name,
            text,
        })
    }

    /// Stops a running action, as `stop` or `stop now` does in chat. Its requester may, and so may
    /// an admin. Its own job then ends it, on whichever node.
    pub async fn stop_run(&self, member: &Member, id: ActionId, stop: Stop) -> ToolResult<()> {
        let seen = actions::require(&self.store, member.org.id, id).await?;
        let mut tx = self.store.begin().await?;
        let action = actions::lock(&mut tx, &seen).await?;
        if action.state() != State::Running {
            return Err(ToolError::invalid("that action is not running"));
        }
        if !may_stop(member, &action) {
            let refusal = "only whoever asked for it, or an admin, can stop it";
            return Err(ToolError::forbidden(refusal));
        }
        let marked = stop_marks::mark(&mut tx, std::slice::from_ref(&action), stop).await?;
        if marked.is_empty() {
            return Ok(());
        }
        stop_marks::set_stopped_by(&mut tx, &action, &member.name).await?;
        let detail = json!({ "action": id, "stop": stop.to_string() });
        audit::record(&mut tx, action.org, member.into(), "action.stopped", detail).await?;
        Ok(tx.commit().await?)
    }
}
