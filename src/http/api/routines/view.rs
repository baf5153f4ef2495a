//! A routine and its runs, as the API shows them.

use assent_ai::Usd;
use assent_routines::{Trigger, Webhooks, log::Entry, summary::Summary};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::http::api::Api;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Routine")]
pub struct RoutineView {
    pub name: String,
    /// With whose rights it reads. Null once that member has been removed.
    owner: Option<String>,
    /// Null for one in its owner's direct chat, and once its room has been removed.
    room: Option<String>,
    /// In words.
    starts: String,
    /// In words, without a tool's arguments.
    does: String,
    /// `active`, `paused`, `failing`, `no_owner`, `no_room`, `held` or `finished`.
    status: String,
    /// Its next three times, if it has a schedule and is active.
    #[schemars(with = "Vec<String>")]
    next: Vec<Timestamp>,
    last_run: Option<RunView>,
    /// The address of its webhook, if it has one.
    url: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "RoutineRun")]
pub struct RunView {
    pub id: String,
    #[schemars(with = "String", extend("format" = "date-time"))]
    at: Timestamp,
    /// `schedule`, `by_hand`, `event`, `alert`, `resolution` or `message`.
    cause: String,
    /// The event, or the due time.
    subject: String,
    /// Such as `queued`, `answered`, `proposed`, `nothing`, `failed` or `skipped`.
    outcome: String,
    remark: Option<String>,
    /// Null if a model's price is unknown.
    cost: Option<Usd>,
    /// The id of the action that it proposed.
    action: Option<String>,
}

impl RoutineView {
    pub fn of(summary: Summary, api: &Api) -> Self {
        let routine = summary.routine;
        let has_webhook = matches!(routine.definition.trigger, Trigger::Webhook(_));
        let url = api.base_url.join(&Webhooks::path(routine.id)).ok();
        let description = summary.description;
        Self {
            name: description.name,
            owner: description.owner,
            room: description.room,
            starts: description.starts.into(),
            does: description.does.into(),
            status: description.status.to_string(),
            next: summary.next_times,
            last_run: summary.last_run.map(RunView::from),
            url: url.filter(|_| has_webhook).map(String::from),
        }
    }
}

impl From<Entry> for RunView {
    fn from(entry: Entry) -> Self {
        Self {
            id: entry.id.to_string(),
            at: entry.at,
            cause: entry.cause.to_string(),
            subject: entry.subject,
            outcome: entry.outcome.to_string(),
            remark: entry.remark,
            cost: entry.cost,
            action: entry.action.map(String::from),
        }
    }
}
