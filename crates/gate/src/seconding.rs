//! The others whom policy asks to approve an action. People count, not accounts.

use assent_adapter::Verdict;
use assent_base::error::Result;
use assent_core::{
    audit,
    audit::Actor,
    delivery::Conversation,
    tenancy::{Account, Member, MemberId, OrgId, identity, links, links::AccountLink, members},
};
use assent_store::{Reader, Tx};
use serde_json::json;

use super::{
    Action, Gate, State, ToolError, ToolResult, action::Ask, ledger, policy::Quorum, wording,
};

/// Someone who may second an action, and the accounts that they may do it from.
pub(super) struct Candidate {
    member: Member,
    accounts: Vec<Account>,
}

pub(super) enum Tally {
    Enough,
    /// It needs more approvals, which these people could give.
    Short(Vec<Candidate>),
    /// Too few people could approve; with the words for that.
    Impossible(String),
}

async fn candidates(
    db: &mut impl Reader,
    org: OrgId,
    requester: MemberId,
    quorums: &[Quorum],
) -> Result<Vec<Candidate>> {
    if quorums.is_empty() {
        return Ok(Vec::new());
    }
    let links = links::list(db, org, None).await?;
    let named = |member: &Member| quorums.iter().any(|quorum| quorum.of.may_second(member));
    let members = members::all(db, org).await?.into_iter();
    let eligible = members.filter(|member| member.id != requester && named(member));
    let with_accounts = eligible.map(|member| {
        let theirs = links.iter().filter(|link| link.member_id == member.id);
        Candidate {
            accounts: theirs.map(AccountLink::account).collect(),
            member,
        }
    });
    Ok(with_accounts
        .filter(|candidate| !candidate.accounts.is_empty())
        .collect())
}

fn count<'a>(quorum: &Quorum, people: impl IntoIterator<Item = &'a Candidate>) -> usize {
    people
        .into_iter()
        .filter(|candidate| quorum.of.includes(&candidate.member))
        .count()
}

fn shortage(quorums: &[Quorum], candidates: &[Candidate]) -> Option<String> {
    let quorum = quorums
        .iter()
        .find(|quorum| count(quorum, candidates) < quorum.size)?;
    Some(format!(
        "policy needs approval from {} besides the requester, and too few people could give it \
         ({} can be asked; each needs a linked chat account)",
        quorum.size,
        count(quorum, candidates)
    ))
}

/// Whether enough others could second a request of this member's.
pub async fn can_be_met(db: &mut impl Reader, requester: &Member, quorum: &Quorum) -> Result<bool> {
    let candidates = candidates(
        db,
        requester.org.id,
        requester.id,
        std::slice::from_ref(quorum),
    )
    .await?;
    Ok(candidates.len() >= quorum.size)
}

impl Gate {
    pub(super) async fn require_seconders(
        &self,
        requester: &Member,
        quorums: &[Quorum],
    ) -> ToolResult<()> {
        let candidates =
            candidates(&mut &self.store, requester.org.id, requester.id, quorums).await?;
        shortage(quorums, &candidates).map_or(Ok(()), |why| Err(ToolError::forbidden(why)))
    }

    pub(super) async fn may_second(&self, tx: &mut Tx, action: &Action, ask: &Ask) -> Result<bool> {
        let candidates = candidates(tx, action.org, action.requester.id, &action.quorums).await?;
        Ok(candidates
            .iter()
            .any(|candidate| candidate.accounts.contains(&ask.conversation.account)))
    }

    pub(super) async fn may_second_in_console(
        &self,
        tx: &mut Tx,
        action: &Action,
        member: &Member,
    ) -> Result<bool> {
        let candidates = candidates(tx, action.org, action.requester.id, &action.quorums).await?;
        Ok(candidates
            .iter()
            .any(|candidate| candidate.member.id == member.id))
    }

    /// Counts only those who could still second it now: an approval goes with its giver's role or
    /// link.
    pub(super) async fn tally(&self, db: &mut impl Reader, action: &Action) -> Result<Tally> {
        let mut candidates =
            candidates(db, action.org, action.requester.id, &action.quorums).await?;
        candidates.retain_mut(|Candidate { accounts, .. }| {
            accounts.retain(|account| !action.unreachable.contains(account));
            !accounts.is_empty()
        });
        if let Some(why) = shortage(&action.quorums, &candidates) {
            return Ok(Tally::Impossible(why));
        }
        let said_yes = |candidate: &Candidate| {
            action
                .decision_of(candidate.member.id)
                .is_some_and(|decision| decision.verdict == Verdict::Yes)
        };
        let (approvers, mut others): (Vec<_>, Vec<_>) = candidates.into_iter().partition(said_yes);
        let unmet: Vec<_> = action
            .quorums
            .iter()
            .filter(|quorum| count(quorum, &approvers) < quorum.size)
            .collect();
        others.retain(|candidate| {
            unmet
                .iter()
                .any(|quorum| quorum.of.includes(&candidate.member))
        });
        Ok(if unmet.is_empty() {
            Tally::Enough
        } else {
            Tally::Short(others)
        })
    }

    /// Puts the question to each candidate who has not had it, in a direct chat. Returns the
    /// candidates' names.
    pub(super) async fn ask_seconders(
        &self,
        tx: &mut Tx,
        action: &mut Action,
        candidates: Vec<Candidate>,
    ) -> Result<String> {
        let now = tx.now();
        if action.state == State::Parked {
            let wait = action
                .quorums
                .iter()
                .map(|quorum| quorum.wait)
                .min()
                .unwrap_or_default();
            action.state = State::Seconding;
            action.expires_at = now + wait;
            action.remind_at = Some(now + wait / 2);
            self.empty_slot_after(tx, action);
        }
        for Candidate { member, accounts } in &candidates {
            for account in accounts {
                let conversation = Conversation::direct_with(account.clone());
                if action.ask_in(&conversation.thread()).is_some() {
                    continue;
                }
                let name_org = identity::identify(tx, account, None).await?.members.len() > 1;
                let ask = Ask::new(member, conversation, name_org, now);
                let card = wording::prompt(action, Some(&ask), &[]);
                let detail =
                    json!({ "action": action.id, "member": member.name, "prompt": card.full });
                audit::record(tx, action.org, Actor::Gateway, "action.asked", detail).await?;
                self.put_question(tx, action, &ask, card, None).await?;
                action.asks.push(ask);
            }
        }
        ledger::save(tx, action).await?;
        Ok(candidates
            .iter()
            .map(|candidate| &*candidate.member.name)
            .collect::<Vec<_>>()
            .join(", "))
    }
}
