//! Searching the ledger. Names and tools are sealed, so each action in the period is opened.

use assent_adapter::Verdict;
use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_store::Store;

use super::filter::ActionFilter;
use crate::{
    action::{Action, ActionId},
    ledger::actions,
};

/// One search opens no more actions than this, and leaves the rest to the next.
const MAX_OPENED: usize = 5_000;

/// A page of the actions that fit a filter, newest first.
pub struct Found {
    pub actions: Vec<Action>,
    /// The `before` of the search that goes on from here, if older actions may fit too. It can
    /// follow a page that is short or empty.
    pub next: Option<ActionId>,
}

/// Finds up to `limit` actions that were asked for before the action `before`.
pub async fn search(
    store: &Store,
    org: OrgId,
    filter: &ActionFilter,
    mut before: Option<ActionId>,
    limit: u32,
) -> Result<Found> {
    const FEWEST_AT_ONCE: u32 = 30;
    // One more than fits shows whether another page follows.
    let at_once = limit.max(FEWEST_AT_ONCE) + 1;
    let mut found: Vec<Action> = Vec::new();
    let mut opened = 0;
    while opened < MAX_OPENED {
        let page = actions::page(store, org, filter.period, filter.outcome, before, at_once);
        let (candidates, last) = page.await?;
        for action in candidates {
            if !fits(filter, &action) {
                continue;
            }
            if found.len() == limit as usize {
                return Ok(Found {
                    next: found.last().map(|action| action.id),
                    actions: found,
                });
            }
            found.push(action);
        }
        before = last;
        if before.is_none() {
            break;
        }
        opened += at_once as usize;
    }
    Ok(Found {
        actions: found,
        next: before,
    })
}

fn fits(filter: &ActionFilter, action: &Action) -> bool {
    let tools = action.steps.iter().map(|step| step.tool.as_str());
    let decisions = action.decisions.iter();
    let approvers = decisions
        .filter(|decision| decision.verdict == Verdict::Yes)
        .map(|decision| decision.person.name.as_str());
    filter.fits_tools(tools) && filter.fits_people(Some(action.requester_name()), approvers)
}
