//! Times and schedules.

use std::fmt::Display;

crate::messages! {
    from "time.ftl";
    fn right_now();
    fn not_a_schedule(typed: &str);
    fn bad_cron_line(typed: &str, cause: &dyn Display);
    fn never_due(typed: &str);
    fn too_often();
    fn too_seldom();
    fn needs_time_of_day(typed: &str);
    fn needs_day();
    fn different_minutes();
}
