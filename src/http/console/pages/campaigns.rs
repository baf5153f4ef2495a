//! Campaigns, and how each is doing.

use assent_gate::ToolResult;
use jiff::civil::Date;
use serde_json::{Value, json};

use super::posts;
use crate::http::console::{
    form::{Field, Form, capital},
    parts::*,
    request::{Page, PageRequest, PageResult, given},
};

const GOALS: [&str; 4] = ["posts", "impressions", "likes", "comments"];

/// For a post's form. It offers none where the tool is closed to the person.
pub async fn choice(request: &PageRequest) -> Field {
    let listed = request
        .read("campaignDashboard", json!({}))
        .await
        .unwrap_or_default();
    let running = items(&listed["campaigns"])
        .iter()
        .filter(|campaign| campaign["archived"] == false);
    Field::select(
        "campaign",
        "Campaign",
        running.map(|it| (plain(&it["id"]), plain(&it["name"]))),
    )
    .or_none("None")
}

fn day(date: &Value) -> Html {
    plain(date)
        .parse::<Date>()
        .ok()
        .map(|day| short(day.strftime("%-d %b %Y").to_string()))
        .into()
}

fn state(campaign: &Value) -> Html {
    if campaign["archived"] == true {
        badge(Tone::Plain, "Archived")
    } else {
        badge(Tone::Good, "Active")
    }
}

pub async fn list(request: &PageRequest) -> PageResult {
    let listed = request.read("campaignDashboard", json!({})).await?;
    let rows = items(&listed["campaigns"]).iter().map(|it| {
        let name = element(
            "strong",
            "",
            link_as(
                "quiet",
                &format!("/campaigns/{}", plain(&it["id"])),
                &it["name"],
            ),
        );
        cells![name, day(&it["startDate"]), day(&it["endDate"]), state(it)]
    });
    let nothing = empty(
        "No campaigns yet",
        "Make one to give a run of posts a name, goals and tagged links.",
    );
    let new = with_fields(request.form("/campaigns").primary(), &Value::Null)
        .dialog("New campaign", "Create");
    let cut = (listed["cutShort"] == true).then(|| note("Only the newest are listed."));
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
    let campaign = request
        .read("campaignDashboard", json!({ "id": request.id }))
        .await?;
    let listed = request
        .read(
            "listPosts",
            json!({ "campaignId": request.id, "limit": 50 }),
        )
        .await?;
    let details = &campaign["details"];
    let posts = items(&listed["posts"]);
    let count = |value: &Value| number(value.as_i64().unwrap_or(0));

    let states = [
        ("Published", "PUBLISHED"),
        ("Scheduled", "QUEUE"),
        ("Drafts", "DRAFT"),
    ];
    let states = states
        .map(|(label, state)| card(figure(label, count(&campaign["postsByState"][state]), "")));
    let engagement = campaign["engagement"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(metric, it)| {
            card(figure(
                &capital(metric),
                count(&it["total"]),
                format!("{} a post", it["average"]),
            ))
        });
    let goals = Html::from_iter(items(&campaign["goals"]).iter().map(|goal| {
        let label = capital(&plain(&goal["metric"]));
        let so_far = format!("{} of {}", count(&goal["current"]), count(&goal["target"]));
        let percent = goal["progress"].as_u64().unwrap_or(0) as u32;
        block(
            "",
            html![
                block("spread", html![&label, soft(so_far)]),
                meter(percent, &label)
            ],
        )
    }));
    let goals = if goals.is_empty() {
        empty("No goals", "Edit the campaign to set some.")
    } else {
        goals
    };
    let about = facts([
        ("State", state(&campaign)),
        ("Starts", day(&details["startDate"])),
        ("Ends", day(&details["endDate"])),
        ("About", (&details["description"]).into()),
        ("Client", (&details["client"]).into()),
        ("Project", (&details["project"]).into()),
        ("Tags", (&details["tags"]).into()),
        (
            "Links",
            (details["utmEnabled"] == true)
                .then_some("UTM tags are added")
                .into(),
        ),
    ]);
    let nothing = empty(
        "No posts yet",
        "Choose this campaign when you write a post, or on a post's page.",
    );
    let body = html![
        block(
            "figures",
            Html::from_iter(states.into_iter().chain(engagement))
        ),
        block(
            "beside",
            html![section("Goals", "", NOTHING, goals), card(about)]
        ),
        section(
            "Posts",
            "",
            NOTHING,
            posts::table_of(request, posts, nothing)
        ),
    ];

    let form = |verb| request.form(format!("/campaigns/{}/{verb}", plain(&campaign["id"])));
    let is_archived = campaign["archived"] == true;
    let buttons = html![
        with_fields(form("edit"), &campaign).dialog("Edit", "Save"),
        form("archive")
            .hidden("archived", !is_archived)
            .button(if is_archived { "Restore" } else { "Archive" }),
    ];
    let ids = Vec::from_iter(posts.iter().map(|post| &post["id"]));
    let view =
        json!({ "view": "campaign", "selectedCampaignId": campaign["id"], "visiblePostIds": ids });
    request.show(
        Page::new(plain(&campaign["name"]), "")
            .buttons(request.for_writers(buttons))
            .view(view),
        body,
    )
}

fn with_fields(form: Form, campaign: &Value) -> Form {
    let now = |key: &str| plain(&campaign["details"][key]);
    let goals = GOALS.map(|metric| {
        let goal = items(&campaign["goals"])
            .iter()
            .find(|goal| goal["metric"] == metric);
        Field::typed("number", metric, &format!("Goal: {metric}"))
            .maybe(goal.map(|goal| &goal["target"]))
    });
    let form = form.fields([
        Field::text("name", "Name")
            .value(plain(&campaign["name"]))
            .required(),
        Field::area("description", "About").value(now("description")),
        Field::typed("date", "starts", "Starts").value(now("startDate")),
        Field::typed("date", "ends", "Ends").value(now("endDate")),
        Field::checkbox(
            "utm",
            "Add UTM tags to its posts' links",
            now("utmEnabled") == "true",
        ),
    ]);
    form.more(goals).more([
        Field::text("client", "Client").value(now("client")),
        Field::text("project", "Project").value(now("project")),
        Field::text("tags", "Tags")
            .value(now("tags"))
            .hint("With commas between."),
    ])
}

/// A field that was left empty is null, which clears it.
fn fields(PageRequest { input, .. }: &PageRequest) -> ToolResult<Value> {
    let mut goals = Vec::new();
    for metric in GOALS {
        goals.extend(
            input
                .parsed::<u32>(metric)?
                .map(|target| json!({ "metric": metric, "target": target })),
        );
    }
    Ok(json!({
        "name": input.text("name"), "description": input.get("description"), "startDate": input.get("starts"),
        "endDate": input.get("ends"), "utmEnabled": input.has("utm"), "client": input.get("client"),
        "project": input.get("project"), "tags": input.list("tags", ','), "goals": goals,
    }))
}

pub async fn create(request: &PageRequest) -> PageResult {
    request
        .write("campaignCreate", given(fields(request)?), "/campaigns")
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
    changes["id"] = request
        .read("campaignDashboard", json!({ "id": request.id }))
        .await?["id"]
        .take();
    let page = format!("/campaigns/{}", plain(&changes["id"]));
    request.write("campaignUpdate", changes, &page).await
}
