//! Why the gate refuses a call, and what admins are told of an org's rules.

use crate::{
    catalogue::{Argument, Phrase, Words},
    messages,
};

messages! {
    from "gate_rules.ftl";

    fn no_such_tool(tool: &str);
    fn no_longer_a_write(tool: &str);
    fn arguments_too_large(limit: usize);
    fn arguments_do_not_fit(tool: &str, faults: &str);
    fn viewer_cannot_write(tool: &str, name: &str);
    fn firewall_refuses(org: &str, tool: &str);
    fn policy_refuses(policy: impl Words, name: &str, tool: &str);
    fn org_is_frozen(org: &str);
    fn token_revoked();
    fn account_unlinked();
    fn too_many_steps(max_steps: usize);
    fn too_many_requests(most: i64, name: &str);
    fn too_few_approvers(needed: usize, available: usize);
    fn shortage_with_cause(shortage: impl Words, cause: Phrase);
    fn seconders_unlinked(names: impl Words);
    fn seconders_unconfirmed(names: impl Words);
    fn seconders_are_viewers(names: impl Words);
    fn seconders_unreachable(names: impl Words);
    fn no_further_seconders(seconders: impl Words);
    fn names_and_more(names: impl Words, others: usize);
    fn nobody_can_second();
    fn no_account_to_ask(name: &str);
    fn store_unavailable();
    fn frozen_by(org: &str, admin: &str, meaning: Argument);
    fn unfrozen_by(org: &str, admin: &str, meaning: Argument);
    fn already_frozen(org: &str);
    fn already_unfrozen(org: &str);
    fn policy_loosened(policy: &str, before: &str, after: &str);
    fn policy_with_condition(pattern: &str, condition: &str);
    fn rule(callers: &str, approval: Phrase);
    fn own_yes();
    fn own_yes_within(wait: impl Words);
    fn own_yes_and_others(others: usize, seconders: &str, wait: impl Words);
    fn anyone();
    fn members_and_admins();
    fn admins();
    fn nobody();
}
