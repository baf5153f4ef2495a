//! The social tools' results, laid out for a phone. No line starts with text from outside, so none
//! can pass for a prompt's or a receipt's. All is in the current language.

use assent_base::text::{clip, one_line};
use assent_core::{
    catalogue::{Locale, Phrase},
    spell,
};
use assent_gate::{Preview, block};
use jiff::{Timestamp, civil::Weekday};

use crate::{
    channels::ChannelProblem,
    metric::Metric,
    posts::{PostState, ReviewStatus, Takedown},
    say,
    text::excerpt,
    tools::{
        analytics_overview::{AnalyticsOverview, Kpi},
        best_time::BestTimes,
        campaign_dashboard::{CampaignDashboard, CampaignList},
        comments_inbox::CommentList,
        integrations::ChannelList,
        read_posts::{PostDetails, PostList},
        results::OffsetTime,
    },
};

const COMMENT_CHARS: usize = 280;
const BEST_SHOWN: usize = 5;

fn short_time(time: &OffsetTime) -> String {
    time.local()
        .map(|local| spell::short_time(local).to_string())
        .unwrap_or_default()
}

/// Outside text made safe for one line, or nothing.
fn optional_line(text: Option<&str>) -> String {
    one_line(text.unwrap_or_default())
}

/// Joins the parts that are not empty.
fn dotted(parts: impl IntoIterator<Item = String>) -> String {
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    parts.join(" · ")
}

fn review_in_words(status: ReviewStatus) -> Phrase {
    match status {
        ReviewStatus::Pending => say::commands::review_pending(),
        ReviewStatus::Approved => say::commands::review_approved(),
        ReviewStatus::Rejected => say::commands::review_rejected(),
    }
}

fn problem_in_words(problem: ChannelProblem) -> Phrase {
    match problem {
        ChannelProblem::Disabled => say::commands::channel_disabled(),
        ChannelProblem::NeedsCredentials => say::commands::channel_needs_credentials(),
        ChannelProblem::BotRemoved => say::commands::channel_bot_removed(),
        ChannelProblem::BotRefused => say::commands::channel_bot_refused(),
    }
}

/// Lists posts under a heading. Returns `None` if there are none.
pub fn posts(
    heading: Phrase,
    list: &PostList,
    shows_date: impl Fn(Timestamp) -> bool,
) -> Option<String> {
    if list.posts.is_empty() {
        return None;
    }
    let mut lines = vec![heading.to_string()];
    for post in &list.posts {
        let mut parts = Vec::new();
        if post.publish_date.instant().is_some_and(&shows_date) {
            parts.push(short_time(&post.publish_date));
        }
        parts.push(optional_line(post.integration.name.as_deref()));
        if let (PostState::Draft, Some(status)) = (post.state, post.approval_status) {
            parts.push(review_in_words(status).to_string());
        }
        if post.takedown == Some(Takedown::Pending) {
            parts.push(say::commands::state_taking_down().to_string());
        }
        parts.push(post.id.to_string());
        lines.push(format!("• {}", dotted(parts)));
        lines.push(format!("  “{}”", one_line(&post.content_preview)));
        for detail in [&post.url, &post.error] {
            let detail = optional_line(detail.as_deref());
            if !detail.is_empty() {
                lines.push(format!("  {detail}"));
            }
        }
    }
    if list.next_page.is_some() {
        lines.push(format!("• {}", say::commands::and_more()));
    }
    Some(lines.join("\n"))
}

pub fn post(post: &PostDetails) -> String {
    let state = match post.state {
        _ if post.takedown == Some(Takedown::Pending) => say::commands::state_taking_down(),
        PostState::Draft => say::commands::state_draft(),
        PostState::Queue => say::commands::state_scheduled(),
        PostState::Publishing => say::commands::state_publishing(),
        PostState::ToPaste => say::commands::state_to_paste(),
        PostState::Published => say::commands::state_published(),
        PostState::Error => say::commands::state_not_sent(),
    };
    let headline = say::commands::post_headline(&post.group, &post.channel, state);
    let date = match post.publish_date() {
        Some(date) => short_time(date),
        None => say::no_value().to_string(),
    };
    let mut shown = Preview::new(headline).field(say::commands::label_date(), date);
    for item in &post.posts {
        shown = shown.field(say::label_text(), &item.content);
        for picture in &item.attachments {
            shown = shown.field(say::label_picture(), &picture.name);
        }
    }
    let mut details = Vec::new();
    if let Some(review) = &post.approval {
        shown = shown.field(
            say::commands::label_approval(),
            review_in_words(review.status),
        );
        details.push((say::commands::label_by(), &review.by));
        details.push((say::label_note(), &review.note));
    }
    details.push((say::commands::label_link(), &post.url));
    details.push((say::commands::label_error(), &post.error));
    for (label, value) in details {
        if let Some(value) = value {
            shown = shown.field(label, value);
        }
    }
    shown.in_full()
}

pub fn channels(list: &ChannelList) -> String {
    if list.channels.is_empty() {
        return say::commands::no_channels().to_string();
    }
    let mut lines = vec![say::commands::heading_channels().to_string()];
    for channel in &list.channels {
        let name = one_line(&channel.name);
        let platform = one_line(&channel.platform);
        let is_named_for_platform = platform.eq_ignore_ascii_case(&name);
        let mut parts = vec![name];
        if !is_named_for_platform {
            parts.push(platform);
        }
        parts.push(optional_line(channel.handle.as_deref()));
        if let Some(problem) = channel.problem {
            parts.push(problem_in_words(problem).to_string());
        }
        lines.push(format!("• {}", dotted(parts)));
    }
    lines.join("\n")
}

pub fn campaigns(list: &CampaignList, locale: Locale) -> String {
    let mut lines = Vec::new();
    for campaign in list.campaigns.iter().filter(|campaign| !campaign.archived) {
        let dates = dates(campaign.start_date.as_deref(), campaign.end_date.as_deref());
        lines.push(format!("• {}", dotted([one_line(&campaign.name), dates])));
    }
    if lines.is_empty() {
        return say::commands::no_campaigns().text(locale);
    }
    let heading = say::commands::heading_campaigns();
    let hint = say::commands::campaigns_hint().text(locale);
    format!("{heading}\n{}\n\n{hint}", lines.join("\n"))
}

fn dates(start: Option<&str>, end: Option<&str>) -> String {
    let from = start.map(|day| say::commands::from_day(&one_line(day)).to_string());
    let until = end.map(|day| say::commands::until_day(&one_line(day)).to_string());
    let ends: Vec<_> = from.into_iter().chain(until).collect();
    ends.join(" ")
}

pub fn campaign(campaign: &CampaignDashboard) -> String {
    let details = &campaign.details;
    let heading = say::commands::campaign_heading(&one_line(&campaign.name));
    let dates = dates(details.start_date.as_deref(), details.end_date.as_deref());
    let mut lines = vec![dotted([heading.to_string(), dates])];

    let posts = &campaign.posts_by_state;
    let counts =
        say::commands::campaign_posts(posts.published, posts.queue, posts.draft, posts.error);
    lines.push(counts.to_string());
    if posts.to_paste > 0 {
        lines.push(say::commands::campaign_to_paste(posts.to_paste).to_string());
    }
    if let Some(engagement) = &campaign.engagement {
        let likes = say::commands::likes(engagement.likes.total);
        let comments = say::commands::comments(engagement.comments.total);
        lines.push(say::commands::campaign_drew(likes, comments).to_string());
    } else {
        lines.push(say::no_figures_for_campaign().into());
    }
    for goal in &campaign.goals {
        let line = if goal.unmeasured {
            say::commands::campaign_unmeasured_goal(say::unmeasured_goal(goal.target, &goal.metric))
        } else {
            say::commands::campaign_goal(goal.current, goal.target, &goal.metric, goal.progress)
        };
        lines.push(line.to_string());
    }
    if let Some(top) = &campaign.top_post {
        lines.push(say::commands::campaign_best_post(&excerpt(&top.content_preview)).to_string());
    }
    for post in &campaign.next_posts {
        let time = short_time(&post.publish_date);
        let line = say::commands::campaign_next_post(&time, &excerpt(&post.content_preview));
        lines.push(line.to_string());
    }
    lines.join("\n")
}

pub fn inbox(list: &CommentList, locale: Locale) -> String {
    if list.comments.is_empty() {
        return say::commands::inbox_empty().text(locale);
    }
    let mut paragraphs = vec![say::commands::heading_inbox().to_string()];
    for comment in &list.comments {
        let heading = dotted([
            short_time(&comment.created_at),
            optional_line(comment.channel.name.as_deref()),
            comment.id.to_string(),
        ]);
        let under = say::commands::comment_under(&excerpt(&comment.post.content));
        let from = say::commands::comment_author(&one_line(&comment.untrusted.author));
        let words = block(&clip(&comment.untrusted.content, COMMENT_CHARS));
        paragraphs.push(format!("• {heading}\n{under}\n{from}{words}"));
    }
    let mut hint = say::commands::inbox_hint().text(locale);
    if list.next_cursor.is_some() {
        hint = format!("{}\n{hint}", say::commands::older_comments_follow());
    }
    paragraphs.push(hint);
    paragraphs.join("\n\n")
}

pub fn overview(overview: &AnalyticsOverview, days: u32) -> String {
    if overview.note.is_some() {
        return say::no_figures_for_days().into();
    }
    let mut lines = vec![say::commands::last_days(days).to_string()];
    for kpi in &overview.kpis {
        let mut line = say::commands::figure(&kpi.metric, kpi.total).to_string();
        if let (Some(percent), Some(before)) = (kpi.percentage_change, kpi.previous_total) {
            let change = say::commands::change_from(&format!("{percent:+}"), before);
            line = format!("{line} {change}");
        }
        lines.push(line);
    }
    if overview.by_channel.len() > 1 {
        lines.push(String::new());
        for channel in &overview.by_channel {
            let figures: Vec<_> = channel.kpis.iter().map(total_in_words).collect();
            lines.push(format!(
                "• {}: {}",
                one_line(&channel.name),
                spell::list(&figures)
            ));
        }
    }
    lines.join("\n")
}

fn total_in_words(kpi: &Kpi) -> String {
    let phrase = match kpi.metric {
        Metric::Impressions => say::commands::impressions(kpi.total),
        Metric::Likes => say::commands::likes(kpi.total),
        Metric::Comments => say::commands::comments(kpi.total),
        Metric::Shares => say::commands::shares(kpi.total),
        Metric::Followers => say::commands::followers(kpi.total),
    };
    phrase.to_string()
}

pub fn best_times(best: &BestTimes) -> String {
    if best.note.is_some() {
        return say::no_figures_for_best_time().into();
    }
    let mut lines = vec![say::commands::heading_best_times(&one_line(&best.timezone)).to_string()];
    for slot in best.best_slots.iter().take(BEST_SHOWN) {
        let time = format!("{:02}:00", slot.hour);
        let weekday = spell::weekday(Weekday::Sunday.wrapping_add(slot.day));
        let line = say::commands::best_time(&weekday, &time, slot.avg_engagement, slot.post_count);
        lines.push(format!("• {line}"));
    }
    lines.join("\n")
}
