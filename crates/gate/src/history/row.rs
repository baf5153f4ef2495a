//! One action as an auditor reads it, put together from its entries in the audit log.

use assent_adapter::Verdict;
use assent_base::error::{Error, Result};
use assent_core::{audit::AuditEntry, tenancy::rooms::NamedRoom, time::when::rfc3339};
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::origin::Place;
use crate::{
    action::{ActionId, State},
    tool::Call,
};

pub(super) const PARKED: &str = "action.parked";
pub(super) const DECIDED: &str = "action.decided";
/// The `via` of a script's question.
const SCRIPT: &str = "script";

// The doc comments in this file's public types are published in the API's description.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ActionRow {
    #[schemars(with = "String")]
    pub id: ActionId,
    /// When it was asked for, at the org's offset.
    #[schemars(extend("format" = "date-time"))]
    pub at: String,
    /// Who asked. For a proposal, who took it up. For a question, whose token the script had.
    pub requester: Option<String>,
    /// The routine, script or stranger, if no member asked for it themselves.
    pub proposed_by: Option<String>,
    /// Such as `#ops (slack)`, `direct chat (telegram)`, `console` or `Claude (token)`.
    #[serde(rename = "where")]
    pub place: String,
    /// What the requester or the proposer wrote.
    pub words: Option<String>,
    pub steps: Vec<StepRow>,
    /// What counted as the first YES. Null if there was none.
    pub confirmation: Option<Confirmation>,
    /// The earlier action whose standing YES covered this one.
    pub standing_yes: Option<String>,
    /// Each person who said YES, in order. A token's owner is not among them if it ran unasked.
    pub approved_by: Vec<String>,
    pub declined_by: Option<String>,
    pub outcome: State,
    #[schemars(extend("format" = "date-time"))]
    pub ended_at: Option<String>,
    /// Why it ended, where its steps do not say it all.
    pub reason: Option<String>,
    /// Its words, arguments, notes and reason are left out: it was personal, or is not open to you.
    pub withheld: bool,
    /// The number of its first entry in the audit log.
    pub entry: i64,
    /// Its first YES names its requester.
    #[serde(skip)]
    is_open_proposal: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct StepRow {
    pub tool: String,
    /// Exactly as they were shown and would run.
    pub args: Value,
    /// `succeeded`, `failed`, `unknown`, `not_run`, or `left_out` by a YES that named other steps.
    /// Null until the action has ended.
    pub outcome: Option<String>,
    /// What its receipt said of its result, or the cause of its failure.
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Confirmation {
    /// An answer to its prompt in chat.
    Reply,
    /// A click in the console, or a request to the API.
    Click,
    /// A chat command that changes settings, which has no prompt.
    Command,
    /// The requester's earlier `yes for 30m`.
    Standing,
    /// Nobody was asked, since the token's scope lets this write run at once.
    Token,
}

#[derive(Deserialize)]
struct Parked {
    action: ActionId,
    via: String,
    place: Option<Place>,
    client: Option<String>,
    member: Option<String>,
    proposed_by: Option<String>,
    words: Option<String>,
    #[serde(default)]
    calls: Vec<Call>,
    /// In place of the calls, if they were personal.
    #[serde(default)]
    tools: Vec<String>,
    #[serde(default)]
    withheld: bool,
}

#[derive(Deserialize)]
struct Decided {
    verdict: Verdict,
    via: String,
    account: Option<String>,
    #[serde(default)]
    standing: Value,
}

fn detail_of<T: DeserializeOwned>(entry: &AuditEntry) -> Result<T> {
    T::deserialize(&entry.detail)
        .map_err(|cause| Error::unreadable(format!("audit entry {}: {cause}", entry.seq)))
}

fn text_of(value: &Value) -> Option<String> {
    let text = value.as_str().filter(|text| !text.is_empty());
    text.map(str::to_owned)
}

impl ActionRow {
    /// The row as it stands after the action's first entry.
    pub(super) fn begin(entry: &AuditEntry, rooms: &[NamedRoom], zone: &TimeZone) -> Result<Self> {
        let parked: Parked = detail_of(entry)?;
        let calls = parked.calls.into_iter().map(|call| (call.tool, call.args));
        let bare_tools = parked.tools.into_iter().map(|tool| (tool, Value::Null));
        let steps = calls.chain(bare_tools).map(|(tool, args)| StepRow {
            tool,
            args,
            outcome: None,
            note: None,
        });
        let place = parked.place.map(|place| place.describe(rooms));
        Ok(Self {
            id: parked.action,
            at: rfc3339(entry.at, zone),
            requester: entry.member().map(str::to_owned).or(parked.member),
            is_open_proposal: parked.proposed_by.is_some() && parked.via != SCRIPT,
            proposed_by: parked.proposed_by,
            place: match place.or(parked.client) {
                Some(place) => format!("{place} ({})", parked.via),
                None => parked.via,
            },
            words: parked.words,
            steps: steps.collect(),
            confirmation: None,
            standing_yes: None,
            approved_by: Vec::new(),
            declined_by: None,
            outcome: State::Parked,
            ended_at: None,
            reason: None,
            withheld: parked.withheld,
            entry: entry.seq,
        })
    }

    pub(super) fn add_decision(&mut self, entry: &AuditEntry) -> Result<()> {
        let decided: Decided = detail_of(entry)?;
        let name = entry.member().unwrap_or(&entry.actor).to_owned();
        if decided.verdict == Verdict::No {
            self.declined_by = Some(name);
            return Ok(());
        }
        if self.confirmation.is_some() {
            self.approved_by.push(name);
            return Ok(());
        }
        if self.is_open_proposal {
            self.requester = Some(name.clone());
        }
        self.standing_yes = text_of(&decided.standing["used"]["request"]);
        let confirmation = match decided.via.as_str() {
            _ if self.standing_yes.is_some() => Confirmation::Standing,
            _ if decided.account.is_some() => Confirmation::Reply,
            "token" => Confirmation::Token,
            "console" => Confirmation::Click,
            _ => Confirmation::Command,
        };
        self.confirmation = Some(confirmation);
        if confirmation != Confirmation::Token {
            self.approved_by.push(name);
        }
        Ok(())
    }

    pub(super) fn end(&mut self, entry: &AuditEntry, outcome: State, zone: &TimeZone) {
        self.outcome = outcome;
        self.ended_at = Some(rfc3339(entry.at, zone));
        self.reason = text_of(&entry.detail["why"]);
        for (position, step) in self.steps.iter_mut().enumerate() {
            // It is a word, or an object with that word as its one key.
            let logged = &entry.detail["steps"][position]["outcome"];
            let with_note = logged.as_object().and_then(|fields| fields.iter().next());
            step.outcome = text_of(logged).or(with_note.map(|(word, _)| word.clone()));
            step.note = with_note.and_then(|(_, note)| text_of(note));
        }
    }

    pub(super) fn withhold(&mut self) {
        self.withheld = true;
        self.words = None;
        self.reason = None;
        for step in &mut self.steps {
            step.args = Value::Null;
            step.note = None;
        }
    }
}
