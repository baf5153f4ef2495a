//! Which comments a person is looking at: the tab, the filters and the page. Every link and form on
//! the page keeps them.

use assent_core::tenancy::Member;
use assent_gate::ToolResult;
use assent_social::{
    channels,
    comments::CommentId,
    tools::{campaign_dashboard::CampaignList, names},
};
use serde_json::{Value, json};

use crate::http::console::{
    form::{Field, Form},
    input::Input,
    parts::*,
    request::PageRequest,
};

const HERE: &str = "/comments";
/// The hidden field in which a form carries the page's query.
const CARRIED: &str = "view";
const STATUSES: [(&str, &str); 3] = [
    ("needs_reply", "Needs a reply"),
    ("handled", "Handled"),
    ("ignored", "Ignored"),
];

/// Each is empty where it is not set.
#[derive(Clone)]
pub struct Filters {
    status: String,
    assignee: String,
    channel: String,
    campaign: String,
    /// The comment that the page before this one ended with.
    after: String,
}

impl Filters {
    pub fn of_query(query: &Input) -> Self {
        Self {
            status: query.get("status").unwrap_or(STATUSES[0].0).to_owned(),
            assignee: query.text("assignee").to_owned(),
            channel: query.text("channel").to_owned(),
            campaign: query.text("campaign").to_owned(),
            after: query.text("after").to_owned(),
        }
    }

    /// The filters that a form [carries](Self::carried_by).
    pub fn of_form(form: &Input) -> Self {
        let query = url::form_urlencoded::parse(form.text(CARRIED).as_bytes());
        Self::of_query(&Input(query.into_owned().collect()))
    }

    pub fn carried_by(&self, form: Form) -> Form {
        let address = self.address();
        let (_, query) = address.split_once('?').unwrap_or_default();
        form.hidden(CARRIED, query)
    }

    pub fn address(&self) -> String {
        let pairs = [
            ("status", self.status.as_str()),
            ("assignee", self.assignee.as_str()),
            ("channel", self.channel.as_str()),
            ("campaign", self.campaign.as_str()),
            ("after", self.after.as_str()),
        ];
        address(HERE, &pairs)
    }

    /// Whether anything but the tab leaves comments out.
    pub fn is_narrowed(&self) -> bool {
        [&self.assignee, &self.channel, &self.campaign, &self.after]
            .iter()
            .any(|value| !value.is_empty())
    }

    pub fn tool_args(&self) -> Value {
        let given = |value: &String| (!value.is_empty()).then(|| value.clone());
        json!({
            "status": self.status,
            "assigneeId": given(&self.assignee),
            "integrationIds": given(&self.channel).map(|channel| [channel]),
            "campaignIds": given(&self.campaign).map(|campaign| [campaign]),
            "cursor": given(&self.after),
        })
    }

    fn page_after(&self, after: impl ToString) -> Self {
        Self {
            after: after.to_string(),
            ..self.clone()
        }
    }

    pub fn tabs(&self) -> Html {
        let links = STATUSES.map(|(status, label)| {
            let tab = Self {
                status: status.to_owned(),
                ..self.page_after("")
            };
            (label.to_owned(), tab.address(), status == self.status)
        });
        tabs("Status", links)
    }

    pub fn page_buttons(&self, next: Option<CommentId>) -> Option<Html> {
        let is_first = self.after.is_empty();
        let buttons = html![
            (!is_first).then(|| button_to(&self.page_after("").address(), "Newest")),
            next.map(|last| button_to(&self.page_after(last).address(), "Older")),
        ];
        (!buttons.is_empty()).then(|| block("row", buttons))
    }

    pub async fn form(&self, request: &PageRequest, members: &[Member]) -> ToolResult<Html> {
        let mut channels = channels::all(&mut request.store(), request.org().id).await?;
        channels.retain(|channel| channel.network().is_ok_and(|it| it.info().reactions));
        let listed = request
            .read_as::<CampaignList>(names::CAMPAIGN_DASHBOARD, json!({}))
            .await;
        let campaigns = listed.map(|list| list.campaigns).unwrap_or_default();

        let me = request.member.id;
        let others = members.iter().filter(|member| member.id != me);
        let others = others.map(|member| (member.id, member.name.as_str()));
        let people = [(me, "Me")].into_iter().chain(others);
        let channels = channels.iter().map(|channel| (channel.id, &channel.name));
        let campaigns = campaigns
            .iter()
            .map(|campaign| (campaign.id, &campaign.name));
        let fields = [
            Field::select("assignee", "Assigned to", people)
                .or_none("Anyone or nobody")
                .value(&self.assignee),
            Field::select("channel", "Channel", channels)
                .or_none("All")
                .value(&self.channel),
            Field::select("campaign", "Campaign", campaigns)
                .or_none("All")
                .value(&self.campaign),
        ];
        let form = Form::new(HERE, None).hidden("status", &self.status);
        Ok(form.fields(fields).button("Filter"))
    }
}
