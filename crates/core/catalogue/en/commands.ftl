## What each command does

about_help = List the commands, or explain one
about_pending = Show what waits for your answer
about_undo = Reverse your last action
about_history = Show your latest actions
about_tools = List the tools, and which of them ask first
about_run = Call a tool yourself
about_file = List the files, or get one
about_prompt = List the saved prompts, or send one
about_spend = Show what AI has cost, and the budgets
about_new = Start this conversation afresh
about_whoami = Show who you are here
about_login = Get a link that signs you in to the web console
about_timezone = Show or set your time zone
about_language = Show or set your language
about_org = Show or switch your org, or pin this room to it
about_connect = Link this account with a connect code
about_disconnect = Unlink this account
about_invite = Add members, each with a connect code
about_members = List the members and their accounts
about_unlink = Revoke a member's accounts
about_freeze = Stop every write and scheduled post
about_unfreeze = Let writes and posts go again
help_introduction = Ask me in your own words. I look things up at once, and change nothing without your YES. Say stop to cancel what I am doing.

## Refusals. A message in lower case is a reason, which `refused` goes before.

refused = I can't do that: { $reason }
full_stop = .
unknown_command = there is no command { $prefix }{ $name }; { $prefix }help lists them
admins_only = only an admin can use { $prefix }{ $name }
direct_chat_only = send { $prefix }{ $name } to me in a direct chat
wrong_usage = write it as { $prefix }{ $name } { $usage }

## The person's own account

whoami =
    You are { $member } ({ $role }) in { $org }.
    Your time is { $time }.
org_is_frozen = { $org } is frozen: no write runs.
sign_in_link =
    This signs you in to { $org }'s console. It works once, within { $lifetime }.
    { $link }
history_cleared = Starting afresh: I have forgotten this conversation.
disconnected = Disconnected from { $org }. A new connect code links this account again.
time_zone =
    Your time is { $time }.
    To change it: { $prefix }timezone Europe/Berlin, or { $prefix }timezone org for your org's.
time_zone_set = Your time is now { $time }.
language =
    Your language is { $name }.
    To change it: { $prefix }language CODE, or { $prefix }language org for your org's. The codes are { $choices }.
language_set = Your language is now { $name }.
no_such_language = I do not have the language { $typed }; the codes are { $choices }

## Orgs and rooms

speaking_in = You are speaking in { $org }.
speaking_in_one_of = You are speaking in { $org }. Your orgs: { $orgs }. To switch: { $prefix }org NAME
now_speaking_in = You are now speaking in { $org }.
no_such_org = this account is not linked to an org of that name
room_is_pinned = This room is pinned to { $org }.
cannot_switch_in_pinned_room = this room is pinned to { $org }
pinned = This room is pinned to { $org }: only { $org }'s members are answered here.
unpinned = This room is no longer pinned.
only_admins_pin = only an admin can pin or unpin a room
only_groups_are_pinned = only a group can be pinned
pinned_by_another_org = another org has pinned this room
not_pinned = this room is not pinned

## Running an org

invitation_needs_second = That needs a second person, and I have asked (request { $request }). You get the code here after their YES.
members_heading = Members of { $org }:
account_on_platform = { $account } on { $platform }
not_connected = not connected
unlinked = { $member } is unlinked everywhere, and their codes, sessions and tokens no longer work.
nothing_to_unlink = { $member } had no linked account. Their codes, sessions and tokens no longer work.
while_frozen = No write runs and no post goes out until an admin sends { $prefix }unfreeze.
after_unfreeze = Writes and posts go again.

## Actions

waiting_for_you = Waiting for you:
waiting_for_others = Yours, waiting for approval:
waiting_action = { $id }, asked by { $requester }, until { $until }
how_to_answer = Answer each where it was asked, like: yes { $id }
nothing_waits = Nothing waits for you here.
latest_actions = Your latest actions:
no_latest_actions = None of your latest actions was asked for here.
nothing_has_run = no action of yours has run yet
undo_in_direct_chat = your last action was not asked for here; undo it in a direct chat
cannot_undo = your last action can't be undone: { $summary }

## Tools

tool_that_asks = { $name } (asks first)
tool_that_runs = { $name } (runs at once)
label_about = About
no_such_tool = no tool that you may use has such a name
tools_that_run = Run at once: { $names }
tools_that_ask = Ask first: { $names }
and_more = and { $count } more
how_to_use_tools = { $prefix }tools NAME describes one, and { $prefix }run NAME key=value calls it.
number_too_long = the number { $number } has more digits than can be kept; give it as a string
arguments_too_deep = the arguments are too deeply nested: { $cause }
arguments_not_json = the arguments are not JSON: { $cause }
result_heading = From { $tool }:
result_cut = (The rest is not shown. The whole result is { $size }.)

## Files

no_files = There are no files yet. Send me one, or use `assent file add`.
no_such_file = no file matches that; { $prefix }file lists them
private_file = { $file }, yours alone
how_to_get_a_file = { $prefix }file NAME sends one.

## Models

spend = AI spend in { $org }: { $today } today, and { $month } this month, of which { $own } is yours.
budget_used = The { $budget }: { $used } is spent.
top_members = The most, by member:
top_models = The most, by model:
no_member = no member
no_saved_prompts = There are no saved prompts. Whoever runs assent can save one with `assent prompt set NAME TEXT`.
no_such_prompt = there is no saved prompt named { $name }; { $prefix }prompt lists them
