//! Stores and removes MCP servers.

use assent_core::audit::Actor;
use assent_mcp::{ToolStatus, servers, servers::Server};
use assent_store::Reader;

use super::{
    context::{CHANGED_MEANWHILE, Context},
    server_plan::{Plan, Step, entry_of},
};
use crate::{
    admin,
    settings_file::fault::{At, Result},
};

/// Returns the names of the servers that a dry run did not start.
pub async fn apply(context: &mut Context<'_>, plans: Vec<Plan>) -> Result<Vec<String>> {
    let org = context.org();
    let stored = servers::all(&mut context.tx, org).await?;
    let mut unstarted = Vec::new();
    for mut plan in plans {
        let key = &plan.key;
        let earlier = stored.iter().find(|server| server.name == plan.name);
        if earlier.map(|server| server.id) != plan.stored {
            return Err(key.fault(CHANGED_MEANWHILE));
        }
        let Context { admin, tx, .. } = context;
        let has_choices = match plan.step {
            Step::Choose => false,
            Step::Add(proposal) => {
                let added = admin::servers::add_as_operator_in(admin, tx, *proposal, &[], None);
                let added = added.await.at(key)?;
                plan.warnings.extend(added.warnings);
                added.result.choices() == plan.choices
            }
            Step::Skip => {
                unstarted.push(plan.name.clone());
                true
            }
        };
        if !has_choices {
            let chosen = admin::servers::choose_in(admin, tx, &plan.name, &plan.choices).await;
            chosen.at(key)?;
        }
        if !unstarted.contains(&plan.name) {
            let server = servers::named(tx, org, &plan.name).await?;
            plan.notes.extend(newly_unasked(earlier, &server));
        }
        context.log.warn(key, plan.warnings);
        let old = plan.old.as_ref();
        let change = context
            .log
            .record("servers", &plan.name, old, Some(&plan.new));
        change.notes = plan.notes;
    }
    Ok(unstarted)
}

/// The file does not show which tools a server itself marks as read-only.
fn newly_unasked(earlier: Option<&Server>, server: &Server) -> Option<String> {
    let unasked = |server: &Server| -> Vec<String> {
        let reads = server.offered().filter(|it| it.1 == ToolStatus::Unasked);
        reads.map(|(tool, _)| tool.name.clone()).collect()
    };
    let before = earlier.map(unasked).unwrap_or_default();
    let mut names = unasked(server);
    names.retain(|name| !before.contains(name));
    (!names.is_empty()).then(|| format!("these now run unasked: {}", names.join(", ")))
}

/// Removes each server whose name `is_unwanted`.
pub async fn prune(context: &mut Context<'_>, is_unwanted: impl Fn(&str) -> bool) -> Result<()> {
    let org = context.org();
    for server in servers::all(&mut context.tx, org).await? {
        if !is_unwanted(&server.name) {
            continue;
        }
        let tx = &mut context.tx;
        let old = entry_of(tx.store(), &server).ok().map(|old| old.entry);
        let ended = context
            .removals
            .server_in(tx, Actor::Operator, &server)
            .await?;
        context
            .log
            .record("servers", &server.name, old.as_ref(), None)
            .ended = ended;
    }
    Ok(())
}
