//! What the gateway's own chat commands say.

use std::fmt::Display;

use crate::catalogue::Words;

crate::messages! {
    from "commands.ftl";

    fn about_help();
    fn about_pending();
    fn about_undo();
    fn about_history();
    fn about_tools();
    fn about_run();
    fn about_file();
    fn about_prompt();
    fn about_spend();
    fn about_new();
    fn about_whoami();
    fn about_login();
    fn about_timezone();
    fn about_language();
    fn about_org();
    fn about_connect();
    fn about_disconnect();
    fn about_invite();
    fn about_members();
    fn about_unlink();
    fn about_freeze();
    fn about_unfreeze();
    fn help_introduction();

    fn refused(reason: &str);
    fn full_stop();
    fn unknown_command(name: &str);
    fn admins_only(name: &str);
    fn direct_chat_only(name: &str);
    fn wrong_usage(name: &str, usage: impl Words);

    fn whoami(member: &str, role: &dyn Display, org: &str, time: impl Words);
    fn org_is_frozen(org: &str);
    fn sign_in_link(org: &str, lifetime: impl Words, link: &dyn Display);
    fn history_cleared();
    fn disconnected(org: &str);
    fn time_zone(time: impl Words);
    fn time_zone_set(time: impl Words);
    fn language(name: &str, choices: impl Words);
    fn language_set(name: &str);
    fn no_such_language(typed: &str, choices: impl Words);

    fn speaking_in(org: &str);
    fn speaking_in_one_of(org: &str, orgs: impl Words);
    fn now_speaking_in(org: &str);
    fn no_such_org();
    fn room_is_pinned(org: &str);
    fn cannot_switch_in_pinned_room(org: &str);
    fn pinned(org: &str);
    fn unpinned();
    fn only_admins_pin();
    fn only_groups_are_pinned();
    fn pinned_by_another_org();
    fn not_pinned();

    fn invitation_needs_second(request: &dyn Display);
    fn members_heading(org: &str);
    fn account_on_platform(account: &str, platform: &str);
    fn not_connected();
    fn unlinked(member: &str);
    fn nothing_to_unlink(member: &str);
    fn while_frozen();
    fn after_unfreeze();

    fn waiting_for_you();
    fn waiting_for_others();
    fn waiting_action(id: &dyn Display, requester: impl Words, until: impl Words);
    fn how_to_answer(id: &dyn Display);
    fn nothing_waits();
    fn latest_actions();
    fn no_latest_actions();
    fn nothing_has_run();
    fn undo_in_direct_chat();
    fn cannot_undo(summary: impl Words);

    fn tool_that_asks(name: &str);
    fn tool_that_runs(name: &str);
    fn label_about();
    fn no_such_tool();
    fn tools_that_run(names: &str);
    fn tools_that_ask(names: &str);
    fn and_more(count: usize);
    fn how_to_use_tools();
    fn number_too_long(number: &str);
    fn arguments_too_deep(cause: &dyn Display);
    fn arguments_not_json(cause: &dyn Display);
    fn result_heading(tool: &str);
    fn result_cut(size: &str);

    fn no_files();
    fn no_such_file();
    fn private_file(file: &dyn Display);
    fn how_to_get_a_file();

    fn spend(org: &str, today: &dyn Display, month: &dyn Display, own: &dyn Display);
    fn budget_used(budget: &dyn Display, used: &dyn Display);
    fn top_members();
    fn top_models();
    fn no_member();
    fn no_saved_prompts();
    fn no_such_prompt(name: &str);
}
