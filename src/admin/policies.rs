//! Setting and removing policies, which say who may call a tool and who else must approve it.

use assent_base::{
    error::{Error, Result},
    language::Localized,
};
use assent_core::{
    say,
    tenancy::{Member, Role, members, rooms},
};
use assent_gate::{
    Preview, ToolSource, can_be_met, policy,
    policy::{Amendment, Policy, Rule, Who},
    rule_check, seconders,
};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    context::Admin,
    error::AdminResult,
    second_person::{self, ApplyContext, Outcome, Review, SettingsChange},
};

/// Amends the policy that has the pattern and condition of `which`, or adds it. A new policy is
/// refused if it looks like a slip, such as a near miss of a tool's name.
pub async fn set(
    admin: &Admin<'_>,
    inventory: &dyn ToolSource,
    which: Policy,
    amendment: Amendment,
) -> AdminResult<Outcome<Policy>> {
    admin.authorize()?;
    rule_check::refuse_mistake(admin.store, inventory, admin.org.id, &which).await?;
    let mut tx = admin.store.begin().await?;
    let policy = policy::amended(&mut tx, &admin.org, which, amendment).await?;
    let outcome = second_person::submit_in(admin, &mut tx, SetPolicy { policy }).await?;
    tx.commit().await?;
    Ok(outcome)
}

/// Stores a whole policy, in place of any with its pattern and condition. It refuses what [`set`]
/// does.
pub async fn replace_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    inventory: &dyn ToolSource,
    policy: Policy,
) -> AdminResult<Outcome<Policy>> {
    admin.authorize()?;
    rule_check::refuse_mistake(admin.store, inventory, admin.org.id, &policy).await?;
    second_person::submit_in(admin, tx, SetPolicy { policy }).await
}

pub async fn remove_in(admin: &Admin<'_>, tx: &mut Tx, which: Policy) -> AdminResult<Outcome> {
    second_person::submit_in(admin, tx, RemovePolicy { policy: which }).await
}

/// Removes the policy that has the pattern and condition of `which`.
pub async fn remove(admin: &Admin<'_>, which: Policy) -> AdminResult<Outcome> {
    second_person::submit(admin, RemovePolicy { policy: which }).await
}

#[derive(Serialize, Deserialize)]
pub(super) struct SetPolicy {
    policy: Policy,
}

#[async_trait]
impl SettingsChange for SetPolicy {
    const NAME: &'static str = "set_policy";
    type Made = Policy;

    async fn review(&self, db: &mut impl Reader, by: &Member) -> Result<Review> {
        let org = by.org.id;
        let rule = &self.policy.rule;
        rule.validate()?;
        let everyone = members::all(db, org).await?;
        let stored = policy::stored(db, org, &self.policy).await?;
        let old = stored.clone().unwrap_or_default();
        if rule.approvals != old.approvals || rule.seconders != old.seconders {
            require_enough_people(db, rule, &everyone).await?;
        }
        // A new rule only adds demands. But whoever it names could then second changes to all the
        // others.
        let seconders = seconders(db, org).await?.unwrap_or(Who::AnyOf(Vec::new()));
        let names_a_newcomer = rule.quorum().is_some_and(|quorum| {
            everyone
                .iter()
                .any(|member| quorum.of.may_second(member) && !seconders.may_second(member))
        });
        let rooms = rooms::all(db, org).await?;
        let policies = policy::list(db, org).await?;
        let preview = Preview::from_fn(|| {
            Preview::new(say::admin_changes::set_policy(&self.policy.title()))
                .field(
                    say::admin_changes::label_now(),
                    old.describe(&everyone, &rooms),
                )
                .field(
                    say::admin_changes::label_will_be(),
                    rule.describe(&everyone, &rooms),
                )
        });
        Ok(Review {
            preview,
            version: json!(stored),
            loosens: self.policy.loosens(&old, &policies) || names_a_newcomer,
        })
    }

    async fn apply(&self, tx: &mut Tx, context: ApplyContext<'_>) -> Result<Policy> {
        policy::set(tx, context.outbox, context.org.id, context.by, &self.policy).await?;
        Ok(self.policy.clone())
    }
}

/// A rule that nobody can meet would lock the org out, since loosening it needs a second person
/// too.
async fn require_enough_people(
    db: &mut impl Reader,
    rule: &Rule,
    everyone: &[Member],
) -> Result<()> {
    let Some(quorum) = rule.quorum() else {
        return Ok(());
    };
    let mut requesters: Vec<_> = everyone
        .iter()
        .filter(|member| member.role >= Role::Member && rule.callers.includes(member))
        .collect();
    // A requester who cannot second leaves the most people who can, so those are tried first. The
    // others differ only in whether they have an account, so a few of them are enough to try.
    requesters.sort_by_key(|member| quorum.of.may_second(member));
    for requester in requesters.into_iter().take(quorum.size + 1) {
        if can_be_met(db, requester, &quorum).await? {
            return Ok(());
        }
    }
    let seconders = Localized::from_fn(|| quorum.of.describe(everyone));
    let mut why = Localized::new(say::admin_changes::too_few_for_policy(
        quorum.size,
        &seconders,
    ));
    if let Some(anyone) = everyone.first() {
        why = assent_gate::explain_shortage(db, anyone.org.id, None, &[quorum], why).await?;
    }
    Err(Error::invalid(why))
}

#[derive(Serialize, Deserialize)]
pub(super) struct RemovePolicy {
    policy: Policy,
}

#[async_trait]
impl SettingsChange for RemovePolicy {
    const NAME: &'static str = "remove_policy";
    type Made = ();

    async fn review(&self, db: &mut impl Reader, by: &Member) -> Result<Review> {
        let title = self.policy.title();
        let Some(old) = policy::stored(db, by.org.id, &self.policy).await? else {
            return Err(Error::not_found(say::admin_changes::no_such_policy(&title)));
        };
        let everyone = members::all(db, by.org.id).await?;
        let rooms = rooms::all(db, by.org.id).await?;
        let policies = policy::list(db, by.org.id).await?;
        let without_rule = Policy {
            rule: Rule::default(),
            ..self.policy.clone()
        };
        let preview = Preview::from_fn(|| {
            Preview::new(say::admin_changes::remove_policy(&self.policy.title())).field(
                say::admin_changes::label_now(),
                old.describe(&everyone, &rooms),
            )
        });
        Ok(Review {
            preview,
            version: json!(old),
            loosens: without_rule.loosens(&old, &policies),
        })
    }

    async fn apply(&self, tx: &mut Tx, context: ApplyContext<'_>) -> Result<()> {
        policy::remove(tx, context.outbox, context.org.id, context.by, &self.policy).await
    }
}
