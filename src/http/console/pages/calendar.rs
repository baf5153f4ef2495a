//! A week of posts.

use jiff::{Timestamp, ToSpan, civil::Date};
use serde_json::{Value, json};

use super::posts;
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

    let mut week = Vec::new();
    let mut is_cut = false;
    for page in 1..=MOST_PAGES {
        let args = json!({ "startDate": monday, "endDate": sunday, "limit": PAGE, "page": page });
        let listed = request.read("listPosts", args).await?;
        week.extend_from_slice(items(&listed["posts"]));
        is_cut = !listed["nextPage"].is_null();
        if !is_cut {
            break;
        }
    }
    let local = |post: &Value| {
        plain(&post["publishDate"])
            .parse::<Timestamp>()
            .ok()
            .map(|at| zone.to_datetime(at))
    };
    let days = monday.series(1.day()).take(7).map(|day| {
        let theirs = week
            .iter()
            .rev()
            .filter_map(|post| Some((post, local(post).filter(|at| at.date() == day)?)));
        let entries = theirs.map(|(post, at)| {
            let (tone, state) = posts::state(post);
            let top = html![
                at.strftime("%H:%M · ").to_string(),
                &post["integration"]["name"]
            ];
            let inside = html![
                element("small", "", top),
                element("p", "", &post["contentPreview"]),
                badge(tone, state)
            ];
            link_as("entry", &posts::path(&post["id"]), inside)
        });
        let name = html![
            day.strftime("%a ").to_string(),
            element("span", "", day.day().to_string())
        ];
        element(
            "section",
            if day == today { "today" } else { "" },
            html![element("h2", "", name), Html::from_iter(entries)],
        )
    });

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
        posts::composer(request).await?
    ];
    let span = format!(
        "{} to {}",
        monday.strftime("%-d %B"),
        sunday.strftime("%-d %B %Y")
    );
    let ids = Vec::from_iter(week.iter().take(PAGE).map(|post| &post["id"]));
    let page = Page::new(
        "Calendar",
        format!("{span}, {} time", zone.iana_name().unwrap_or("UTC")),
    );
    let body = html![
        is_cut.then(|| notice(
            Tone::Warn,
            format!("Only the week's last {} posts are shown.", week.len())
        )),
        block("week", Html::from_iter(days)),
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
