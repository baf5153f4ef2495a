//! Counting an action's approvals against policy. People count, not accounts.

use assent_base::language::Localized;
use assent_core::{
    say,
    tenancy::{Account, Member, MemberId},
};

use crate::rules::policy::Quorum;

/// Someone who may second an action, and the accounts that they may do it from.
#[derive(Debug)]
pub struct Candidate {
    pub member: Member,
    pub accounts: Vec<Account>,
}

/// How an action's approvals stand, not counting the requester's own YES.
#[derive(Debug)]
pub enum Tally {
    Enough,
    /// It needs more approvals, which these people could give.
    Short(Vec<Candidate>),
    /// Too few people could approve it. This holds the explanation.
    Impossible(Localized),
}

impl Tally {
    /// Counts only `candidates`, so an approval lapses when its giver loses their role or link.
    pub fn count(
        quorums: &[Quorum],
        candidates: Vec<Candidate>,
        said_yes: impl Fn(MemberId) -> bool,
    ) -> Self {
        if let Some(why) = shortage(quorums, &candidates) {
            return Self::Impossible(why);
        }
        let (approvers, mut others): (Vec<_>, Vec<_>) = candidates
            .into_iter()
            .partition(|candidate| said_yes(candidate.member.id));
        let unmet: Vec<_> = quorums
            .iter()
            .filter(|quorum| count_in(quorum, &approvers) < quorum.size)
            .collect();
        if unmet.is_empty() {
            return Self::Enough;
        }
        others.retain(|other| unmet.iter().any(|quorum| quorum.of.includes(&other.member)));
        Self::Short(others)
    }
}

/// Says why these candidates could not meet every quorum, even if they all said YES.
pub fn shortage(quorums: &[Quorum], candidates: &[Candidate]) -> Option<Localized> {
    quorums.iter().find_map(|quorum| {
        let available = count_in(quorum, candidates);
        let is_short = available < quorum.size;
        is_short.then(|| say::gate_rules::too_few_approvers(quorum.size, available).into())
    })
}

fn count_in(quorum: &Quorum, people: &[Candidate]) -> usize {
    let named = people.iter().filter(|one| quorum.of.includes(&one.member));
    named.count()
}

#[cfg(test)]
mod tests {
    use assent_core::tenancy::Role;

    use super::*;
    use crate::{
        fixtures::member,
        rules::policy::{SECONDING_WAIT, Who},
    };

    #[test]
    fn approvals_are_enough_only_once_every_quorum_is_met() {
        let bob = member("bob", Role::Admin);
        let eve = member("eve", Role::Member);
        let tally = |admins_needed, approvers: &[MemberId]| {
            let quorums = [(admins_needed, Role::Admin), (1, Role::Member)];
            let quorums = quorums.map(|(size, role)| Quorum {
                size,
                of: Who::Role(role),
                wait: SECONDING_WAIT,
            });
            let candidates = [&bob, &eve].map(|member| Candidate {
                member: member.clone(),
                accounts: Vec::new(),
            });
            Tally::count(&quorums, candidates.into(), |id| approvers.contains(&id))
        };
        assert!(matches!(tally(1, &[]), Tally::Short(left) if left.len() == 2));
        assert!(matches!(tally(1, &[eve.id]), Tally::Short(left) if left[0].member.id == bob.id));
        assert!(matches!(tally(1, &[bob.id]), Tally::Enough));
        assert!(matches!(tally(2, &[bob.id, eve.id]), Tally::Impossible(_)));
    }
}
