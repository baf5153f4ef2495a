//! Times and schedules.

use std::fmt::Display;

use crate::catalogue::Words;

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
    fn examples();
    fn not_a_time(typed: &str, examples: impl Words);
    fn not_part_of_time(typed: &str, examples: impl Words);
    fn not_a_date(typed: &str);
    fn not_a_time_of_day(typed: &str);
    fn in_the_past(time: impl Words);
    fn too_far_away(time: impl Words);
    fn what_time(day: &str);
    fn which_hour(morning: &str, evening: &str);
    fn which_month(typed: &str);
    fn which_week(typed: &str, earlier: impl Words, later: impl Words);
    fn no_such_time(typed: &str);
    fn no_such_day(typed: &str);
    fn other_weekday(date: impl Words, weekday: impl Words);
    fn your_zone();
    fn skipped_by_clocks(time: impl Words, zone: impl Words);
    fn comes_twice(time: impl Words, zone: impl Words, first: &str, second: &str);
    fn weekday_names();
    fn long_weekday_names();
    fn month_names();
    fn instant_format();
    fn short_time_format();
    fn clock_change_format();
    fn day_format();
    fn date_format();
    fn day_of_month_format();
    fn in_zone(time: impl Words, zone: &str);
    fn duration(count: u64, unit: &str);
}
