//! Campaigns, and how each is doing.

use assent_gate::ToolResult;
use assent_social::{
    campaigns::{CampaignDetails, Goal, GoalMetric},
    tools::{
        campaign_dashboard::{CampaignDashboard, CampaignList, GoalProgress},
        names,
        read_posts::PostList,
    },
};
use jiff::civil::Date;
use serde_json::{Value, json};

use super::posts;
use crate::http::console::{
    form::{Field, Form, capital},
    parts::*,
    request::{Page, PageRequest, PageResult, given},
};

const GOALS: [GoalMetric; 4] = [
    GoalMetric::Posts,
    GoalMetric::Likes,
    GoalMetric::Comments,
    GoalMetric::Impressions,
];

async fn read_list(request: &PageRequest) -> ToolResult<CampaignList> {
    request.read_as(names::CAMPAIGN_DASHBOARD, json!({})).await
}

async fn read_dashboard(request: &PageRequest) -> ToolResult<CampaignDashboard> {
    request
        .read_as(names::CAMPAIGN_DASHBOARD, json!({ "id": request.id }))
        .await
}

fn day(stored: Option<&str>) -> Html {
    let day = stored.and_then(|day| day.parse::<Date>().ok());
    day.map(|day| short(day.strftime("%-d %b %Y").to_string()))
        .into()
}

fn state_badge(is_archived: bool) -> Html {
    if is_archived {
        badge(Tone::Plain, "Archived")
    } else {
        badge(Tone::Good, "Active")
    }
}

pub async fn list(request: &PageRequest) -> PageResult {
    let listed = read_list(request).await?;
    let rows = listed.campaigns.iter().map(|campaign| {
        let name = link_as(
            "quiet",
            &format!("/campaigns/{}", campaign.id),
            &campaign.name,
        );
        cells![
            element("strong", "", name),
            day(campaign.start_date.as_deref()),
            day(campaign.end_date.as_deref()),
            state_badge(campaign.archived)
        ]
    });
    let nothing = empty(
        "No campaigns yet",
        "Make one to give a run of posts a name, goals and tagged links.",
    );
    let new = with_fields(
        request.form("/campaigns").primary(),
        "",
        &CampaignDetails::default(),
    )
    .dialog("New campaign", "Create");
    let cut = listed
        .cut_short
        .then(|| note("Only the newest are listed."));
    let page =
        Page::new("Campaigns", "Runs of posts with a goal.").view(json!({ "view": "campaigns" }));
    request.show(
        page.buttons(request.for_writers(new)),
        html![
            card(table(&["Name", "Starts", "Ends", "State"], rows, nothing)),
            cut
        ],
    )
}

pub async fn show(request: &PageRequest) -> PageResult {
    let campaign = read_dashboard(request).await?;
    let args = json!({ "campaignId": request.id, "limit": 50 });
    let listed: PostList = request.read_as(names::LIST_POSTS, args).await?;
    let posts = &listed.posts;
    let goals = if campaign.goals.is_empty() {
        empty("No goals", "Edit the campaign to set some.")
    } else {
        campaign.goals.iter().map(goal_meter).collect()
    };
    let about = about(&campaign);
    let cut = match listed.next_page {
        Some(_) => "Only the latest are listed.",
        None => "",
    };
    let nothing = empty(
        "No posts yet",
        "Choose this campaign when you write a post, or on a post's page.",
    );
    let body = html![
        block("figures", figure_cards(&campaign)),
        block(
            "beside",
            html![section("Goals", "", NOTHING, goals), card(about)]
        ),
        section(
            "Posts",
            cut,
            NOTHING,
            posts::table_of(request, posts, nothing)
        ),
    ];

    let form = |verb| request.form(format!("/campaigns/{}/{verb}", campaign.id));
    let is_archived = campaign.archived;
    let edit = form("edit").hidden("seen", &campaign.version);
    let buttons = html![
        with_fields(edit, &campaign.name, &campaign.details).dialog("Edit", "Save"),
        form("archive")
            .hidden("archived", !is_archived)
            .button(if is_archived { "Restore" } else { "Archive" }),
    ];
    let ids: Vec<_> = posts.iter().map(|post| post.id).collect();
    let view =
        json!({ "view": "campaign", "selectedCampaignId": campaign.id, "visiblePostIds": ids });
    request.show(
        Page::new(&campaign.name, "")
            .buttons(request.for_writers(buttons))
            .view(view),
        body,
    )
}

fn figure_cards(campaign: &CampaignDashboard) -> Html {
    let posts = &campaign.posts_by_state;
    let mut figures = vec![
        figure("Published", number(posts.published), ""),
        figure("Scheduled", number(posts.queue), ""),
        figure("Drafts", number(posts.draft), ""),
    ];
    for (label, count) in [("To paste", posts.to_paste), ("Failed", posts.error)] {
        if count > 0 {
            figures.push(figure(label, number(count), ""));
        }
    }
    if let Some(engagement) = &campaign.engagement {
        let metrics = [
            ("Likes", &engagement.likes),
            ("Comments", &engagement.comments),
        ];
        for (label, metric) in metrics {
            let average = format!("{:.1} a post", metric.average);
            figures.push(figure(label, number(metric.total), average));
        }
    }
    figures.into_iter().map(card).collect()
}

fn goal_meter(goal: &GoalProgress) -> Html {
    let label = capital(&goal.metric.to_string());
    if goal.unmeasured {
        let why = format!(
            "No channel reports them, so the goal of {} is not followed.",
            number(goal.target.into())
        );
        return block("spread", html![&label, soft(why)]);
    }
    let so_far = format!("{} of {}", number(goal.current), number(goal.target.into()));
    let percent = goal.progress.try_into().unwrap_or(0);
    let heading = block("spread", html![&label, soft(so_far)]);
    block("", html![heading, meter(percent, &label)])
}

fn about(campaign: &CampaignDashboard) -> Html {
    let details = &campaign.details;
    let links = (details.utm_enabled == Some(true)).then_some("UTM tags are added");
    facts([
        ("State", state_badge(campaign.archived)),
        ("Starts", day(details.start_date.as_deref())),
        ("Ends", day(details.end_date.as_deref())),
        ("About", details.description.as_ref().into()),
        ("Client", details.client.as_ref().into()),
        ("Project", details.project.as_ref().into()),
        ("Tags", tags(details).into()),
        ("Links", links.into()),
    ])
}

fn tags(details: &CampaignDetails) -> Option<String> {
    details.tags.as_ref().map(|tags| tags.join(", "))
}

fn goal_field(metric: GoalMetric, details: &CampaignDetails) -> Option<Field> {
    let mut goals = details.goals.iter().flatten();
    let target = goals
        .find(|goal| goal.metric == metric)
        .map(|goal| goal.target);
    let field =
        Field::typed("number", &metric.to_string(), &format!("Goal: {metric}")).maybe(target);
    match metric {
        GoalMetric::Posts => Some(field.hint("Scheduled and published posts count.")),
        _ if metric.is_measured() => Some(field),
        // It is shown only to a campaign that has it, so that it can be cleared.
        _ => target.map(|_| field.hint("No channel reports them. Empty this to drop the goal.")),
    }
}

fn with_fields(form: Form, name: &str, details: &CampaignDetails) -> Form {
    let goals = GOALS
        .into_iter()
        .filter_map(|metric| goal_field(metric, details));
    let tags_links = details.utm_enabled == Some(true);
    let form = form.fields([
        Field::text("name", "Name").value(name).required(),
        Field::area("description", "About").maybe(details.description.as_ref()),
        Field::typed("date", "starts", "Starts").maybe(details.start_date.as_ref()),
        Field::typed("date", "ends", "Ends").maybe(details.end_date.as_ref()),
        Field::checkbox("utm", "Add UTM tags to its posts' links", tags_links),
    ]);
    form.more(goals).more([
        Field::text("client", "Client").maybe(details.client.as_ref()),
        Field::text("project", "Project").maybe(details.project.as_ref()),
        Field::text("tags", "Tags")
            .maybe(tags(details))
            .hint("With commas between."),
    ])
}

/// A field that was left empty is null, which clears it.
fn fields(PageRequest { input, .. }: &PageRequest) -> ToolResult<Value> {
    let mut goals = Vec::new();
    for metric in GOALS {
        let target = input.parsed(&metric.to_string())?;
        goals.extend(target.map(|target| Goal { metric, target }));
    }
    Ok(json!({
        "name": input.text("name"),
        "description": input.prose("description"),
        "startDate": input.get("starts"),
        "endDate": input.get("ends"),
        "utmEnabled": input.has("utm"),
        "client": input.get("client"),
        "project": input.get("project"),
        "tags": input.list("tags", ','),
        "goals": goals,
    }))
}

pub async fn create(request: &PageRequest) -> PageResult {
    request
        .write(
            names::CAMPAIGN_CREATE,
            given(fields(request)?),
            "/campaigns",
        )
        .await
}

pub async fn edit(request: &PageRequest) -> PageResult {
    update(request, fields(request)?).await
}

pub async fn archive(request: &PageRequest) -> PageResult {
    update(
        request,
        json!({ "archived": request.input.text("archived") == "true" }),
    )
    .await
}

async fn update(request: &PageRequest, mut changes: Value) -> PageResult {
    let id = read_dashboard(request).await?.id;
    changes["id"] = json!(id);
    let page = format!("/campaigns/{id}");
    request.write(names::CAMPAIGN_UPDATE, changes, &page).await
}
