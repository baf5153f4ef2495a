//! What the chat commands answer.

use std::fmt::Display;

use assent_core::{
    catalogue::{Phrase, Words},
    messages,
};

messages! {
    from "commands.ftl";

    fn about_post();
    fn about_posts();
    fn about_edit();
    fn about_move();
    fn about_delete();
    fn about_pasted();
    fn about_draft();
    fn about_drafts();
    fn about_approve();
    fn about_reject();
    fn about_inbox();
    fn about_reply();
    fn about_done();
    fn about_stats();
    fn about_campaigns();
    fn about_channels();
    fn about_digest();
    fn say_where(command: &str, example: &str, channels: impl Words);
    fn say_when();
    fn days_out_of_range(most: u32);
    fn heading_scheduled();
    fn heading_to_paste();
    fn heading_not_sent();
    fn heading_published();
    fn heading_drafts();
    fn and_more();
    fn no_posts();
    fn posts_hint();
    fn no_drafts();
    fn drafts_hint();
    fn post_headline(id: &dyn Display, channel: &str, state: Phrase);
    fn state_draft();
    fn state_scheduled();
    fn state_publishing();
    fn state_to_paste();
    fn state_published();
    fn state_taking_down();
    fn state_not_sent();
    fn review_pending();
    fn review_approved();
    fn review_rejected();
    fn label_date();
    fn label_approval();
    fn label_by();
    fn label_link();
    fn label_error();
    fn heading_channels();
    fn no_channels();
    fn channel_disabled();
    fn channel_needs_credentials();
    fn channel_bot_removed();
    fn channel_bot_refused();
    fn heading_campaigns();
    fn no_campaigns();
    fn campaigns_hint();
    fn from_day(day: &str);
    fn until_day(day: &str);
    fn campaign_heading(name: &str);
    fn campaign_posts(published: i64, scheduled: i64, drafts: i64, failed: i64);
    fn campaign_to_paste(posts: i64);
    fn campaign_drew(likes: Phrase, comments: Phrase);
    fn campaign_goal(current: i64, target: u32, metric: &dyn Display, percent: i64);
    fn campaign_unmeasured_goal(goal: Phrase);
    fn campaign_best_post(excerpt: &str);
    fn campaign_next_post(time: &str, excerpt: &str);
    fn heading_inbox();
    fn inbox_empty();
    fn comment_under(excerpt: &str);
    fn comment_author(author: &str);
    fn older_comments_follow();
    fn inbox_hint();
    fn inbox_on();
    fn inbox_off();
    fn digest_on();
    fn digest_off();
    fn last_days(days: u32);
    fn change_from(percent: &str, before: i64);
    fn figure(metric: &dyn Display, total: i64);
    fn impressions(total: i64);
    fn likes(total: i64);
    fn comments(total: i64);
    fn shares(total: i64);
    fn followers(total: i64);
    fn heading_best_times(zone: &str);
    fn best_time(weekday: &str, time: &str, average: i64, posts: i64);
}
