//! Rooms, and what they, a policy and a token allow.

use crate::catalogue::Words;

crate::messages! {
    from "rooms.ftl";

    fn about_room();
    fn room_named(name: &str, org: &str);
    fn room_renamed(old: &str, name: &str);
    fn room_heading(name: &str, org: &str);
    fn room_has_no_name();
    fn room_is_shared();
    fn label_id();
    fn label_tools();
    fn label_instructions();
    fn every_tool();
    fn no_tools();
    fn instructions_not_shown();
    fn rooms_of_org(org: &str, names: impl Words);
    fn org_has_no_rooms(org: &str);
    fn room_removed(name: &str);
    fn room_was_removed(name: &str);
    fn change_room(name: &str);
    fn room_settings(tools: &str, instructions: &str);

    fn bad_room_name(most: usize, typed: &str);
    fn name_is_an_id();
    fn name_is_taken(name: &str);
    fn too_many_rooms(most: usize);
    fn no_such_room(name: &str);
    fn room_is_gone();
    fn only_admins_name();
    fn only_groups_are_named();
    fn room_still_limits_tools(name: &str);
    fn instructions_too_long(most: usize);

    fn not_in_this_room(tool: &str);
    fn shared_room_is_closed();
    fn not_in_shared_room(name: &str);
    fn command_not_in_this_room(name: &str);
    fn only_in_rooms(policy: impl Words, tool: &str, rooms: impl Words);
    fn not_in_a_group(policy: impl Words, tool: &str);
    fn not_for_this_token(tool: &str);

    fn removed_room();
    fn rule_only_in(rule: &str, rooms: &str);
    fn rule_in_no_group(rule: &str);
    fn rule_asks_in(rule: &str, room: &str);
    fn rule_standing(rule: &str, time: impl Words);
}
