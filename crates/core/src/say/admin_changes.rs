//! Changes of settings: what a second person is shown, and the notices and refusals around them.

use std::fmt::Display;

use crate::catalogue::Words;

crate::messages! {
    from "admin_changes.ftl";

    fn not_an_admin(name: &str);
    fn command_line_only();
    fn waits_for_second_person();

    fn add_member(name: &str, org: &str, role: &dyn Display);
    fn add_member_with_code(addition: impl Words, requester: &str);
    fn member_exists(org: &str, name: &str);
    fn member_has_other_role(name: &str, role: &dyn Display);
    fn no_such_member();
    fn set_role(name: &str, old: &dyn Display, new: &dyn Display);
    fn give_code(requester: &str, name: &str, role: &dyn Display);
    fn no_account_for_code();
    fn hand_over_code(name: &str, org: &str, role: &dyn Display, lifetime: impl Words);
    fn code_goes_to_direct_chat(name: &str);

    fn account(id: &dyn Display, platform: &str);
    fn named_account(name: &str, id: &dyn Display, platform: &str);
    fn link_account(name: &str);
    fn link_account_warning();
    fn account_was_linked(org: &str, account: impl Words);
    fn account_connected(org: &str, name: &str, role: &dyn Display);

    fn set_policy(tools: &str);
    fn remove_policy(tools: &str);
    fn no_such_policy(tools: &str);
    fn too_few_for_policy(count: usize, seconders: impl Words);
    fn allow_in_firewall(pattern: &str);
    fn deny_in_firewall(pattern: &str);
    fn remove_firewall_rule(pattern: &str);
    fn no_such_firewall_rule(pattern: &str);
    fn rule_allows(pattern: &str);
    fn rule_denies(pattern: &str);
    fn rest_allowed();
    fn rest_denied();

    fn add_server(name: &str);
    fn replace_server(name: &str);
    fn details_gone();
    fn let_tool_run_unasked(tool: &str);
    fn accept_tool(tool: &str);
    fn tool_has_changed();
    fn tool_runs_unasked(member: &str, tool: &str);

    fn label_about();
    fn label_account();
    fn label_address();
    fn label_arguments();
    fn label_asking_tools();
    fn label_careful();
    fn label_now();
    fn label_unasked_tools();
    fn label_will_be();
}
