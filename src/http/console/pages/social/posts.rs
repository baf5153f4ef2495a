//! The list of posts, and how any page shows a post's state and time.

use assent_social::{
    posts::{PostId, PostState, ReviewStatus, Takedown},
    tools::{
        names,
        read_posts::{PostList, PostSummary},
        results::OffsetTime,
    },
};
use serde_json::json;

use super::composer;
use crate::http::console::{
    parts::*,
    request::{Page, PageRequest, PageResult},
};

pub const NO_DATE: &str = "No date";
const TABS: [(&str, &str); 6] = [
    ("all", "All"),
    ("scheduled", "Scheduled"),
    ("draft", "Draft"),
    ("to_paste", "To paste"),
    ("published", "Published"),
    ("failed", "Failed"),
];

pub fn path(id: PostId) -> String {
    format!("/posts/{id}")
}

/// Shows where a post stands.
pub fn state_badge(
    state: PostState,
    review: Option<ReviewStatus>,
    takedown: Option<Takedown>,
) -> Html {
    match (state, review, takedown) {
        (.., Some(Takedown::Pending)) => badge(Tone::Info, "Taking down"),
        (.., Some(Takedown::Failed)) => badge(Tone::Bad, "Still up"),
        (PostState::Draft, Some(ReviewStatus::Pending), _) => badge(Tone::Warn, "To review"),
        (PostState::Draft, Some(ReviewStatus::Rejected), _) => badge(Tone::Bad, "Sent back"),
        (PostState::Draft, Some(ReviewStatus::Approved), _) => badge(Tone::Good, "Approved"),
        (PostState::Draft, None, _) => badge(Tone::Plain, "Draft"),
        (PostState::Queue, ..) => badge(Tone::Info, "Scheduled"),
        (PostState::Publishing, ..) => badge(Tone::Info, "Publishing"),
        (PostState::ToPaste, ..) => badge(Tone::Warn, "To paste"),
        (PostState::Published, ..) => badge(Tone::Good, "Published"),
        (PostState::Error, ..) => badge(Tone::Bad, "Failed"),
    }
}

/// A time from a social tool's result, as the console writes times.
pub fn shown_time(request: &PageRequest, time: &OffsetTime) -> String {
    time.instant()
        .map(|at| request.time(at))
        .unwrap_or_default()
}

pub fn table_of(request: &PageRequest, posts: &[PostSummary], otherwise: Html) -> Html {
    let rows = posts.iter().map(|post| {
        let text = if post.content_preview.is_empty() {
            "(no text)"
        } else {
            &post.content_preview
        };
        let when = if post.undated {
            soft(NO_DATE)
        } else {
            short(shown_time(request, &post.publish_date))
        };
        cells![
            link_as("quiet", &path(post.id), text),
            post.integration.name.as_ref(),
            when,
            state_badge(post.state, post.approval_status, post.takedown)
        ]
    });
    table(&["Post", "Channel", "When", "State"], rows, otherwise)
}

pub async fn list(request: &PageRequest) -> PageResult {
    let which = request.input.get("state").unwrap_or("all");
    let args = json!({ "state": which, "page": request.input.parsed::<u32>("page")? });
    let listed: PostList = request.read_as(names::LIST_POSTS, args).await?;
    let posts = &listed.posts;
    let filters =
        TABS.map(|(state, label)| (label.to_owned(), format!("?state={state}"), state == which));
    let next = listed
        .next_page
        .map(|page| format!("?state={which}&page={page}"));
    let nothing = empty(
        "No posts here",
        "Write one, ask the agent for one, or send `/post` to the bot.",
    );
    let ids: Vec<_> = posts.iter().map(|post| post.id).collect();
    let view = json!({ "view": "posts", "visiblePostIds": ids });
    let page = Page::new("Posts", "Drafts, what is scheduled, and what went out.")
        .tabs(tabs("State", filters));
    let body = html![
        card(table_of(request, posts, nothing)),
        next.map(|next| block("row", button_to(&next, "More")))
    ];
    request.show(
        page.buttons(composer::button(request).await?).view(view),
        body,
    )
}
