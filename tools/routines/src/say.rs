//! What this pack says in chat. Each function stands for the message of the same name in
//! `catalogue/en/`.

use std::fmt::Display;

use assent_core::{
    catalogue::{Phrase, Words},
    messages,
};

messages! {
    from "routines.ftl";

    fn about_remind();
    fn about_every();
    fn about_routines();
    fn remind_usage();
    fn every_usage();
    fn will_remind(when: &str, name: &str);
    fn will_remind_directly(when: &str);
    fn no_routines();
    fn now_paused(name: &str);
    fn now_resumed(name: &str);
    fn now_removed(name: &str);

    fn starts_once(time: &str);
    fn starts_every(schedule: &str);
    fn starts_on_webhook(format: &dyn Display);
    fn starts_on_message(pattern: &str);
    fn starts_on_message_from(pattern: &str, senders: &str);
    fn does_prompt(text: &str);
    fn does_run(tool: &str);
    fn does_say(text: &str);
    fn does_post();
    fn next_at(time: &str);
    fn status_paused();
    fn status_missed();
    fn status_failing();
    fn and_more(count: usize);

    fn add_routine_in(room: &str);
    fn add_private_routine();
    fn remove_routine(name: &str);
    fn label_prompt();
    fn label_text();
    fn label_does();
    fn label_when();
    fn label_next();
    fn named(name: &str);

    fn no_such_routine(name: &str);
    fn owner_or_admin(name: &str);
    fn room_has_no_name();
    fn other_room_needs_admin();
    fn routines_make_none();
    fn every_or_at();
    fn at_needs_interval();
    fn prompt_or_say();
    fn time_has_passed();
    fn nothing_to_do();
    fn empty_text();
    fn text_too_long(max: usize);
    fn bad_max_runs(max: u32);
    fn wait_too_long(longest: impl Words);
    fn too_many_routines(max: u32);
    fn empty_pattern();
    fn pattern_too_long(max: usize);
    fn bad_pattern(cause: &dyn Display);
    fn has_no_owner(name: &str);
    fn has_no_room(name: &str);
    fn only_posts(name: &str);
    fn over_limit(name: &str, limit: u32);

    fn unnamed_alert();
    fn alert_on(alert: &str, place: &str);
    fn firing(alert: &str);
    fn resolved(alerts: &str);
    fn resolved_after(time: impl Words, alerts: &str);
    fn others_still_firing(resolved: Phrase, count: u32);
    fn forge_event(repository: &str, event: &str, sender: &str);
    fn forge_connected(repository: &str);
    fn json_event(routine: &str);
    fn not_looked_into(routine: &str, limit: u32);
    fn storm_count(count: usize, routine: &str);
    fn storm_count_and_resolved(count: usize, resolved: usize, routine: &str);
    fn storm_resolved(count: usize, routine: &str);

    fn reminder(text: &str);
    fn routine_says(name: &str, text: &str);
    fn proposer(name: &str);
    fn alert_has_resolved();
    fn late_run(name: &str, due: impl Words);
    fn late_reminder(due: impl Words);
    fn run_failed(name: &str, cause: impl Words);
    fn failed_in_a_row(count: u32, cause: impl Words);
    fn paused_until_resumed(name: &str, cause: impl Words);
    fn paused_until_added_again(name: &str, cause: impl Words);
    fn due_after_backup(name: &str, due: impl Words);
    fn run_in_backup(name: &str, subject: &str);

    fn is_paused();
    fn is_frozen();
    fn still_running();
    fn resolved_first();
    fn bots_in_a_loop();
    fn skipped_a_bots_message(name: &str, runs: u32);
    fn owner_is_gone();
    fn room_is_gone();
    fn room_refuses();
    fn kept_failing();
    fn in_a_backup();
}
