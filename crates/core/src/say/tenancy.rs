//! Refusals about orgs, members and names.

use std::fmt::Display;

crate::messages! {
    from "tenancy.ftl";
    fn bad_name(max: usize, typed: &str);
    fn bad_org_name(max: usize, typed: &str);
    fn bad_member_name(max: usize, typed: &str);
    fn not_a_role(typed: &str);
    fn role(role: &dyn Display);
    fn not_a_time_zone(typed: &str);
    fn member_exists(org: &str, name: &str);
    fn no_such_member(org: &str, name: &str);
    fn only_admin(name: &str, org: &str);
    fn org_is_gone();
}
