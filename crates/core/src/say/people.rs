//! Groups, invitations, joining and leaving.

use std::fmt::Display;

use crate::catalogue::Words;

crate::messages! {
    from "people.ftl";

    fn bad_group_name(max: usize, typed: &str);
    fn group_and_member(name: &dyn Display);
    fn no_such_group_or_member(org: &str, name: &str);
    fn no_such_group(org: &str, group: &dyn Display);
    fn group_has_members_name(name: &dyn Display);
    fn set_group(group: &dyn Display);
    fn label_added();
    fn label_removed();

    fn invite_account(account: impl Words, name: &str, role: &dyn Display);
    fn add_member_and_invite(addition: impl Words, account: impl Words);
    fn you_are_invited(org: &str, name: &str, role: &dyn Display, lifetime: impl Words, code: &dyn Display);
    fn invited_write_directly();
    fn invited(name: &str, role: &dyn Display);
    fn not_reached(name: &str, lifetime: impl Words);
    fn invite_several(count: usize);
    fn label_invited();
    fn open_invitation(account: &dyn Display);
    fn invitation_of(account: &dyn Display, name: &str);
    fn invitation_waits(name: &str, request: &dyn Display);
    fn already_a_member(mention: &str, name: &str);
    fn account_not_told(mention: &str);
    fn name_is_in_use(account: &dyn Display, name: &str);
    fn invite_by_mention_here();
    fn too_many_mentions(max: usize);
    fn account_is_linked();

    fn about_join();
    fn already_joined(org: &str, name: &str);
    fn join_where();
    fn join_asked();
    fn join_asked_before(wait: impl Words);
    fn join_too_busy();
    fn join_nobody_to_ask();
    fn join_declined(name: &str);
    fn let_join(name: &str, org: &str, role: &dyn Display);
    fn let_join_warning();
    fn join_now_needs_second();
    fn asks_to_join();
    fn label_before();
    fn was_here_before();
    fn joined_as(name: &str);
    fn joined_with_workspace(org: &str, name: &str, role: &dyn Display);

    fn about_role();
    fn about_remove();
    fn not_a_member(mention: &str, org: &str);
    fn confirms_member();
    fn unconfirmed();
    fn role_set(name: &str, role: &dyn Display);
    fn role_needs_second(request: &dyn Display);
    fn removed(name: &str, org: &str);
    fn removal_ended(count: usize);
    fn last_account_deactivated(name: &str, platform: &str);
    fn one_account_deactivated(name: &str, platform: &str);
}
