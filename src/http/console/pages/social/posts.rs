//! The list of posts, one post, and the forms that change them.

use assent_gate::ToolResult;
use assent_media::FilePage;
use assent_social::{
    channels,
    metric::Metric,
    posts::{PostId, PostState, ReviewStatus},
    tools::{
        analytics_post::{DailyTotal, PostAnalytics, total_by},
        campaign_dashboard::CampaignList,
        names,
        read_posts::{PostDetails, PostList, PostSummary},
        results::OffsetTime,
    },
};
use jiff::ToSpan;
use serde_json::json;

use crate::http::console::{
    chart::chart,
    form::{Field, capital},
    parts::*,
    request::{Page, PageRequest, PageResult},
};

const WHEN: &str = "As you would say it: tomorrow 9am, fri 17:30, or 2027-03-05 09:00.";
const MORE_ITEMS: usize = 2;

pub fn path(id: PostId) -> String {
    format!("/posts/{id}")
}

/// Shows where a post stands.
pub fn state_badge(state: PostState, review: Option<ReviewStatus>) -> Html {
    match (state, review) {
        (PostState::Draft, Some(ReviewStatus::Pending)) => badge(Tone::Warn, "To review"),
        (PostState::Draft, Some(ReviewStatus::Rejected)) => badge(Tone::Bad, "Sent back"),
        (PostState::Draft, _) => badge(Tone::Plain, "Draft"),
        (PostState::Queue, _) => badge(Tone::Info, "Scheduled"),
        (PostState::Publishing, _) => badge(Tone::Info, "Publishing"),
        (PostState::Published, _) => badge(Tone::Good, "Published"),
        (PostState::Error, _) => badge(Tone::Bad, "Failed"),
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
        cells![
            link_as("quiet", &path(post.id), text),
            post.integration.name.as_ref(),
            short(shown_time(request, &post.publish_date)),
            state_badge(post.state, post.approval_status)
        ]
    });
    table(&["Post", "Channel", "When", "State"], rows, otherwise)
}

pub async fn list(request: &PageRequest) -> PageResult {
    let which = request.input.get("state").unwrap_or("all");
    let args = json!({ "state": which, "page": request.input.parsed::<u32>("page")? });
    let listed: PostList = request.read_as(names::LIST_POSTS, args).await?;
    let posts = &listed.posts;
    let states = ["all", "scheduled", "draft", "published", "failed"];
    let filters = states.map(|state| (capital(state), format!("?state={state}"), state == which));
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
    request.show(page.buttons(composer(request).await?).view(view), body)
}

/// The button and the form for a new post, or a link to add the first channel.
pub async fn composer(request: &PageRequest) -> ToolResult<Html> {
    let channels = channels::all(&mut request.store(), request.org().id).await?;
    if channels.is_empty() {
        return Ok(request
            .is_admin()
            .then(|| link_as("button primary", "/settings/channels/new", "Add a channel"))
            .into());
    }
    let pictures: FilePage = request
        .read_as("filesSearch", json!({ "type": "image" }))
        .await
        .unwrap_or_default();
    let pictures = pictures
        .files
        .into_iter()
        .map(|file| (file.id.to_string(), file.name));
    let kinds = [
        ("schedule", "Schedule it"),
        ("draft", "Save it as a draft"),
        ("now", "Publish it now"),
    ];
    let form = request.form("/posts").primary().fields([
        Field::select(
            "channel",
            "Channel",
            channels.iter().map(|channel| (channel.id, channel.title())),
        ),
        Field::area("text.0", "Text").required(),
        Field::select("type", "What to do", kinds),
        Field::text("date", "When").hint(format!(
            "{WHEN} Left empty, it takes the next free posting time."
        )),
    ]);
    let form = form.more([
        Field::select("picture", "Picture", pictures).or_none("None"),
        Field::text("alt", "What the picture shows"),
        campaign_choice(request).await,
    ]);
    let follow_ups =
        (1..=MORE_ITEMS).map(|n| Field::area(&format!("text.{n}"), &format!("Follow-up {n}")));
    Ok(request.for_writers(form.more(follow_ups).dialog("New post", "Confirm")))
}

pub async fn create(request: &PageRequest) -> PageResult {
    let input = &request.input;
    let mut first = json!({ "content": input.prose("text.0") });
    if let Some(picture) = input.get("picture") {
        first["attachments"] = json!([picture]);
        first["altTexts"] = json!(input.get("alt").as_slice());
    }
    let mut thread = vec![first];
    for n in 1..=MORE_ITEMS {
        let text = input.prose(&format!("text.{n}"));
        if !text.is_empty() {
            thread.push(json!({ "content": text }));
        }
    }
    let date = match input.text("type") {
        "now" => None,
        "schedule" => input.get("date").or(Some("next")),
        _ => input.get("date"),
    };
    let entry = json!({
        "integrationId": input.get("channel"),
        "type": input.text("type"),
        "date": date,
        "postsAndComments": thread,
        "campaignId": input.get("campaign"),
    });
    request
        .write(
            names::SCHEDULE_POST,
            json!({ "socialPost": [entry] }),
            "/posts",
        )
        .await
}

async fn read(request: &PageRequest) -> ToolResult<PostDetails> {
    request
        .read_as(names::GET_POST, json!({ "id": request.id }))
        .await
}

pub async fn show(request: &PageRequest) -> PageResult {
    let post = read(request).await?;
    let texts = post.posts.iter().map(|item| {
        let pictures = item
            .attachments
            .iter()
            .map(|attached| picture(&format!("/files/{}", attached.file), &attached.alt));
        block(
            "post",
            html![prose(&item.content), pictures.collect::<Html>()],
        )
    });
    let review = post.approval.as_ref();
    let state = state_badge(post.state, review.map(|review| review.status));
    let when = post.publish_date().map(|date| shown_time(request, date));
    let reviewer = review.and_then(|review| review.by.as_ref());
    let reviewers_note = review.and_then(|review| review.note.as_ref());
    let campaign = post
        .campaign_id
        .map(|id| link(&format!("/campaigns/{id}"), "Open the campaign"));
    let published = post.url.as_ref().map(|url| link(url, "Open the post"));
    let about = facts([
        ("State", state),
        ("When", when.into()),
        ("Campaign", campaign.into()),
        ("Reviewed by", reviewer.into()),
        ("Note", reviewers_note.into()),
        ("Link", published.into()),
    ]);
    let body = html![
        post.error.as_ref().map(|error| notice(Tone::Bad, error)),
        block("beside", html![card(texts.collect::<Html>()), card(about)]),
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
    request.show(
        page.buttons(request.for_writers(buttons(request, &post).await))
            .view(view),
        body,
    )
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

async fn buttons(request: &PageRequest, post: &PostDetails) -> Html {
    let form = |verb| request.form(format!("{}/{verb}", path(post.group)));
    let is_draft = post.state == PostState::Draft;
    let is_out = matches!(post.state, PostState::Published | PostState::Publishing);
    let texts = post.posts.iter().enumerate().map(|(n, item)| {
        let label = if n == 0 {
            "Text".to_owned()
        } else {
            format!("Follow-up {n}")
        };
        Field::area(&format!("text.{n}"), &label).value(&item.content)
    });
    let when = || Field::text("date", "When").hint(WHEN);
    let verdicts = [
        ("schedule", "Approve and schedule it"),
        ("approve", "Only approve it"),
        ("reject", "Send it back"),
    ];
    let review = [
        Field::select("verdict", "Decision", verdicts),
        when(),
        Field::text("note", "Note for the author"),
    ];
    let unqueue = (!is_draft).then(|| Field::checkbox("as_draft", "Make it a draft again", false));
    let live = is_out.then(|| Field::checkbox("live", "Also take it down from its network", false));
    let campaign = campaign_choice(request).await.maybe(post.campaign_id);
    html![
        is_draft.then(|| form("review")
            .hidden("seen", &post.version)
            .primary()
            .fields(review)
            .dialog("Review", "Confirm")),
        (!is_out).then(|| form("edit")
            .hidden("seen", &post.version)
            .fields(texts)
            .dialog("Edit", "Save")),
        (!is_out).then(|| form("move")
            .fields([when().required()])
            .fields(unqueue)
            .dialog("Move", "Move")),
        form("campaign")
            .fields([campaign])
            .dialog("Campaign", "Save"),
        form("delete").fields(live).confirm(
            "Delete",
            "It leaves the calendar, and is not published if it still waits."
        ),
    ]
}

/// Pictures stay with their items.
pub async fn edit(request: &PageRequest) -> PageResult {
    let post = read(request).await?;
    let mut thread = Vec::new();
    for (n, item) in post.posts.iter().enumerate() {
        let text = request.input.prose(&format!("text.{n}"));
        let files: Vec<_> = item
            .attachments
            .iter()
            .map(|picture| picture.file)
            .collect();
        let alts: Vec<_> = item
            .attachments
            .iter()
            .map(|picture| &picture.alt)
            .collect();
        if !text.is_empty() || !files.is_empty() {
            thread.push(json!({ "content": text, "attachments": files, "altTexts": alts }));
        }
    }
    let args = json!({ "id": request.id, "postsAndComments": thread });
    request
        .write(names::EDIT_POST, args, &path(post.group))
        .await
}

pub async fn reschedule(request: &PageRequest) -> PageResult {
    let args = json!({
        "id": request.id,
        "date": request.input.text("date"),
        "asDraft": request.input.has("as_draft"),
    });
    request
        .write(
            names::RESCHEDULE_POST,
            args,
            &path(read(request).await?.group),
        )
        .await
}

pub async fn review(request: &PageRequest) -> PageResult {
    let input = &request.input;
    let verdict = request.input.text("verdict");
    let args = json!({
        "postId": request.id,
        "schedule": verdict == "schedule",
        "reject": verdict == "reject",
        "note": input.get("note"),
        "date": input.get("date").filter(|_| verdict == "schedule"),
    });
    request
        .write(
            names::APPROVE_DRAFT,
            args,
            &path(read(request).await?.group),
        )
        .await
}

pub async fn tag(request: &PageRequest) -> PageResult {
    let post = read(request).await?;
    let (action, campaign) = match (request.input.get("campaign"), post.campaign_id) {
        (Some(chosen), _) => ("tag", chosen.to_owned()),
        (None, Some(former)) => ("untag", former.to_string()),
        (None, None) => return request.redirect(&path(post.group), "It is in no campaign."),
    };
    let args = json!({
        "campaignId": campaign,
        "action": action,
        "entityType": "post",
        "entityId": request.id,
    });
    request
        .write(names::CAMPAIGN_TAG, args, &path(post.group))
        .await
}

pub async fn delete(request: &PageRequest) -> PageResult {
    request
        .write(
            names::DELETE_POST,
            json!({ "group": request.id, "live": request.input.has("live") }),
            "/posts",
        )
        .await
}

/// The field for a post's campaign. It offers none where the tool is closed to the person.
async fn campaign_choice(request: &PageRequest) -> Field {
    let listed = request
        .read_as::<CampaignList>(names::CAMPAIGN_DASHBOARD, json!({}))
        .await;
    let campaigns = listed.map(|list| list.campaigns).unwrap_or_default();
    let running = campaigns.iter().filter(|campaign| !campaign.archived);
    let options = running.map(|campaign| (campaign.id, &campaign.name));
    Field::select("campaign", "Campaign", options).or_none("None")
}
