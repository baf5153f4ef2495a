//! What a chat turn says around the agent and the commands.

use std::fmt::Display;

use crate::catalogue::Words;

crate::messages! {
    from "chat.ftl";

    fn code_format();
    fn connected(org: &str, member: &str, role: &dyn Display);
    fn link_needs_yes(member: &str, org: &str);
    fn cannot_link(reason: impl Words);
    fn wrong_code();
    fn too_many_wrong_codes(wait: impl Words);
    fn stranger();
    fn welcome_back();
    fn pinned_to_another_org();
    fn org_changed(org: &str);

    fn too_fast(limit: u32);
    fn too_many_waiting(limit: u32);
    fn gave_up();
    fn input_ended();
    fn redis_away();

    fn stopped();
    fn stopping();
    fn nothing_to_stop();

    fn file_too_large(file: &str, limit: &str);
    fn download_too_slow(file: &str);
    fn file_not_taken(file: &str, reason: impl Words);
    fn too_many_files(limit: usize);
    fn heard(words: &str);
    fn heard_nothing(file: &str);
    fn not_transcribed(file: &str, reason: impl Words);
    fn no_transcriber();

    fn bot_was_removed(name: &str);
    fn file_was_removed(name: &str);
    fn member_was_removed(name: &str);
    fn bot_removed_while_running(bot: &str, summary: impl Words);
    fn restored();
    fn skipped_after_restore();
    fn list_separator();
    fn one_and_other(one: &str, other: &str);
    fn only_text_and_files();
    fn undecryptable();
    fn replied_to_not_fetched();
}
