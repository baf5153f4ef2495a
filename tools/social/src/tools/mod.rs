//! The social tools. A tool's file holds its arguments, its result and what it does.
//!
//! Doc comments on argument types are sent to the model as part of the tool's schema. Result types
//! are public, so that chat commands and the console can read them back from JSON.

pub mod analytics_overview;
pub mod analytics_post;
pub mod approve_draft;
pub mod best_time;
pub mod campaign_dashboard;
pub mod campaign_tag;
pub mod comment_mark;
pub mod comment_reply;
pub mod comments_inbox;
pub mod delete_post;
pub mod edit_post;
pub mod integrations;
pub mod mark_pasted;
pub mod names;
pub mod read_posts;
pub mod recommendations;
pub mod reschedule_post;
pub mod results;
mod review;
pub mod save_campaign;
pub mod schedule_post;
pub(crate) mod unconfigured;
pub mod watchlist;

use assent_base::error::Result;
use assent_gate::{
    Effect, Owner, Spec, Tool,
    typed::{self, Change},
};

use crate::Social;

/// Every tool of this folder, in the order that they are offered.
pub(crate) fn all(social: &Social) -> Result<Vec<Tool>> {
    let groups = [channels, posts, campaigns, comments, analytics];
    groups.into_iter().flat_map(|group| group(social)).collect()
}

fn channels(social: &Social) -> Vec<Result<Tool>> {
    vec![
        typed::read(
            social,
            names::INTEGRATION_LIST,
            Owner::SUPERVISOR,
            "List the org's social channels.",
            integrations::list,
        ),
        typed::read(
            social,
            names::INTEGRATION_SCHEMA,
            Owner::OPS,
            "A platform's rules, limits, post settings and look-ups.",
            integrations::schema,
        ),
        typed::read(
            social,
            names::TRIGGER_TOOL,
            Owner::OPS,
            "Run a look-up that integrationSchema lists.",
            integrations::trigger,
        ),
    ]
}

fn posts(social: &Social) -> Vec<Result<Tool>> {
    vec![
        write::<schedule_post::SchedulePosts>(
            social,
            names::SCHEDULE_POST,
            "Schedule, publish or draft posts, all or none.",
        ),
        typed::read(
            social,
            names::LIST_POSTS,
            Owner::OPS,
            "List posts: scheduled ones soonest first, others newest first.",
            read_posts::list,
        ),
        typed::read(
            social,
            names::GET_POST,
            Owner::OPS,
            "Read a post and its thread in full.",
            read_posts::get,
        ),
        write::<edit_post::EditPost>(
            social,
            names::EDIT_POST,
            "Replace an unpublished post's text and attachments.",
        ),
        write::<reschedule_post::ReschedulePost>(
            social,
            names::RESCHEDULE_POST,
            "Move an unpublished post, or retry a failed one.",
        ),
        write::<delete_post::DeletePost>(
            social,
            names::DELETE_POST,
            "Delete a post and cancel its publishing.",
        ),
        write::<approve_draft::ApproveDraft>(
            social,
            names::APPROVE_DRAFT,
            "Approve or reject a draft, and optionally schedule it.",
        ),
        write::<mark_pasted::MarkPasted>(
            social,
            names::MARK_PASTED,
            "Record that a person has published a TO_PASTE post by hand.",
        ),
    ]
}

fn campaigns(social: &Social) -> Vec<Result<Tool>> {
    vec![
        write::<save_campaign::CreateCampaign>(
            social,
            names::CAMPAIGN_CREATE,
            "Create a campaign.",
        ),
        write::<save_campaign::UpdateCampaign>(
            social,
            names::CAMPAIGN_UPDATE,
            "Change only the given fields of a campaign; null clears one.",
        ),
        typed::read(
            social,
            names::CAMPAIGN_DASHBOARD,
            Owner::OPS,
            "A campaign's figures and goals; with no id, list campaigns.",
            campaign_dashboard::read,
        ),
        write::<campaign_tag::TagItem>(
            social,
            names::CAMPAIGN_TAG,
            "Add an item to a campaign, or take it out.",
        ),
    ]
}

fn comments(social: &Social) -> Vec<Result<Tool>> {
    let reply_spec = Spec::of::<comment_reply::Args>(
        names::COMMENT_REPLY,
        Owner::OPS,
        "Reply in public to a comment, or under a published post.",
    );
    let reply = comment_reply::ReplyToComment(social.clone());
    vec![
        typed::read(
            social,
            names::COMMENTS_INBOX,
            Owner::OPS,
            "List people's comments on the org's posts, newest first.",
            comments_inbox::list,
        ),
        Tool::new(reply_spec, Effect::Remote(Box::new(reply))),
        write::<comment_mark::MarkComments>(
            social,
            names::COMMENT_MARK,
            "Set comments' status, or assign them.",
        ),
    ]
}

fn analytics(social: &Social) -> Vec<Result<Tool>> {
    vec![
        typed::read(
            social,
            names::ANALYTICS_OVERVIEW,
            crate::ANALYTICS,
            "Totals for a range of days, against the range before.",
            analytics_overview::read,
        ),
        typed::read(
            social,
            names::BEST_TIME,
            crate::ANALYTICS,
            "The weekdays and hours at which posts did best in the last 90 days.",
            best_time::read,
        ),
        typed::read(
            social,
            names::RECOMMENDATIONS,
            crate::ANALYTICS,
            "What the figures suggest doing, most urgent first.",
            recommendations::read,
        ),
        typed::read(
            social,
            names::ANALYTICS_POST,
            crate::ANALYTICS,
            "One post's lifetime totals, day by day.",
            analytics_post::read,
        ),
        typed::read(
            social,
            names::WATCHLIST,
            crate::ANALYTICS,
            "Follower counts of the public profiles that the org watches.",
            watchlist::list,
        ),
    ]
}

fn write<C: Change<State = Social>>(
    social: &Social,
    name: &str,
    description: &str,
) -> Result<Tool> {
    typed::write::<C>(social, &social.store, name, Owner::OPS, description)
}
