//! Which changes to policies and the firewall loosen them.

use assent_base::error::{Error, Result};
use assent_core::tenancy::{Member, Role, members};
use assent_gate::{
    Preview, can_be_met, firewall, policy,
    policy::{Policy, Rule, Who},
    seconders,
};
use assent_store::Reader;
use serde_json::json;

use super::Review;

pub(super) async fn review_setting(
    db: &mut impl Reader,
    by: &Member,
    policy: &Policy,
) -> Result<Review> {
    let org = by.org.id;
    let rule = &policy.rule;
    rule.validate()?;
    let everyone = members::all(db, org).await?;
    let stored = policy::stored(db, org, policy).await?;
    let old = stored.clone().unwrap_or_default();
    if (rule.approvals, &rule.seconders) != (old.approvals, &old.seconders) {
        require_enough_people(db, rule, &everyone).await?;
    }
    // A new rule only adds demands. But whoever it names could then second changes to all the
    // others.
    let already = seconders(db, org).await?.unwrap_or(Who::AnyOf(Vec::new()));
    let names_a_newcomer = rule.quorum().is_some_and(|quorum| {
        everyone
            .iter()
            .any(|member| quorum.of.may_second(member) && !already.may_second(member))
    });
    let preview = Preview::new(format!("Set the policy for {}", policy.title()))
        .field("Now", old.describe(&everyone))
        .field("Will be", rule.describe(&everyone));
    Ok(Review {
        preview,
        version: json!(stored),
        loosens: rule.is_looser_than(&old) || names_a_newcomer,
    })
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
        .filter(|it| it.role >= Role::Member && rule.callers.includes(it))
        .collect();
    // Those who can't second leave the most others to do it. Among the rest, only having an account
    // makes a difference.
    requesters.sort_by_key(|member| quorum.of.may_second(member));
    for requester in requesters.into_iter().take(quorum.size + 1) {
        if can_be_met(db, requester, &quorum).await? {
            return Ok(());
        }
    }
    Err(Error::invalid(format!(
        "too few people could meet that policy: besides a requester it needs {} of {}, each with \
         a linked chat account",
        quorum.size,
        quorum.of.describe(everyone)
    )))
}

pub(super) async fn review_removal(
    db: &mut impl Reader,
    by: &Member,
    policy: &Policy,
) -> Result<Review> {
    let stored = policy::stored(db, by.org.id, policy).await?;
    let old = stored
        .ok_or_else(|| Error::not_found(format!("there is no policy for {}", policy.title())))?;
    let everyone = members::all(db, by.org.id).await?;
    let preview = Preview::new(format!("Remove the policy for {}", policy.title()))
        .field("Now", old.describe(&everyone));
    Ok(Review {
        preview,
        version: json!(old),
        loosens: Rule::default().is_looser_than(&old),
    })
}

pub(super) async fn review_firewall(
    db: &mut impl Reader,
    by: &Member,
    pattern: &str,
    allow: Option<bool>,
) -> Result<Review> {
    let pattern = firewall::clean_pattern(pattern)?;
    let before = firewall::list(db, by.org.id).await?;
    let mut after: Vec<_> = before
        .iter()
        .filter(|rule| rule.pattern != pattern)
        .cloned()
        .collect();
    let headline = match allow {
        Some(true) => format!("Allow {pattern} in the firewall"),
        Some(false) => format!("Deny {pattern} in the firewall"),
        None if after.len() < before.len() => format!("Remove the firewall's rule for {pattern}"),
        None => {
            return Err(Error::not_found(format!(
                "the firewall has no rule for {pattern}"
            )));
        }
    };
    after.extend(allow.map(|allow| firewall::Rule { pattern, allow }));
    let preview = Preview::new(headline)
        .field("Now", describe(&before))
        .field("Will be", describe(&after));
    Ok(Review {
        preview,
        version: json!(before),
        loosens: firewall::is_looser(&after, &before),
    })
}

fn describe(rules: &[firewall::Rule]) -> String {
    let each = |rule: &firewall::Rule| {
        format!(
            "{} {}",
            if rule.allow { "allow" } else { "deny" },
            rule.pattern
        )
    };
    let rest = if rules.iter().any(|rule| rule.allow) {
        "deny all else"
    } else {
        "allow all else"
    };
    rules
        .iter()
        .map(each)
        .chain([rest.to_owned()])
        .collect::<Vec<_>>()
        .join(", ")
}
