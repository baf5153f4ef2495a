//! Waiting for an action to end, on whichever node it runs.

use std::time::Duration;

use assent_base::error::{Error, Result};
use assent_core::tenancy::OrgId;
use assent_store::{Signal, Store};

use super::actions;
use crate::action::{Action, ActionId, State};

/// How long a request waits for a running action before it answers without the outcome.
const OUTCOME_TIMEOUT: Duration = Duration::from_secs(30);

pub async fn until_ended(store: &Store, org: OrgId, id: ActionId) -> Result<Action> {
    let mut endings = store.watch(Signal::Ended);
    loop {
        let action = actions::require(store, org, id).await?;
        if action.state().has_ended() {
            return Ok(action);
        }
        endings.changed().await.map_err(Error::unreadable)?;
    }
}

/// Returns a running action once it has ended, or as it was if that is slow or cannot be read.
pub async fn wait_briefly(store: &Store, action: Action) -> Action {
    if action.state() != State::Running {
        return action;
    }
    let ending = until_ended(store, action.org, action.id);
    match store.clock().timeout(OUTCOME_TIMEOUT, ending).await {
        Some(Ok(ended)) => ended,
        Some(Err(_)) | None => action,
    }
}
