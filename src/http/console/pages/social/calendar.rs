//! A week of posts.

use assent_gate::ToolResult;
use assent_social::tools::{
    names,
    read_posts::{PostList, PostSummary},
};
use jiff::{ToSpan, civil::Date, tz::TimeZone};
use serde_json::json;

use super::{composer, posts};
use crate::http::console::{
    parts::*,
    request::{Page, PageRequest, PageResult},
};

const PAGE: usize = 50;
const MOST_PAGES: usize = 10;

pub async fn show(request: &PageRequest) -> PageResult {
    let today = request.today();
    let zone = request.zone();
    let day: Date = request.input.parsed("week")?.unwrap_or(today);
    let monday = day.saturating_sub(day.weekday().to_monday_zero_offset().days());
    let sunday = monday.saturating_add(6.days());

    let (week, is_cut) = posts_between(request, monday, sunday).await?;
    let days: Html = monday
        .series(1.day())
        .take(7)
        .map(|day| day_column(day, day == today, &week, &zone))
        .collect();

    let go = |label, weeks: i32| {
        button_to(
            &format!("?week={}", monday.saturating_add(weeks.weeks())),
            label,
        )
    };
    let buttons = html![
        go("Earlier", -1),
        button_to("/calendar", "Today"),
        go("Later", 1),
        composer::button(request).await?
    ];
    let span = format!(
        "{} to {}",
        monday.strftime("%-d %B"),
        sunday.strftime("%-d %B %Y")
    );
    let ids: Vec<_> = week.iter().take(PAGE).map(|post| post.id).collect();
    let page = Page::new(
        "Calendar",
        format!("{span}, {} time", zone.iana_name().unwrap_or("UTC")),
    );
    let body = html![
        is_cut.then(|| notice(
            Tone::Warn,
            format!("Only the week's last {} posts are shown.", week.len())
        )),
        block("week", days),
        week.is_empty().then(|| note(
            "Nothing is planned this week. Write a post, or ask the agent to plan some."
        )),
    ];
    request.show(
        page.buttons(buttons)
            .view(json!({ "view": "calendar", "calendarWeek": monday, "visiblePostIds": ids })),
        body,
    )
}

/// The posts of those days, newest first, and whether there were too many to read them all.
async fn posts_between(
    request: &PageRequest,
    first: Date,
    last: Date,
) -> ToolResult<(Vec<PostSummary>, bool)> {
    let mut posts = Vec::new();
    for page in 1..=MOST_PAGES {
        let args = json!({ "startDate": first, "endDate": last, "limit": PAGE, "page": page });
        let listed: PostList = request.read_as(names::LIST_POSTS, args).await?;
        posts.extend(listed.posts);
        if listed.next_page.is_none() {
            return Ok((posts, false));
        }
    }
    Ok((posts, true))
}

fn day_column(day: Date, is_today: bool, week: &[PostSummary], zone: &TimeZone) -> Html {
    let entry = |post: &PostSummary| {
        let at = zone.to_datetime(post.publish_date.instant()?);
        if at.date() != day {
            return None;
        }
        let top = html![
            at.strftime("%H:%M · ").to_string(),
            post.integration.name.as_ref()
        ];
        let inside = html![
            element("small", "", top),
            element("p", "", &post.content_preview),
            posts::state_badge(post.state, post.approval_status, post.takedown)
        ];
        Some(link_as("entry", &posts::path(post.id), inside))
    };
    let entries: Html = week.iter().rev().filter_map(entry).collect();
    let name = html![
        day.strftime("%a ").to_string(),
        element("span", "", day.day().to_string())
    ];
    let class = if is_today { "today" } else { "" };
    element("section", class, html![element("h2", "", name), entries])
}
