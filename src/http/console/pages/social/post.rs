//! One post: its text, how it stands, and its figures.

use assent_social::{
    metric::Metric,
    posts::{PostState, Takedown},
    tools::{
        analytics_post::{DailyTotal, PostAnalytics, total_by},
        names,
        read_posts::{PostDetails, ThreadItem},
    },
};
use jiff::ToSpan;
use serde_json::json;

use super::{
    post_changes, post_dialogs,
    posts::{NO_DATE, shown_time, state_badge},
};
use crate::http::{
    advice,
    console::{
        chart::chart,
        parts::*,
        request::{Page, PageRequest, PageResult},
    },
    page::sentence,
};

pub async fn show(request: &PageRequest) -> PageResult {
    let post = post_changes::read(request).await?;
    let texts: Html = post.posts.iter().map(item).collect();
    let body = html![
        standing(&post),
        block("beside", html![card(texts), card(about(request, &post))]),
        figures(request).await,
    ];
    let view = json!({
        "view": "post",
        "currentPostId": post.group,
        "selectedCampaignId": post.campaign_id,
    });
    let page = Page::new(
        format!("Post on {}", post.channel),
        format!("`{}`", post.group),
    );
    let buttons = request.for_writers(post_dialogs::all(request, &post).await);
    request.show(page.buttons(buttons).view(view), body)
}

fn item(item: &ThreadItem) -> Html {
    let pictures = item.attachments.iter().map(|attached| {
        if item.removed_files.contains(&attached.file) {
            let words = format!("{} was removed from the library.", attached.name);
            element("p", "soft", words)
        } else {
            picture(&format!("/files/{}", attached.file), &attached.alt)
        }
    });
    let copy = (item.state == PostState::ToPaste && !item.content.is_empty())
        .then(|| block("row", copy_button(&item.content)));
    let inside = html![prose(&item.content), pictures.collect::<Html>(), copy];
    block("post", inside)
}

/// What went wrong with the post, or what it waits for.
fn standing(post: &PostDetails) -> Option<Html> {
    let channel = &post.channel;
    if let Some(error) = &post.error {
        let words = sentence(&advice::for_page(error));
        let url = post.url.as_ref().filter(|_| post.takedown.is_some());
        let remove = url.map(|url| html![" ", link(url, format!("Remove it on {channel}")), "."]);
        return Some(notice(Tone::Bad, html![words, remove]));
    }
    let words = if post.takedown == Some(Takedown::Pending) {
        format!("It is being taken down from {channel}, and is deleted here once that is done.")
    } else if post.state == PostState::ToPaste {
        format!("It is due. Paste it on {channel}, and then mark it as published.")
    } else {
        return None;
    };
    Some(notice(Tone::Info, words))
}

fn about(request: &PageRequest, post: &PostDetails) -> Html {
    let review = post.approval.as_ref();
    let status = review.map(|review| review.status);
    let date = match post.publish_date() {
        Some(date) => shown_time(request, date),
        None => NO_DATE.to_owned(),
    };
    let date_label = if post.state == PostState::Draft && !post.undated {
        "Planned for"
    } else {
        "When"
    };
    let reviewer = review.and_then(|review| review.by.as_ref());
    let reviewers_note = review.and_then(|review| review.note.as_ref());
    let campaign = post
        .campaign_id
        .map(|id| link(&format!("/campaigns/{id}"), "Open the campaign"));
    let published = post.url.as_ref().map(|url| link(url, "Open the post"));
    facts([
        ("State", state_badge(post.state, status, post.takedown)),
        (date_label, date.into()),
        ("Campaign", campaign.into()),
        ("Reviewed by", reviewer.into()),
        ("Note", reviewers_note.into()),
        ("Link", published.into()),
    ])
}

/// A card for each of the post's metrics, if it has any.
async fn figures(request: &PageRequest) -> Option<Html> {
    let args = json!({ "postId": request.id });
    let figures: PostAnalytics = request.read_as(names::ANALYTICS_POST, args).await.ok()?;
    let cards: Html = figures
        .metrics
        .iter()
        .filter_map(|(metric, totals)| metric_card(*metric, totals))
        .collect();
    (!cards.is_empty()).then(|| block("grid", cards))
}

fn metric_card(metric: Metric, totals: &[DailyTotal]) -> Option<Html> {
    let first = totals.first()?.date;
    let latest = totals.last()?;
    let mut days = Vec::new();
    for day in first.series(1.day()).take_while(|day| *day <= latest.date) {
        days.push((day, total_by(totals, day).map(|total| total as f64)));
    }
    let label = metric.label();
    let drawn =
        (first < latest.date).then(|| chart(label, &days, true, |value| number(value as i64)));
    Some(card(html![figure(label, number(latest.value), ""), drawn]))
}
