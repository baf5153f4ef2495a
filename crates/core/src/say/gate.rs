//! The words of the gate's prompts, and of the line that replaces a prompt's question once it is
//! decided.

use std::fmt::Display;

use crate::{catalogue::Phrase, messages};

messages! {
    from "gate.ftl";

    fn question();
    fn question_parts();
    fn yes_button();
    fn no_button();
    fn asked_in_your_name(place: Phrase, id: &dyn Display);
    fn needs_your_approval(requester: &str, place: Phrase, id: &dyn Display);
    fn in_direct_chat(platform: &str);
    fn in_group(platform: &str);
    fn through_client(client: &str);
    fn with_connect_code(platform: &str);
    fn in_console();
    fn choose_steps(step: usize);
    fn cannot_be_undone();
    fn steps_cannot_be_undone(count: usize, steps: &str);
    fn others_must_approve(others: usize);
    fn replaces_earlier();
    fn already_ran(ago: Phrase);
    fn step_already_ran(step: usize, ago: Phrase);
    fn minutes(minutes: i64);
    fn warning_label();
    fn read_with(tool: &str);
    fn made_up_address();
    fn more_fields(count: usize);
    fn empty_value();
    fn blank_lines(count: usize);
    fn still_waiting();
    fn to_be_sure();
    fn came_too_early();
    fn reminder();
    fn is_parked();
    fn is_seconding(names: &str);
    fn is_running(names: &str);
    fn has_succeeded(names: &str);
    fn has_failed(names: &str);
    fn is_void();
    fn is_unknown(names: &str);
    fn is_stale(names: &str);
    fn was_stopped(names: &str);
    fn was_withdrawn();
    fn was_declined(names: &str);
    fn has_expired();
    fn was_superseded();
    fn names_and(names: &str, name: &str);
    fn steps_then(steps: &str, next: &str);
    fn written_by_model();
}
