//! The form for a new post, and the fields that it shares with the forms that change one.

use assent_gate::{ToolError, ToolResult};
use assent_social::{
    campaigns::CampaignId,
    channels::{self, Channel},
    posts::NEXT_FREE,
    tools::{campaign_dashboard::CampaignList, names},
};
use serde_json::json;

use super::pictures::{self, Library};
use crate::http::console::{
    form::Field,
    parts::*,
    request::{PageRequest, PageResult},
};

pub(super) const WHEN: &str = "As you would say it: tomorrow 9am, fri 17:30, or 2027-03-05 09:00.";
const MORE_ITEMS: usize = 2;
/// Each channel's checkbox is named this, and then the channel's id.
const CHANNEL: &str = "channel.";

/// The button and the form for a new post, or a link to add the first channel.
pub async fn button(request: &PageRequest) -> ToolResult<Html> {
    let channels = channels::all(&mut request.store(), request.org().id).await?;
    if channels.is_empty() {
        return Ok(request
            .is_admin()
            .then(|| link_as("button primary", "/settings/channels/new", "Add a channel"))
            .into());
    }
    let is_only = channels.len() == 1;
    let boxes = channels.iter().map(|channel| channel_box(channel, is_only));
    let kinds = [
        ("schedule", "Schedule it"),
        ("draft", "Save it as a draft"),
        ("now", "Publish it now"),
    ];
    let when = format!(
        "{WHEN} Left empty, a scheduled post takes the next free posting time, and a draft has \
         no date."
    );
    let form = request.form("/posts").primary().fields(boxes).fields([
        Field::area("text.0", "Text").required(),
        Field::select("type", "What to do", kinds),
        Field::text("date", "When").hint(when),
    ]);
    let library = Library::read(request).await;
    let form = form.more([library.field(0, None), campaign_choice(request, None).await]);
    let follow_ups =
        (1..=MORE_ITEMS).map(|n| Field::area(&format!("text.{n}"), &format!("Follow-up {n}")));
    Ok(request.for_writers(
        form.more(follow_ups)
            .approves()
            .dialog("New post", "Confirm"),
    ))
}

fn channel_box(channel: &Channel, is_ticked: bool) -> Field {
    let title = channel.title();
    let label = match channel.problem() {
        Some(problem) if problem.posts_wait() => {
            format!("Post to {title} · {}: posts wait", problem.label())
        }
        Some(problem) => format!("Post to {title} · {}: drafts only", problem.label()),
        None => format!("Post to {title}"),
    };
    Field::checkbox(&format!("{CHANNEL}{}", channel.id), &label, is_ticked)
}

/// The field for a post's campaign. It offers the current campaigns, and the one that the post is
/// in.
pub(super) async fn campaign_choice(request: &PageRequest, own: Option<CampaignId>) -> Field {
    let listed = request
        .read_as::<CampaignList>(names::CAMPAIGN_DASHBOARD, json!({}))
        .await;
    let mut options = Vec::new();
    for campaign in listed.map(|list| list.campaigns).unwrap_or_default() {
        if !campaign.archived {
            options.push((campaign.id, campaign.name));
        } else if Some(campaign.id) == own {
            options.push((campaign.id, format!("{} (archived)", campaign.name)));
        }
    }
    // The list may be cut short, or closed to the person.
    if let Some(own) = own.filter(|own| options.iter().all(|(id, _)| id != own)) {
        options.push((own, "The one that it is in".to_owned()));
    }
    Field::select("campaign", "Campaign", options)
        .or_none("None")
        .maybe(own)
}

pub async fn create(request: &PageRequest) -> PageResult {
    let input = &request.input;
    let mut thread = Vec::new();
    for n in 0..=MORE_ITEMS {
        thread.extend(pictures::item_args(input, n));
    }
    if thread.is_empty() {
        return Err(ToolError::invalid("fill in the text"));
    }
    let date = match input.text("type") {
        "now" => None,
        "schedule" => input.get("date").or(Some(NEXT_FREE)),
        _ => input.get("date"),
    };
    let mut entries = Vec::new();
    for channel in input.ticked(CHANNEL) {
        entries.push(json!({
            "integrationId": channel,
            "type": input.text("type"),
            "date": date,
            "postsAndComments": thread,
            "campaignId": input.get("campaign"),
        }));
    }
    if entries.is_empty() {
        return Err(ToolError::invalid("tick at least one channel to post to"));
    }
    let args = json!({ "socialPost": entries });
    request.write(names::SCHEDULE_POST, args, "/posts").await
}
