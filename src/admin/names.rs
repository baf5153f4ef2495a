//! Naming a member after their chat account. Its owner chose the account's name, so it must not
//! pass for anyone whom the org already knows.

use std::collections::HashSet;

use assent_base::error::Result;
use assent_core::tenancy::{OrgId, groups, members, name_key, name_like};
use assent_gate::{policy, policy::Who};
use assent_store::Reader;
use unicode_security::skeleton;

use super::accounts::NewAccount;

/// The audit log and the descriptions of policies use these for others than a member.
const RESERVED: [&str; 5] = ["anyone", "assent", "gateway", "nobody", "operator"];

/// The names that an org's members, groups and policies use, and all that look like them.
pub struct TakenNames(HashSet<String>);

impl TakenNames {
    pub async fn read(db: &mut impl Reader, org: OrgId) -> Result<Self> {
        let mut taken = Self(HashSet::new());
        RESERVED.iter().for_each(|name| taken.insert(name));
        for member in members::all(db, org).await? {
            taken.insert(&member.name);
        }
        for group in groups::all(db, org).await? {
            taken.insert(&group.to_string());
        }
        // A policy goes on naming a group that has been removed.
        for policy in policy::list(db, org).await? {
            for group in policy.rule.groups() {
                taken.insert(&group.to_string());
            }
        }
        Ok(taken)
    }

    pub fn insert(&mut self, name: &str) {
        self.0.extend(looks(name));
    }

    pub fn contains(&self, name: &str) -> bool {
        Who::role_named(name).is_some() || looks(name).iter().any(|look| self.0.contains(look))
    }

    /// The account's own name, with a number after it if that is taken.
    pub fn free_name_for(&self, account: &NewAccount) -> String {
        let own = own_name(account);
        let mut name = own.clone();
        let mut number = 1;
        while self.contains(&name) {
            number += 1;
            name = format!("{own}-{number}");
        }
        name
    }
}

/// What a member who is named after this account is called.
pub fn own_name(account: &NewAccount) -> String {
    let chosen = account.name.as_deref().unwrap_or_default();
    let fit = [chosen, account.account.id.as_str()].map(name_like);
    let first = fit.into_iter().find(|name| !name.is_empty());
    first.unwrap_or_else(|| "newcomer".to_owned())
}

/// Two names that are easily confused share one of these. Letter case is dropped both before and
/// after look-alike letters are, since `I` looks like `l` and `i` does not.
fn looks(name: &str) -> [String; 2] {
    [name, &name_key(name)].map(|spelling| {
        let letters = skeleton(spelling).filter(|c| c.is_alphanumeric());
        letters.flat_map(char::to_lowercase).collect()
    })
}
