//! Finding the people who may second an action: give an approval that policy requires besides the
//! requester's own.

use assent_base::{error::Result, language::Localized};
use assent_core::{
    catalogue::Phrase,
    say, spell,
    tenancy::{Member, MemberId, OrgId, Role, links, members},
};
use assent_store::{Reader, Store};

use crate::{
    action::{Action, Candidate, Tally, shortage},
    rules::policy::{self, Quorum, Who},
    tool_error::{ToolError, ToolResult},
};

/// How many people one cause of a shortage names.
const NAMES_SHOWN: usize = 5;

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
    let Some(why) = shortage(quorums, &candidates) else {
        return Ok(());
    };
    let org = requester.org.id;
    let why = explain_shortage(&mut store, org, Some(requester.id), quorums, why).await?;
    Err(ToolError::forbidden(why))
}

/// Adds to the words of a shortage what keeps each person whom the quorums name from seconding.
pub async fn explain_shortage(
    db: &mut impl Reader,
    org: OrgId,
    requester: Option<MemberId>,
    quorums: &[Quorum],
    shortage: Localized,
) -> Result<Localized> {
    let links = links::list(db, org, None).await?;
    let everyone = members::all(db, org).await?;
    let named = Who::AnyOf(quorums.iter().map(|quorum| quorum.of.clone()).collect());
    let mut viewers = Vec::new();
    let mut unconfirmed = Vec::new();
    let mut unlinked = Vec::new();
    for member in &everyone {
        if Some(member.id) == requester || !named.includes(member) {
            continue;
        }
        if member.role < Role::Member {
            viewers.push(member);
        } else if !member.is_confirmed {
            unconfirmed.push(member);
        } else if links.iter().all(|link| link.member_id != member.id) {
            unlinked.push(member);
        }
    }
    let mut causes = Vec::new();
    causes.extend(names(&unlinked).map(|it| say::gate_rules::seconders_unlinked(&it)));
    causes.extend(names(&unconfirmed).map(|it| say::gate_rules::seconders_unconfirmed(&it)));
    causes.extend(names(&viewers).map(|it| say::gate_rules::seconders_are_viewers(&it)));
    if causes.is_empty() {
        let described = Localized::from_fn(|| {
            let each: Vec<_> = quorums.iter().map(|it| it.of.describe(&everyone)).collect();
            spell::list(&each)
        });
        causes.push(say::gate_rules::no_further_seconders(described));
    }
    Ok(causes.into_iter().fold(shortage, with_cause))
}

fn with_cause(shortage: Localized, cause: Phrase) -> Localized {
    say::gate_rules::shortage_with_cause(shortage, cause).into()
}

/// `None` if there is nobody to name.
fn names(people: &[&Member]) -> Option<Localized> {
    let shown = people.iter().take(NAMES_SHOWN);
    let shown: Vec<_> = shown.map(|member| member.name.as_str()).collect();
    let others = people.len() - shown.len();
    let shown = spell::list(&shown);
    if others > 0 {
        return Some(say::gate_rules::names_and_more(&shown, others).into());
    }
    (!people.is_empty()).then_some(shown)
}

/// The people who may second this action at this moment.
pub async fn candidates_for(db: &mut impl Reader, action: &Action) -> Result<Vec<Candidate>> {
    candidates(db, action.org, action.requester(), &action.quorums).await
}

/// How the action's approvals stand, by people's roles and links at this moment.
pub async fn tally(db: &mut impl Reader, action: &Action) -> Result<Tally> {
    let why = match action.tally(candidates_for(db, action).await?) {
        Tally::Impossible(why) => why,
        possible => return Ok(possible),
    };
    let mut people = candidates_for(db, action).await?;
    let is_unreachable = |account| action.cards.is_empty() && action.unreachable.contains(&account);
    people.retain(|one| one.accounts.iter().cloned().all(is_unreachable));
    let unreachable: Vec<_> = people.iter().map(|one| &one.member).collect();
    Ok(Tally::Impossible(match names(&unreachable) {
        Some(names) => with_cause(why, say::gate_rules::seconders_unreachable(&names)),
        None => explain_shortage(db, action.org, action.requester(), &action.quorums, why).await?,
    }))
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
