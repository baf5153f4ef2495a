//! The standing YES: `yes for 30m` also covers its giver's further calls of that one tool, in that
//! conversation.
//!
//! - Policy must allow it, for the first call and again for each further one.
//! - It is only ever the requester's own YES. Whoever must second is asked each time.
//! - A step that is flagged, and so must be seen, is never covered.

use std::{iter::once, time::Duration};

use assent_base::error::Result;
use assent_core::{catalogue::Phrase, delivery::Conversation, say, spell, tenancy::Member};
use assent_store::{Store, Tx};

use crate::{
    action::{Action, StandingNote, Step},
    caller::Caller,
    checks::OrgRules,
    ledger::standing::{self, StandingYes},
};

/// Why the member may not say YES to this action for that long, if they may not.
pub fn objection(
    rules: &OrgRules,
    action: &Action,
    member: &Member,
    here: &Conversation,
    wanted: Duration,
) -> Option<Phrase> {
    if !action.is_requested_by(member.id) || !action.came_from(here) || action.proposed.is_some() {
        return Some(say::gate_cards::standing_for_own_request());
    }
    if only_tool(&action.steps).is_none() {
        return Some(say::gate_cards::standing_for_one_tool());
    }
    match longest_allowed(rules, &action.steps) {
        None => Some(say::gate_cards::standing_not_allowed()),
        Some(limit) if wanted > limit => {
            Some(say::gate_cards::standing_too_long(spell::duration(limit)))
        }
        Some(_) => None,
    }
}

/// Stores a standing YES to which there is no [`objection`].
pub async fn grant(
    tx: &mut Tx,
    action: &mut Action,
    member: &Member,
    here: &Conversation,
    lasting: Duration,
) -> Result<()> {
    // A freeze ends them all, and one that began during it would outlast it.
    let Some(tool) = only_tool(&action.steps).filter(|_| !member.org.frozen) else {
        return Ok(());
    };
    let now = tx.now();
    let yes = StandingYes {
        tool: tool.to_owned(),
        action_id: action.id,
        granted_at: now,
        expires_at: now + lasting,
    };
    let until = spell::instant(yes.expires_at, member.zone()).into();
    action.standing = Some(StandingNote::Granted { until });
    standing::insert(tx, member, here, &yes).await
}

/// The standing YES that covers these steps, if there is one.
pub async fn covering(
    store: &Store,
    rules: &OrgRules,
    caller: &Caller,
    steps: &[Step],
) -> Result<Option<StandingYes>> {
    let (Some(here), Some(tool), Some(limit)) = (
        caller.conversation(),
        only_tool(steps),
        longest_allowed(rules, steps),
    ) else {
        return Ok(None);
    };
    if steps.iter().any(|step| step.is_flagged) {
        return Ok(None);
    }
    let now = store.clock().now();
    let held = standing::list(store, &caller.member, &here.thread()).await?;
    let covers = |yes: &StandingYes| yes.tool == tool && now < yes.granted_at + limit;
    Ok(held.into_iter().find(covers))
}

fn only_tool(steps: &[Step]) -> Option<&str> {
    let tool = &steps.first()?.tool;
    let is_the_only = steps.iter().all(|step| step.tool == *tool);
    is_the_only.then_some(tool.as_str())
}

/// The shortest of the limits that policies set, or `None` if they allow none for some step.
fn longest_allowed(rules: &OrgRules, steps: &[Step]) -> Option<Duration> {
    let limit_of = |step| {
        rules
            .fitting(once(step))
            .filter_map(|rule| rule.standing)
            .min()
    };
    // `None` is less than any duration.
    steps.iter().map(limit_of).min().flatten()
}
