//! Why a post, a channel, a comment or a campaign cannot be used as asked.

use std::fmt::Display;

use assent_core::{catalogue::Phrase, messages};

messages! {
    from "refusals.ftl";

    fn channel_disabled(name: &str);
    fn channel_needs_credentials(name: &str, kind: &str);
    fn bot_removed(name: &str, kind: &str);
    fn bot_refused(name: &str, kind: &str);
    fn no_such_channel(typed: &str, choices: Phrase);
    fn which_channel(choices: Phrase);
    fn no_channel_yet();
    fn channels_are(names: &dyn Display);
    fn no_such_comment(typed: &str);
    fn being_published(id: &dyn Display);
    fn being_taken_down(id: &dyn Display);
    fn not_to_paste(id: &dyn Display);
    fn bad_link(most: usize);
    fn handed_over(id: &dyn Display);
    fn picture_removed(name: &str);
    fn already_published(id: &dyn Display);
    fn no_posting_times(channel: &str);
    fn no_such_post(typed: &str);
    fn post_changed(id: &dyn Display);
    fn campaign_archived(name: &str);
    fn no_such_campaign(typed: &str);
    fn not_a_draft(id: &dyn Display);
    fn already_reviewed(verdict: &str);
    fn changes_nothing();
    fn takes_no_replies();
    fn cannot_take_down(channel: &str);
    fn same_text();
    fn items_went_out(items: usize);
    fn move_does_not_publish();
    fn same_time();
    fn empty_post();
    fn too_many_attachments(most: usize);
    fn not_a_picture(file: &dyn Display);
    fn not_approved(id: &dyn Display);
    fn picture_too_large(name: &str, size: &str, channel: &str, limit: &str);
    fn the_item(number: usize);
    fn the_text();
    fn the_reply();
    fn too_long(which: Phrase, length: usize, channel: &str, over: usize, limit: usize);
    fn in_post(number: usize, cause: &dyn Display);
}
