//! What a server says of its tools, and what an admin has decided about them.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use assent_base::{error::Result, text::clip};
use assent_gate::{Owner, Spec, rule_check, schema_fault};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use wildmatch::WildMatch;

/// The longest tool name that every provider takes.
const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 4_000;

/// All that a server says of its tools.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Catalog {
    pub tools: Vec<ListedTool>,
    /// Its advice to a model on using them.
    pub instructions: Option<String>,
}

impl From<Vec<ListedTool>> for Catalog {
    fn from(tools: Vec<ListedTool>) -> Self {
        Self {
            tools,
            instructions: None,
        }
    }
}

/// A tool, as its server lists it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedTool {
    pub name: String,
    pub description: String,
    pub schema: Value,
    /// Whether the server itself claims that the tool changes nothing.
    pub read_only: bool,
    /// A hash of the fields above, by which any change to the tool is noticed.
    pub fingerprint: String,
}

impl From<rmcp::model::Tool> for ListedTool {
    fn from(tool: rmcp::model::Tool) -> Self {
        let mut schema = std::sync::Arc::unwrap_or_clone(tool.input_schema);
        // Servers leave these out for a tool with no arguments, and providers insist on them.
        schema.entry("type").or_insert(json!("object"));
        schema.entry("properties").or_insert(json!({}));
        let description = clip(&tool.description.unwrap_or_default(), MAX_DESCRIPTION_CHARS);
        let read_only = tool
            .annotations
            .and_then(|hints| hints.read_only_hint)
            .unwrap_or(false);
        let mut all = json!([tool.name, description, schema, read_only]);
        all.sort_all_objects();
        let fingerprint = hex::encode(Sha256::digest(all.to_string()));
        Self {
            name: tool.name.into_owned(),
            description,
            schema: schema.into(),
            read_only,
            fingerprint,
        }
    }
}

impl ListedTool {
    /// Reads an entry of a list that breaks the protocol somewhere. `None` if it has no name.
    pub(super) fn from_faulty_list(entry: &Value) -> Option<Self> {
        let schema = match &entry["inputSchema"] {
            Value::Null => json!({}),
            object @ Value::Object(_) => object.clone(),
            other => json!({ "allOf": [other] }),
        };
        let sound = json!({
            "name": entry["name"].as_str()?,
            "description": entry["description"].as_str(),
            "inputSchema": schema,
            "annotations": { "readOnlyHint": entry["annotations"]["readOnlyHint"].as_bool() },
        });
        let tool: rmcp::model::Tool = serde_json::from_value(sound).ok()?;
        Some(tool.into())
    }

    /// `<server>__<tool>`. A name that providers would refuse is respelt, and ends in a hash so
    /// that it stays unique.
    pub fn full_name(&self, server: &str) -> String {
        let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        let name = format!("{server}__{}", self.name);
        if name.len() <= MAX_NAME_CHARS && name.chars().all(allowed) {
            return name;
        }
        let hash = format!("_{}", hex::encode(&Sha256::digest(&self.name)[..4]));
        let respelt = name.chars().map(|c| if allowed(c) { c } else { '_' });
        respelt
            .take(MAX_NAME_CHARS - hash.len())
            .chain(hash.chars())
            .collect()
    }

    pub(super) fn spec(&self, server: &str) -> Spec {
        let description = self.description.clone();
        let schema = self.schema.clone();
        Spec {
            name: self.full_name(server),
            owner: Owner::OPS,
            description,
            schema,
        }
    }

    /// Why it cannot be offered, if it cannot.
    pub fn why_unusable(&self) -> Option<String> {
        schema_fault(&self.schema).map(|cause| format!("its schema is unusable: {cause}"))
    }
}

/// An admin's decisions about one server's tools: which are offered, accepted and read-only.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ToolRules {
    /// Name patterns. If there are any, only a tool that matches one is offered.
    only: Vec<String>,
    /// Name patterns of tools that are not offered.
    except: Vec<String>,
    /// Whether an admin has marked a tool as read-only or as a write. This outranks the server's
    /// claim.
    marks: BTreeMap<String, bool>,
    /// Each accepted tool's fingerprint.
    accepted: BTreeMap<String, String>,
    /// How long a call of any of them may take, if not the default.
    #[serde(default)]
    pub timeout: Option<Duration>,
}

/// The part of [`ToolRules`] that an admin can write down. It says nothing of what was accepted.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ToolChoices {
    pub only: Vec<String>,
    pub except: Vec<String>,
    /// The names of the tools that are marked read-only.
    pub read_only: BTreeSet<String>,
    /// The names of those that are marked as writes.
    pub writes: BTreeSet<String>,
    pub timeout: Option<Duration>,
}

/// How the gate treats an offered tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum ToolStatus {
    /// It is accepted and read-only, so it runs with no approval.
    #[strum(to_string = "runs unasked")]
    Unasked,
    /// It is accepted and is a write.
    #[strum(to_string = "asks")]
    Asks,
    /// No admin has accepted it, so it is a write whatever it claims.
    #[strum(to_string = "asks (new, not accepted)")]
    New,
    /// It differs from what an admin accepted, so it is a write whatever it claims.
    #[strum(to_string = "asks (changed, not accepted)")]
    Changed,
}

impl ToolStatus {
    pub fn is_accepted(self) -> bool {
        matches!(self, Self::Unasked | Self::Asks)
    }
}

impl ToolRules {
    pub fn new(only: Vec<String>, except: Vec<String>) -> Self {
        Self {
            only,
            except,
            ..Self::default()
        }
    }

    /// A warning for each pattern that matches none of these tools. Fails if one is a near miss.
    pub fn warnings(&self, tools: &[ListedTool]) -> Result<Vec<String>> {
        let names: Vec<_> = tools.iter().map(|tool| tool.name.as_str()).collect();
        let problems = self
            .only
            .iter()
            .chain(&self.except)
            .filter_map(|it| rule_check::of_pattern(it.trim(), &names));
        problems
            .map(rule_check::RuleProblem::into_warning)
            .collect()
    }

    /// Whether it asks for a tool that the server does not list yet.
    pub(super) fn names_an_unlisted_tool(&self, tools: &[ListedTool]) -> bool {
        let names: Vec<_> = tools.iter().map(|tool| tool.name.as_str()).collect();
        self.only
            .iter()
            .any(|pattern| rule_check::of_pattern(pattern.trim(), &names).is_some())
    }

    /// How the gate treats `tool`, or `None` if it is not offered.
    pub fn status(&self, tool: &ListedTool) -> Option<ToolStatus> {
        let matches =
            |pattern: &String| WildMatch::new_case_insensitive(pattern.trim()).matches(&tool.name);
        let is_included = self.only.is_empty() || self.only.iter().any(matches);
        if !is_included || self.except.iter().any(matches) {
            return None;
        }
        let is_read_only = *self.marks.get(&tool.name).unwrap_or(&tool.read_only);
        Some(match self.accepted.get(&tool.name) {
            None => ToolStatus::New,
            Some(accepted) if *accepted != tool.fingerprint => ToolStatus::Changed,
            Some(_) if is_read_only => ToolStatus::Unasked,
            Some(_) => ToolStatus::Asks,
        })
    }

    /// Accepts the tool exactly as it is now listed.
    pub fn accept(&mut self, tool: &ListedTool) {
        self.accepted
            .insert(tool.name.clone(), tool.fingerprint.clone());
    }

    /// Takes over which tools an earlier server offered, and its time-out, unless these rules
    /// choose for themselves.
    pub(super) fn inherit_selection(&mut self, earlier: &Self) {
        if self.only.is_empty() && self.except.is_empty() {
            self.only.clone_from(&earlier.only);
            self.except.clone_from(&earlier.except);
        }
        self.timeout = self.timeout.or(earlier.timeout);
    }

    /// Of the tools that an earlier server offered, exactly those that ran unasked go on doing so.
    /// One that is new or has changed is taken as it is listed, as when a server is first added.
    pub(super) fn inherit_trust(&mut self, earlier: &Self, tools: &[ListedTool]) {
        for tool in tools {
            let Some(status) = earlier.status(tool).filter(|status| status.is_accepted()) else {
                continue;
            };
            let ran_unasked = status == ToolStatus::Unasked;
            if ran_unasked != tool.read_only {
                self.marks.entry(tool.name.clone()).or_insert(ran_unasked);
            }
        }
    }

    /// Takes over the write marks of the server that this one replaces, at whatever address.
    pub(super) fn inherit_write_marks(&mut self, earlier: &Self) {
        for (name, is_read_only) in &earlier.marks {
            if !is_read_only {
                self.marks.insert(name.clone(), false);
            }
        }
    }

    /// Leaves out a read-only mark on a tool that is no longer among `listed`.
    pub(super) fn choices(&self, listed: &[ListedTool]) -> ToolChoices {
        let is_read_only = |tool: &&ListedTool| self.marks.get(&tool.name) == Some(&true);
        let read_only = listed.iter().filter(is_read_only);
        let writes = self
            .marks
            .iter()
            .filter(|(_, is_read_only)| !**is_read_only);
        ToolChoices {
            only: self.only.clone(),
            except: self.except.clone(),
            read_only: read_only.map(|tool| tool.name.clone()).collect(),
            writes: writes.map(|(name, _)| name.clone()).collect(),
            timeout: self.timeout,
        }
    }

    /// Replaces its choices. That accepts no tool but one that is newly marked read-only.
    pub(super) fn choose(&mut self, choices: &ToolChoices, listed: &[ListedTool]) {
        let earlier = std::mem::take(&mut self.marks);
        for tool in listed {
            if !choices.read_only.contains(&tool.name) {
                continue;
            }
            if earlier.get(&tool.name) != Some(&true) {
                self.accept(tool);
            }
            self.marks.insert(tool.name.clone(), true);
        }
        let writes = choices.writes.iter().map(|name| (name.clone(), false));
        self.marks.extend(writes);
        self.only.clone_from(&choices.only);
        self.except.clone_from(&choices.except);
        self.timeout = choices.timeout;
    }

    /// Marking a tool also accepts it as it now is.
    pub fn mark(&mut self, tool: &ListedTool, read_only: bool) {
        self.accept(tool);
        self.marks.insert(tool.name.clone(), read_only);
    }
}
