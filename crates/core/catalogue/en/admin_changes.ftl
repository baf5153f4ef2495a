### Changes of settings: what a second person is shown, and the notices and refusals around them.

## Refusals

not_an_admin = { $name } is not an admin
command_line_only = only the command line can make this change
waits_for_second_person = this change waits for a second person

## Members and connect codes

add_member = Add { $name } to { $org } as { $role }
add_member_with_code = { $addition }, and give { $requester } their connect code
member_exists = { $org } already has a member named { $name }
member_has_other_role = { $name } is already here as { $role }; leave the role out for a new code
no_such_member = there is no such member
set_role = Change { $name }'s role from { $old } to { $new }
give_code = Give { $requester } a connect code for { $name } ({ $role })
no_account_for_code = this code needs a second person, and would then be sent to your chat account, but you have none; `assent code` makes one on the command line
hand_over_code = Give this to { $name } alone. It links one account to { $org } as { $role }, within { $lifetime }.
code_goes_to_direct_chat = The code goes to { $name } in a direct chat

## A further chat account

account = account { $id } on { $platform }
named_account = { $name }, account { $id } on { $platform }
link_account = Link another chat account to you, { $name }
link_account_warning = It will speak and approve as you. Say NO unless it is yours
account_was_linked = [{ $org }] Another chat account now speaks as you: { $account }. If it is not yours, tell an admin.
account_connected = Connected to { $org } as { $name } ({ $role }).

## Policies and the firewall

set_policy = Set the policy for { $tools }
remove_policy = Remove the policy for { $tools }
no_such_policy = there is no policy for { $tools }
too_few_for_policy = too few people could meet that policy: besides a requester it needs { $count } of { $seconders }
allow_in_firewall = Allow { $pattern } in the firewall
deny_in_firewall = Deny { $pattern } in the firewall
remove_firewall_rule = Remove the firewall's rule for { $pattern }
no_such_firewall_rule = the firewall has no rule for { $pattern }
rule_allows = allow { $pattern }
rule_denies = deny { $pattern }
rest_allowed = allow all else
rest_denied = deny all else

## MCP servers

add_server = Add the MCP server { $name }
replace_server = Replace the MCP server { $name }
details_gone = its details are no longer kept; add it again
let_tool_run_unasked = Let { $tool } run with no YES
accept_tool = Accept { $tool } as a tool that asks first
tool_has_changed = that tool has changed since it was shown; look at it again
tool_runs_unasked = { $member } let { $tool } run with no YES.

## The labels of a preview's values

label_about = About
label_account = Account
label_address = Address
label_arguments = Arguments
label_asking_tools = Tools that ask first
label_careful = Careful
label_now = Now
label_unasked_tools = Tools that run unasked
label_will_be = Will be
