//! The part of [`Gate`] that searches the ledger. Names and tools are sealed, so each action in the
//! period is opened.

use assent_base::error::Result;
use assent_core::tenancy::OrgId;

use super::Gate;
use crate::{
    action::{Action, ActionId, State},
    history::ActionFilter,
    ledger::actions,
    work_status::WorkState,
};

/// One search opens about this many actions at most, and leaves the rest to the next.
const MAX_OPENED: u32 = 5_000;
const FEWEST_AT_ONCE: u32 = 30;

/// A page of the actions that fit a filter, newest first.
pub struct FoundActions {
    pub actions: Vec<Action>,
    /// The `before` of the search that goes on from here, if older actions may fit too. It can
    /// follow a page that is short or empty.
    pub next: Option<ActionId>,
}

impl Gate {
    /// Finds up to `limit` actions that were asked for before the action `before`.
    pub async fn search(
        &self,
        org: OrgId,
        filter: &ActionFilter,
        mut before: Option<ActionId>,
        limit: u32,
    ) -> Result<FoundActions> {
        // One more than fits shows whether another page follows.
        let at_once = limit.max(FEWEST_AT_ONCE) + 1;
        let may_be_of_work = matches!(filter.outcome, Some(State::Failed | State::Unknown));
        let state = filter.outcome.filter(|_| !may_be_of_work);
        let mut found: Vec<Action> = Vec::new();
        for _ in 0..MAX_OPENED.div_ceil(at_once) {
            let page = actions::page(&self.store, org, filter.period, state, before, at_once);
            let (candidates, last) = page.await?;
            for action in candidates {
                if !filter.fits_request(&action) || !self.fits_outcome(filter, &action).await? {
                    continue;
                }
                if found.len() == limit as usize {
                    return Ok(FoundActions {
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
        }
        Ok(FoundActions {
            actions: found,
            next: before,
        })
    }

    /// An action whose queued work went wrong is found by that, as it is labelled by that.
    async fn fits_outcome(&self, filter: &ActionFilter, action: &Action) -> Result<bool> {
        let Some(wanted) = filter.outcome else {
            return Ok(true);
        };
        if action.state() != State::Succeeded {
            return Ok(action.state() == wanted);
        }
        let outcome = match self.work_of(action).await?.state() {
            Some(WorkState::Failed) => State::Failed,
            Some(WorkState::Unknown) => State::Unknown,
            _ => State::Succeeded,
        };
        Ok(outcome == wanted)
    }
}
