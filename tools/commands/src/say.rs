//! What the commands pack says in chat. The words are in `catalogue/en/commands.ftl`.

use std::fmt::Display;

use assent_core::catalogue::{Phrase, Words};

assent_core::messages! {
    from "commands.ftl";

    fn value_is_missing(argument: &str);
    fn value_would_be_an_option(argument: &str);
    fn value_has_control(argument: &str);
    fn value_is_no_segment(argument: &str);
    fn value_unfit_for_header(argument: &str);
    fn value_has_separator(argument: &str, separator: &str);
    fn value_is_inexact(argument: &str);
    fn values_too_long(part: Phrase, limit: usize);
    fn part_program_argument();
    fn part_address();
    fn part_header();

    fn node_lacks_folder(node: &str, folder: &dyn Display, added_on: &str);
    fn node_lacks_program(node: &str, program: &str, added_on: &str);

    fn cannot_connect(host: &str, cause: &dyn Display);
    fn no_answer(host: &str, cause: &str);
    fn answered(host: &str, status: &dyn Display);
    fn redirected(host: &str, status: &dyn Display, target: &str);
    fn answer_broke_off(cause: &str);
    fn accepted_for_later(status: &dyn Display);

    fn label_request();
    fn preview_timed_out(limit: impl Words);

    fn add_tool(name: &str);
    fn replace_tool(name: &str);
    fn replace_import(name: &str);
    fn label_runs();
    fn label_preview();
    fn runs_unasked();
    fn runs_after_yes();
    fn operators_tool(name: &str);
    fn tool_was_removed(name: &str);
}
