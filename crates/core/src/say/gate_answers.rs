//! What the gate says to a YES or NO that does not settle its action.

use std::fmt::Display;

use crate::{catalogue::Words, messages};

messages! {
    from "gate_answers.ftl";

    fn needs_approval(names: impl Words, id: &dyn Display);
    fn confirmed_and_waiting(summary: impl Words);
    fn confirmed_already();
    fn not_yours();
    fn second_needs_account();
    fn shown_elsewhere();
    fn never_shown();
    fn redis_away();
    fn no_such_step(step: usize);
    fn only_requester_chooses();
    fn can_no_longer_approve();
    fn no_longer_waiting(summary: &str, status: &str);
    fn which_one(choices: &str, example: &str);
    fn choice(id: &dyn Display, requester: &str, summary: &str);
}
