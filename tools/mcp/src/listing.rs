//! What a server says of its tools, and what an admin has decided about them.

use std::collections::BTreeMap;

use assent_base::{error::Result, text::clip};
use assent_gate::{Owner, Spec, rule_check, schema_fault};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use wildmatch::WildMatch;

/// The longest tool name that every provider takes.
const MAX_NAME: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 4_000;

/// A tool, as its server lists it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedTool {
    pub name: String,
    pub description: String,
    pub schema: Value,
    /// The server's own claim.
    pub read_only: bool,
    /// Changes if anything above does.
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
    /// `<server>__<tool>`. A name that providers would refuse is respelt, and ends in a hash so
    /// that it stays unique.
    pub fn full_name(&self, server: &str) -> String {
        let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        let name = format!("{server}__{}", self.name);
        if name.len() <= MAX_NAME && name.chars().all(allowed) {
            return name;
        }
        let hash = format!("_{}", hex::encode(&Sha256::digest(&self.name)[..4]));
        let respelt = name.chars().map(|c| if allowed(c) { c } else { '_' });
        respelt
            .take(MAX_NAME - hash.len())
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

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ToolRules {
    /// Patterns. If there are any, a tool must match one.
    only: Vec<String>,
    except: Vec<String>,
    /// An admin's word on whether a tool is read-only, which outranks the server's.
    marks: BTreeMap<String, bool>,
    /// Each accepted tool's fingerprint.
    accepted: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum ToolStatus {
    #[strum(to_string = "runs unasked")]
    Unasked,
    #[strum(to_string = "asks")]
    Asks,
    #[strum(to_string = "asks (new, not accepted)")]
    New,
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
    pub fn warnings(&self, catalog: &[ListedTool]) -> Result<Vec<String>> {
        let names: Vec<_> = catalog.iter().map(|tool| tool.name.as_str()).collect();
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
    pub(super) fn awaits_a_tool(&self, catalog: &[ListedTool]) -> bool {
        let names: Vec<_> = catalog.iter().map(|tool| tool.name.as_str()).collect();
        self.only
            .iter()
            .any(|pattern| rule_check::of_pattern(pattern.trim(), &names).is_some())
    }

    /// `None`: it is left out.
    pub fn status(&self, tool: &ListedTool) -> Option<ToolStatus> {
        let matches =
            |pattern: &String| WildMatch::new_case_insensitive(pattern.trim()).matches(&tool.name);
        let wanted = (self.only.is_empty() || self.only.iter().any(matches))
            && !self.except.iter().any(matches);
        wanted.then(|| match self.accepted.get(&tool.name) {
            None => ToolStatus::New,
            Some(accepted) if *accepted != tool.fingerprint => ToolStatus::Changed,
            Some(_)
                if self
                    .marks
                    .get(&tool.name)
                    .copied()
                    .unwrap_or(tool.read_only) =>
            {
                ToolStatus::Unasked
            }
            Some(_) => ToolStatus::Asks,
        })
    }

    pub fn accept(&mut self, tool: &ListedTool) {
        self.accepted
            .insert(tool.name.clone(), tool.fingerprint.clone());
    }

    /// Keeps an admin's word that a tool is a write. Their trust in a read does not pass to another
    /// address.
    pub(super) fn inherit_caution(&mut self, earlier: &Self) {
        self.marks.extend(
            earlier
                .marks
                .iter()
                .filter(|(_, read_only)| !**read_only)
                .map(|(name, _)| (name.clone(), false)),
        );
    }

    /// Marking a tool also accepts it as it now is.
    pub fn mark(&mut self, tool: &ListedTool, read_only: bool) {
        self.accept(tool);
        self.marks.insert(tool.name.clone(), read_only);
    }
}
