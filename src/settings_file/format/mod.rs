//! What a file of settings holds. The doc comments here are the descriptions in its JSON Schema.
//!
//! Whatever has its default is left out, so an entry has one spelling, and two can be compared.

mod secret_text;
mod tools;
mod values;

use std::{collections::BTreeMap, ops::Not};

use assent_ai::guardrails::{Concern, GuardrailAction, Sensitivity};
use assent_core::tenancy::Role;
use schemars::{JsonSchema, generate::SchemaSettings};
pub use secret_text::{Part, Reference, SecretText, SecretValue, split_scheme};
use serde::{Deserialize, Serialize};
pub use tools::{ImportEntry, NamedValues, ServerEntry, ToolEntry};
pub use values::{AnyCase, Count, Length, Money, People, Scalar, Text};

/// The JSON Schema of the file, in the draft that editors know best.
pub fn schema() -> serde_json::Value {
    let generator = SchemaSettings::draft07().into_generator();
    generator.into_root_schema_for::<Settings>().to_value()
}

/// One org's settings, as `assent export` writes them and `assent apply` reads them.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "assent: an org's settings")]
pub struct Settings {
    /// The org's name. The file is applied to no other.
    pub org: String,
    /// The zone that its times are read and shown in, such as Europe/Berlin. The default is UTC.
    pub timezone: Option<String>,
    /// The language of what the bot says, such as ja. The default is en.
    pub language: Option<String>,
    /// The org's people, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub members: BTreeMap<String, MemberEntry>,
    /// Each group's members. A policy names a group as @NAME.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub groups: BTreeMap<String, Vec<String>>,
    /// The groups in chat that the org has named.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub rooms: BTreeMap<String, RoomEntry>,
    /// The org's own programs and HTTP calls.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tools: BTreeMap<String, ToolEntry>,
    /// APIs that are imported from an OpenAPI description.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub imports: BTreeMap<String, ImportEntry>,
    /// MCP servers.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub servers: BTreeMap<String, ServerEntry>,
    /// Who may call a tool, and who else must approve it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub policies: Vec<PolicyEntry>,
    pub firewall: Option<Firewall>,
    /// The cap on all that the org spends on models.
    pub budget: Option<BudgetEntry>,
    /// Caps on single providers, by the provider's name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub provider_budgets: BTreeMap<String, BudgetEntry>,
    pub guardrails: Option<Guardrails>,
    /// Saved prompts, which people send with /prompt NAME.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub prompts: BTreeMap<String, Text>,
    /// The org's own instructions for the agent's roles.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub templates: BTreeMap<String, Text>,
    /// Work that starts by itself, and speaks in a room.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub routines: BTreeMap<String, RoutineEntry>,
}

impl Settings {
    /// How many entries each section has.
    pub fn sizes(&self) -> [(&'static str, usize); 14] {
        let firewall = self.firewall.iter();
        let patterns = firewall.map(|it| it.allow.len() + it.deny.len());
        let guardrails = self.guardrails.iter();
        let stages = guardrails.flat_map(|it| [&it.input, &it.tool_results, &it.output]);
        [
            ("members", self.members.len()),
            ("groups", self.groups.len()),
            ("rooms", self.rooms.len()),
            ("tools", self.tools.len()),
            ("imports", self.imports.len()),
            ("servers", self.servers.len()),
            ("policies", self.policies.len()),
            ("firewall", patterns.sum()),
            ("budget", usize::from(self.budget.is_some())),
            ("provider_budgets", self.provider_budgets.len()),
            ("guardrails", stages.flatten().count()),
            ("prompts", self.prompts.len()),
            ("templates", self.templates.len()),
            ("routines", self.routines.len()),
        ]
    }
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MemberEntry {
    /// The default is member.
    pub role: Option<AnyCase<Role>>,
    /// Their own time zone, if it is not the org's.
    pub timezone: Option<String>,
    /// Their own language, if it is not the org's.
    pub language: Option<String>,
    /// False for someone who joined by themselves, and cannot second yet.
    pub confirmed: Option<bool>,
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RoomEntry {
    /// The name of the bot that is in it.
    pub bot: String,
    /// The platform's id for it, as `!room` shows it.
    pub id: Scalar,
    /// The only tools that may be used there: names, or patterns such as infra__*.
    pub tools: Option<Vec<String>>,
    /// Standing guidance for the agent there.
    pub instructions: Option<Text>,
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyEntry {
    /// A tool's name, or a pattern such as infra__*.
    pub tool: String,
    /// Only for calls in which an argument could have a value, such as service=billing.
    pub when: Option<String>,
    /// How many people must say YES to a write, the requester among them. The default is 1.
    #[schemars(range(min = 1, max = 10))]
    pub approvals: Option<Count>,
    /// Who may be the others. The default is admin.
    pub seconders: Option<People>,
    /// Who may call it at all. The default is viewer.
    pub callers: Option<People>,
    /// How long it waits for the others, or for the requester where there are none.
    pub wait: Option<Length>,
    /// The only rooms in which it may be used.
    pub rooms: Option<Vec<String>>,
    /// The room in which the others are asked to approve.
    pub ask_in: Option<String>,
    /// The longest that a requester may answer `yes for …`.
    pub standing: Option<Length>,
}

/// Which tools the org may call at all.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Firewall {
    /// Once anything is allowed, all else is denied.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allow: Vec<String>,
    /// These are denied, whatever allows them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deny: Vec<String>,
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BudgetEntry {
    pub daily: Option<Money>,
    pub monthly: Option<Money>,
    /// The percentage of a cap at which the admins are told. The default is 80.
    #[schemars(range(min = 1, max = 100))]
    pub alert_at: Option<Count>,
}

/// What to look for in the text that goes to a model, and in what comes back.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Guardrails {
    /// In what people say to the model.
    pub input: Option<GuardrailEntry>,
    /// In what tools return to it.
    pub tool_results: Option<GuardrailEntry>,
    /// In what it says, and in the text of any write.
    pub output: Option<GuardrailEntry>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GuardrailEntry {
    pub action: AnyCase<GuardrailAction>,
    /// The default is medium.
    pub sensitivity: Option<AnyCase<Sensitivity>>,
    /// The default is all of them, unless there are patterns.
    pub categories: Option<Vec<AnyCase<Concern>>>,
    /// Regular expressions of the org's own. Case is ignored.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patterns: Vec<SecretText>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RoutineEntry {
    /// The member with whose rights it reads, and in whose time zone it runs.
    pub owner: String,
    /// The room that it speaks in.
    pub room: String,
    /// Starts it on a schedule: `weekday 9:00`, `1h`, or a cron line.
    pub every: Option<String>,
    /// Starts it once, at a date and time. With an interval, this is the first time.
    pub at: Option<Scalar>,
    /// Starts it from a webhook: alertmanager, grafana, github or json.
    pub webhook: Option<String>,
    /// A reference to its webhook's secret. If this is left out, the stored one is kept.
    pub secret: Option<SecretValue>,
    /// Starts it from a message that has these words, or fits this /REGEX/.
    pub watch: Option<String>,
    /// The only members, bots or account ids whose messages start it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub from: Vec<Scalar>,
    /// A task for the agent.
    pub prompt: Option<Text>,
    /// One call of a tool, such as `pods namespace=prod`. A write is only proposed.
    pub run: Option<String>,
    /// A text to say.
    pub say: Option<String>,
    /// The most runs an hour that use a model, or that a message starts. The default is 20.
    pub max_runs: Option<Count>,
    /// How long a proposal waits for its YES. The default is 1h.
    pub wait: Option<Length>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub paused: bool,
}
