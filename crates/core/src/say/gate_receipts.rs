//! The words of the receipt that tells how an action ended.

use crate::{
    catalogue::{Phrase, Words},
    messages,
};

messages! {
    from "gate_receipts.ftl";

    fn done(what: &str);
    fn failed(what: &str);
    fn unknown(what: &str);
    fn expired(what: &str);
    fn cancelled(what: &str);
    fn steps_ran(ran: usize, total: usize);
    fn steps_ran_for_sure(ran: usize, total: usize);
    fn step_line(step: usize, outcome: Phrase, what: &str);
    fn step_done();
    fn step_failed();
    fn step_unknown();
    fn step_left_out();
    fn step_not_run();
    fn failure_cause(cause: &str);
    fn unknown_cause(cause: &str);
    fn said_no(name: &str);
    fn said_no_because(name: &str, reason: &str);
    fn said_stop(name: &str);
    fn nothing_ran();
    fn work_removed();
    fn nothing_ran_because(cause: impl Words);
    fn ask_again();
    fn not_approved_in_time();
    fn left_unanswered();
    fn caller_withdrew();
    fn could_not_show();
    fn target_changed(preview: impl Words);
    fn step_target_changed();
    fn held_up_too_long();
    fn approvals_lapsed();
    fn tool_changed();
    fn could_not_start();
    fn interrupted_by_stop();
    fn interrupted_by_crash();
    fn restored_from_backup();
}
