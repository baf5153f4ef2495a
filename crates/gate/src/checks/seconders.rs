//! Finding the people who may second an action: give an approval that policy requires besides the
//! requester's own.

use assent_base::error::Result;
use assent_core::tenancy::{Member, MemberId, OrgId, links, members};
use assent_store::{Reader, Store};

use crate::{
    action::{Action, Candidate, Tally, shortage},
    rules::policy::{self, Quorum, Who},
    tool_error::{ToolError, ToolResult},
};

/// Everyone whom the org's policies name as a second person, or `None` if no policy needs one.
pub async fn seconders(db: &mut impl Reader, org: OrgId) -> Result<Option<Who>> {
    let policies = policy::list(db, org).await?;
    let named: Vec<_> = policies
        .iter()
        .filter_map(|policy| policy.rule.quorum())
        .map(|quorum| quorum.of)
        .collect();
    Ok((!named.is_empty()).then_some(Who::AnyOf(named)))
}

/// Whether enough others could second a request of this member's.
pub async fn can_be_met(db: &mut impl Reader, requester: &Member, quorum: &Quorum) -> Result<bool> {
    let quorums = std::slice::from_ref(quorum);
    let candidates = candidates(db, requester.org.id, Some(requester.id), quorums).await?;
    Ok(candidates.len() >= quorum.size)
}

/// Fails, saying why, if too few people could second a request of this member's.
pub async fn require_enough(
    mut store: &Store,
    requester: &Member,
    quorums: &[Quorum],
) -> ToolResult<()> {
    let candidates = candidates(&mut store, requester.org.id, Some(requester.id), quorums).await?;
    match shortage(quorums, &candidates) {
        Some(why) => Err(ToolError::forbidden(why)),
        None => Ok(()),
    }
}

/// The people who may second this action at this moment.
pub async fn candidates_for(db: &mut impl Reader, action: &Action) -> Result<Vec<Candidate>> {
    candidates(db, action.org, action.requester(), &action.quorums).await
}

/// How the action's approvals stand, by people's roles and links at this moment.
pub async fn tally(db: &mut impl Reader, action: &Action) -> Result<Tally> {
    Ok(action.tally(candidates_for(db, action).await?))
}

/// The members, other than the requester, whom a quorum names and who have a chat account.
pub async fn candidates(
    db: &mut impl Reader,
    org: OrgId,
    requester: Option<MemberId>,
    quorums: &[Quorum],
) -> Result<Vec<Candidate>> {
    if quorums.is_empty() {
        return Ok(Vec::new());
    }
    let links = links::list(db, org, None).await?;
    let mut candidates = Vec::new();
    for member in members::all(db, org).await? {
        let is_named = quorums.iter().any(|quorum| quorum.of.may_second(&member));
        if Some(member.id) == requester || !is_named {
            continue;
        }
        let theirs = links.iter().filter(|link| link.member_id == member.id);
        let accounts: Vec<_> = theirs.map(|link| link.account()).collect();
        if !accounts.is_empty() {
            candidates.push(Candidate { member, accounts });
        }
    }
    Ok(candidates)
}
