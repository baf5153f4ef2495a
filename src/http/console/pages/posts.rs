//! The list of posts, one post, and the forms that change them.

use assent_gate::ToolResult;
use assent_social::channels;
use jiff::{ToSpan, civil::Date};
use serde_json::{Value, json};

use super::campaigns;
use crate::http::console::{
    chart::chart,
    form::{Field, capital},
    parts::*,
    request::{Page, PageRequest, PageResult},
};

const WHEN: &str = "As you would say it: tomorrow 9am, fri 17:30, or 2027-03-05 09:00.";
const MORE_ITEMS: usize = 2;

pub fn path(id: &Value) -> String {
    format!("/posts/{}", plain(id))
}

/// Where a post stands, given a row of `listPosts` or the result of `getPost`.
pub fn state(post: &Value) -> (Tone, &'static str) {
    let verdict = post["approvalStatus"]
        .as_str()
        .or(post["approval"]["status"].as_str());
    match (post["state"].as_str().unwrap_or_default(), verdict) {
        ("DRAFT", Some("pending")) => (Tone::Warn, "To review"),
        ("DRAFT", Some("rejected")) => (Tone::Bad, "Sent back"),
        ("DRAFT", _) => (Tone::Plain, "Draft"),
        ("QUEUE", _) => (Tone::Info, "Scheduled"),
        ("PUBLISHING", _) => (Tone::Info, "Publishing"),
        ("PUBLISHED", _) => (Tone::Good, "Published"),
        _ => (Tone::Bad, "Failed"),
    }
}

pub fn table_of(request: &PageRequest, posts: &[Value], otherwise: Html) -> Html {
    let rows = posts.iter().map(|post| {
        let (tone, state) = state(post);
        let text = plain(&post["contentPreview"]);
        let text = link_as(
            "quiet",
            &path(&post["id"]),
            if text.is_empty() { "(no text)" } else { &text },
        );
        cells![
            text,
            &post["integration"]["name"],
            short(request.time_of(&post["publishDate"])),
            badge(tone, state)
        ]
    });
    table(&["Post", "Channel", "When", "State"], rows, otherwise)
}

pub async fn list(request: &PageRequest) -> PageResult {
    let which = request.input.get("state").unwrap_or("all");
    let listed = request
        .read(
            "listPosts",
            json!({ "state": which, "page": request.input.parsed::<u32>("page")? }),
        )
        .await?;
    let posts = items(&listed["posts"]);
    let states = ["all", "scheduled", "draft", "published", "failed"];
    let filters = states.map(|state| (capital(state), format!("?state={state}"), state == which));
    let next = listed["nextPage"]
        .as_u64()
        .map(|page| format!("?state={which}&page={page}"));
    let nothing = empty(
        "No posts here",
        "Write one, ask the agent for one, or send `/post` to the bot.",
    );
    let view = json!({ "view": "posts", "visiblePostIds": Vec::from_iter(posts.iter().map(|post| &post["id"])) });
    let page = Page::new("Posts", "Drafts, what is scheduled, and what went out.")
        .tabs(tabs("State", filters));
    let body = html![
        card(table_of(request, posts, nothing)),
        next.map(|next| block("row", button_to(&next, "More")))
    ];
    request.show(page.buttons(composer(request).await?).view(view), body)
}

pub async fn composer(request: &PageRequest) -> ToolResult<Html> {
    let channels = channels::all(&mut request.store(), request.org().id).await?;
    if channels.is_empty() {
        return Ok(request
            .is_admin()
            .then(|| link_as("button primary", "/settings/channels/new", "Add a channel"))
            .into());
    }
    let pictures = request
        .read("filesSearch", json!({ "type": "image" }))
        .await
        .unwrap_or_default();
    let pictures = items(&pictures["files"])
        .iter()
        .map(|file| (plain(&file["id"]), plain(&file["name"])));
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
        campaigns::choice(request).await,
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
        first["altTexts"] = json!(Vec::from_iter(input.get("alt")));
    }
    let texts = (1..=MORE_ITEMS)
        .map(|n| input.prose(&format!("text.{n}")))
        .filter(|text| !text.is_empty());
    let thread = Vec::from_iter(
        [first]
            .into_iter()
            .chain(texts.map(|text| json!({ "content": text }))),
    );
    let date = match input.text("type") {
        "now" => None,
        "schedule" => input.get("date").or(Some("next")),
        _ => input.get("date"),
    };
    let entry = json!({
        "integrationId": input.get("channel"), "type": input.text("type"), "date": date, "postsAndComments": thread,
        "campaignId": input.get("campaign"),
    });
    request
        .write(
            "schedulePostTool",
            json!({ "socialPost": [entry] }),
            "/posts",
        )
        .await
}

async fn read(request: &PageRequest) -> ToolResult<Value> {
    request.read("getPost", json!({ "id": request.id })).await
}

pub async fn show(request: &PageRequest) -> PageResult {
    let post = read(request).await?;
    let (tone, state) = state(&post);
    let thread = items(&post["posts"]);
    let texts = thread.iter().map(|item| {
        let pictures = items(&item["attachments"]).iter();
        let pictures = pictures.map(|it| {
            picture(
                &format!("/files/{}", plain(&it["file"])),
                &plain(&it["alt"]),
            )
        });
        block(
            "post",
            html![prose(&item["content"]), Html::from_iter(pictures)],
        )
    });
    let url = post["url"].as_str();
    let approval = &post["approval"];
    let campaign = post["campaignId"]
        .as_str()
        .map(|id| link(&format!("/campaigns/{id}"), "Open the campaign"));
    let about = facts([
        ("State", badge(tone, state)),
        (
            "When",
            request.time_of(&post["posts"][0]["publishDate"]).into(),
        ),
        ("Campaign", campaign.into()),
        ("Reviewed by", (&approval["by"]).into()),
        ("Note", (&approval["note"]).into()),
        ("Link", url.map(|url| link(url, "Open the post")).into()),
    ]);
    let body = html![
        post["error"].as_str().map(|error| notice(Tone::Bad, error)),
        block("beside", html![card(Html::from_iter(texts)), card(about)]),
        figures(request).await,
    ];
    let view = json!({ "view": "post", "currentPostId": post["group"], "selectedCampaignId": post["campaignId"] });
    let page = Page::new(
        format!("Post on {}", plain(&post["channel"])),
        format!("`{}`", plain(&post["group"])),
    );
    request.show(
        page.buttons(request.for_writers(buttons(request, &post).await))
            .view(view),
        body,
    )
}

/// Nothing, for a post that has none.
async fn figures(request: &PageRequest) -> Option<Html> {
    let figures = request
        .read("analyticsPost", json!({ "postId": request.id }))
        .await
        .ok()?;
    let charts = figures["metrics"]
        .as_object()?
        .iter()
        .filter_map(|(metric, points)| {
            let point = |point: &Value| {
                Some((
                    plain(&point["date"]).parse::<Date>().ok()?,
                    point["value"].as_i64()?,
                ))
            };
            let points = Vec::from_iter(items(points).iter().filter_map(point));
            let label = capital(metric);
            let (first, _) = *points.first()?;
            let (last, total) = *points.last()?;
            let by = |day| {
                (
                    day,
                    points
                        .iter()
                        .rfind(|(at, _)| *at <= day)
                        .map(|(_, value)| *value as f64),
                )
            };
            let days = Vec::from_iter(first.series(1.day()).take_while(|day| *day <= last).map(by));
            let drawn =
                (first < last).then(|| chart(&label, &days, true, |value| number(value as i64)));
            Some(card(html![figure(&label, number(total), ""), drawn]))
        });
    Some(Html::from_iter(charts))
        .filter(|charts| !charts.is_empty())
        .map(|charts| block("grid", charts))
}

async fn buttons(request: &PageRequest, post: &Value) -> Html {
    let form = |verb| request.form(format!("{}/{verb}", path(&post["group"])));
    let is_draft = post["state"] == "DRAFT";
    let is_out = post["state"] == "PUBLISHED" || post["state"] == "PUBLISHING";
    let texts = items(&post["posts"]).iter().enumerate().map(|(n, item)| {
        let label = if n == 0 {
            "Text".to_owned()
        } else {
            format!("Follow-up {n}")
        };
        Field::area(&format!("text.{n}"), &label).value(plain(&item["content"]))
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
    let campaign = campaigns::choice(request)
        .await
        .value(plain(&post["campaignId"]));
    html![
        is_draft.then(|| form("review")
            .hidden("seen", plain(&post["version"]))
            .primary()
            .fields(review)
            .dialog("Review", "Confirm")),
        (!is_out).then(|| form("edit")
            .hidden("seen", plain(&post["version"]))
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
    let thread = items(&post["posts"])
        .iter()
        .enumerate()
        .filter_map(|(n, item)| {
            let of = |key| {
                Vec::from_iter(
                    items(&item["attachments"])
                        .iter()
                        .map(|picture| plain(&picture[key])),
                )
            };
            let text = request.input.prose(&format!("text.{n}"));
            let files = of("file");
            (!text.is_empty() || !files.is_empty())
                .then(|| json!({ "content": text, "attachments": files, "altTexts": of("alt") }))
        });
    let args = json!({ "id": request.id, "postsAndComments": Vec::from_iter(thread) });
    request.write("editPost", args, &path(&post["group"])).await
}

pub async fn reschedule(request: &PageRequest) -> PageResult {
    let args = json!({ "id": request.id, "date": request.input.text("date"), "asDraft": request.input.has("as_draft") });
    request
        .write(
            "reschedulePost",
            args,
            &path(&read(request).await?["group"]),
        )
        .await
}

pub async fn review(request: &PageRequest) -> PageResult {
    let input = &request.input;
    let verdict = request.input.text("verdict");
    let args = json!({
        "postId": request.id, "schedule": verdict == "schedule", "reject": verdict == "reject", "note": input.get("note"),
        "date": input.get("date").filter(|_| verdict == "schedule"),
    });
    request
        .write("approveDraft", args, &path(&read(request).await?["group"]))
        .await
}

pub async fn tag(request: &PageRequest) -> PageResult {
    let post = read(request).await?;
    let (action, campaign) = match (request.input.get("campaign"), post["campaignId"].as_str()) {
        (Some(chosen), _) => ("tag", chosen),
        (None, Some(former)) => ("untag", former),
        (None, None) => return request.redirect(&path(&post["group"]), "It is in no campaign."),
    };
    let args = json!({ "campaignId": campaign, "action": action, "entityType": "post", "entityId": request.id });
    request
        .write("campaignTag", args, &path(&post["group"]))
        .await
}

pub async fn delete(request: &PageRequest) -> PageResult {
    request
        .write(
            "deletePost",
            json!({ "group": request.id, "live": request.input.has("live") }),
            "/posts",
        )
        .await
}
