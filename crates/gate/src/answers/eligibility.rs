//! Whether this person may give this answer to an action. The action was read under its org's lock,
//! so what is found here holds until the transaction ends.

use assent_adapter::Verdict;
use assent_base::{error::Result, language::Localized};
use assent_core::{
    catalogue::Phrase,
    say,
    tenancy::{Member, members},
};
use assent_store::Tx;

use super::reply::ParsedAnswer;
use crate::{
    action::{Action, shortage},
    caller::Caller,
    checks::{OrgRules, seconders},
    standing,
    wording::cards,
};

/// The words for why the answer does not count, if it does not. `by` is its giver, in the place
/// where the action was shown to them.
pub async fn objection(
    tx: &mut Tx,
    rules: &OrgRules,
    action: &Action,
    by: &Caller,
    reply: &ParsedAnswer,
) -> Result<Option<Phrase>> {
    let member = &by.member;
    if reply.verdict == Verdict::Yes && action.has_answered(member.id) {
        return Ok(Some(say::gate_answers::confirmed_already()));
    }
    if action.is_proposed_to(member) {
        if let Some(why) = objection_to_taking_up(rules, action, by, reply.verdict) {
            return Ok(Some(why));
        }
        if reply.verdict == Verdict::Yes && is_needed_to_second(tx, rules, action, member).await? {
            return Ok(Some(say::gate_cards::needed_to_second()));
        }
    } else if !action.is_requested_by(member.id) {
        let candidates = seconders::candidates_for(tx, action).await?;
        let is_named = candidates.iter().any(|one| one.member.id == member.id);
        if !is_named || action.open_proposal().is_some() {
            return not_among_approvers(tx, action, by).await.map(Some);
        }
        if !reply.steps.is_empty() {
            return Ok(Some(say::gate_answers::only_requester_chooses()));
        }
    }
    let numbers = 1..=action.steps.len();
    if let Some(unknown) = reply.steps.iter().find(|it| !numbers.contains(it)) {
        return Ok(Some(say::gate_answers::no_such_step(*unknown)));
    }
    let standing = reply.standing.zip(by.conversation());
    Ok(standing.and_then(|(time, here)| standing::objection(rules, action, member, here, time)))
}

/// A proposal is taken up, or turned down, only by someone who may call its tools there.
fn objection_to_taking_up(
    rules: &OrgRules,
    action: &Action,
    by: &Caller,
    verdict: Verdict,
) -> Option<Phrase> {
    let org = &by.member.org;
    for step in &action.steps {
        let Some(tool) = rules.tool(&step.tool) else {
            continue;
        };
        let admitted = rules
            .admit(by, tool, Some(&step.prepared.args))
            .and_then(|()| rules.admit_steps(&by.member, std::iter::once(step)));
        if let Err(refusal) = admitted {
            return Some(say::gate_cards::may_not_call(refusal.words()));
        }
        if org.frozen && verdict == Verdict::Yes {
            let cause = say::gate_rules::org_is_frozen(&org.name);
            return Some(say::gate_cards::waits_out_freeze(cause));
        }
    }
    None
}

/// Whether too few would be left to second a proposal if this member took it up, though there are
/// enough with them.
async fn is_needed_to_second(
    tx: &mut Tx,
    rules: &OrgRules,
    action: &Action,
    member: &Member,
) -> Result<bool> {
    let quorums = rules.quorums(action.steps.iter());
    let mut people = seconders::candidates(tx, action.org, None, &quorums).await?;
    let are_enough = shortage(&quorums, &people).is_none();
    people.retain(|one| one.member.id != member.id);
    Ok(are_enough && shortage(&quorums, &people).is_some())
}

async fn not_among_approvers(tx: &mut Tx, action: &Action, by: &Caller) -> Result<Phrase> {
    if by.conversation().is_some_and(|here| here.direct) {
        return Ok(say::gate_answers::can_no_longer_approve());
    }
    let members = members::all(tx, action.org).await?;
    let needed = Localized::from_fn(|| cards::still_needed(action, &members));
    Ok(say::gate_cards::not_among_approvers(&needed))
}
