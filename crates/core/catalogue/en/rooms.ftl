### Rooms, and what they, a policy and a token allow.

## Naming and showing a room

about_room = Show this room's settings, or name it
room_named = This room is now #{ $name }, and is pinned to { $org }: only { $org }'s members are answered here.
room_renamed = This room was #{ $old }, and is now #{ $name }. It keeps its settings, and its place in policies.
room_heading = This room is #{ $name }, in { $org }.
room_has_no_name = This room has no name. An admin gives it one with { $prefix }room NAME.
room_is_shared = It is shared with another organisation, so it has only the tools that are listed for it.
label_id = Id
label_tools = Tools
label_instructions = Instructions
every_tool = every tool that policy allows in a group
no_tools = none
instructions_not_shown = set, and not shown in a shared room
rooms_of_org = The rooms of { $org }: { $names }.
org_has_no_rooms = { $org } has no named room. An admin names one by sending { $prefix }room NAME in it.
room_removed = This room is no longer #{ $name }, and no longer pinned.
room_was_removed = the room #{ $name } was removed
change_room = Change the room #{ $name }
room_settings = tools: { $tools }; instructions: { $instructions }

## Refusals of a change

bad_room_name = a room's name is one word of up to { $most } letters, digits, - and _, and “{ $typed }” is not
name_is_an_id = that came as a link to this room; write its name without #
name_is_taken = another room is named #{ $name }; rename or remove that one first
too_many_rooms = an org has { $most } named rooms at most
no_such_room = there is no room named { $name }
room_is_gone = that room has been removed
only_admins_name = only an admin can name a room
only_groups_are_named = only a group can be named
room_still_limits_tools = #{ $name } is limited to some tools, and unpinning it would lift that; `assent room remove { $name }` does it
instructions_too_long = a room's instructions are { $most } characters at most

## Refusals of a call

not_in_this_room = { $tool } is not among this room's tools
shared_room_is_closed = this room is shared with another organisation, and no tool is listed for it; ask me in a direct chat
not_in_shared_room = this room is shared with another organisation; send { $prefix }{ $name } to me in a direct chat
command_not_in_this_room = { $prefix }{ $name } needs tools that this room does not have
only_in_rooms = the policy for { $policy } allows { $tool } only in { $rooms }
not_in_a_group = the policy for { $policy } keeps { $tool } from some members, so it is not used where they could read along; ask me in a direct chat
not_for_this_token = { $tool } is not among this token's tools

## A policy's rooms, in words

removed_room = a room that has been removed
rule_only_in = { $rule }; only in { $rooms }
rule_in_no_group = { $rule }; in no group unless a policy names it
rule_asks_in = { $rule }; asked in { $room }
rule_standing = { $rule }; a YES may stand for { $time }
