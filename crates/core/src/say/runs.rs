//! What is said of a call while it runs, and of what it printed.

use std::fmt::Display;

use crate::{
    catalogue::{Phrase, Words},
    messages,
};

messages! {
    from "runs.ftl";

    fn running(what: &str, time: Phrase);
    fn running_with_line(what: &str, time: Phrase, line: &str);
    fn step_of(step: usize, total: usize, what: &str);
    fn ended(what: &str);
    fn seconds(seconds: u64);
    fn minutes(minutes: u64);
    fn hours(hours: u64, minutes: u64);
    fn took(what: &str, time: Phrase);
    fn timed_out(limit: impl Words);
    fn all_is_in_log(size: &str, log: &str);
    fn ends_are_in_log(size: &str, log: &str, limit: &str);
    fn rest_not_kept(size: &str);
    fn result_is_in_log(log: &str);
    fn cut_here(size: &str);
    fn picture_not_kept();
    fn read_failed(tool: &str, cause: &str);
    fn cannot_start(program: &str, cause: &dyn Display);
    fn no_folder(folder: &dyn Display);
    fn exited_with(code: &dyn Display);
    fn killed_by(signal: &dyn Display);
    fn outlived();
}
