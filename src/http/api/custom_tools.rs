//! `/custom-tools`: the org's own scripts and endpoints. `/tools` calls them.

use std::{collections::BTreeMap, num::NonZeroU32, path::PathBuf, time::Duration};

use assent_commands::{Draft, TypedTarget, TypedValue, tool_sets, tool_sets::ToolSet};
use assent_core::tenancy::{Member, Role::Admin};
use axum::{Json, http::Method};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Api, ApiResult, Code,
    changes::MayWait,
    members::Removed,
    operation::{Body, Operation, Path},
    page::{Page, Paging},
};
use crate::admin;

pub fn operations() -> Vec<Operation> {
    vec![
        Operation::new(
            (Method::GET, "/custom-tools"),
            Admin,
            "listCustomTools",
            "The tools that the org has added or imported",
            list,
        ),
        Operation::new(
            (Method::POST, "/custom-tools"),
            Admin,
            "addCustomTool",
            "Add a tool that makes an HTTP call, or replace one",
            add,
        ),
        Operation::new(
            (Method::DELETE, "/custom-tools/{name}"),
            Admin,
            "removeCustomTool",
            "Remove a tool, or a whole import",
            remove,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "CustomTool")]
struct ToolSetView {
    name: String,
    /// The program, or the origin that it calls.
    target: String,
    /// It is an API's operations, each a tool named `<name>__<operation>`.
    imported: bool,
    /// It runs a program, so only the command line can replace or remove it.
    runs_a_program: bool,
    /// The names under which `/tools` has it, and `/actions?tool=` its runs.
    tools: Vec<String>,
    reads: usize,
    writes: usize,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "AddedCustomTool")]
struct AddedView {
    #[serde(flatten)]
    tool: ToolSetView,
    /// There was one of this name before.
    replaced: bool,
    /// What in it may be a mistake.
    warning: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewCustomTool {
    name: String,
    /// `METHOD URL`, at a public address. `{name}` stands for an argument's value.
    http: String,
    /// What it does, in a line. This heads its prompt.
    about: Option<String>,
    /// Each is `NAME[:TYPE][=DEFAULT]`.
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    /// JSON with placeholders, such as `{"enabled": {on}}`.
    body: Option<String>,
    /// `GET URL` on the same host. The prompt shows its answer.
    preview: Option<String>,
    /// It runs with no YES.
    #[serde(default)]
    read_only: bool,
    timeout_seconds: Option<NonZeroU32>,
}

impl From<&ToolSet> for ToolSetView {
    fn from(set: &ToolSet) -> Self {
        Self {
            name: set.name.clone(),
            target: set.target(),
            imported: set.imported_from.is_some(),
            runs_a_program: set.runs_a_program(),
            tools: set.tool_names(),
            reads: set.reads(),
            writes: set.writes(),
        }
    }
}

impl NewCustomTool {
    fn into_draft(self) -> ApiResult<Draft> {
        let mut texts = self.headers.values().chain(&self.body);
        if texts.any(|text| text.trim_start().starts_with('@')) {
            let refusal = "only the command line reads @FILE; give the value itself";
            return Err(Code::InvalidArguments.because(refusal));
        }
        let header = |(name, value): (String, String)| TypedValue {
            name,
            value: value.trim().to_owned(),
            is_from_file: false,
        };
        let seconds = self.timeout_seconds.map(NonZeroU32::get);
        Ok(Draft {
            name: self.name,
            about: self.about,
            is_read_only: self.read_only,
            timeout: seconds.map(|seconds| Duration::from_secs(seconds.into())),
            arguments: self.args,
            target: TypedTarget::Http(self.http),
            preview: self.preview,
            headers: self.headers.into_iter().map(header).collect(),
            body: self.body,
            env: Vec::new(),
            folder: PathBuf::new(),
        })
    }
}

async fn list(api: Api, member: Member, paging: Paging) -> ApiResult<Json<Page<ToolSetView>>> {
    let sets = tool_sets::open_all(&mut &api.store, member.org.id).await?;
    let shown = sets.iter().map(ToolSetView::from).collect();
    paging.of_all(shown, |shown| shown.name.clone())
}

async fn add(
    api: Api,
    member: Member,
    Body(new): Body<NewCustomTool>,
) -> ApiResult<MayWait<Json<AddedView>>> {
    let draft = new.into_draft()?;
    let added = admin::custom_tools::add(&api.admin(&member), &api.reserved_names, &draft).await?;
    let warning = (!added.warnings.is_empty()).then(|| added.warnings.join("; "));
    Ok(MayWait::new(added.result, &member, |added| {
        Json(AddedView {
            tool: ToolSetView::from(&added.set),
            replaced: added.has_replaced,
            warning,
        })
    }))
}

async fn remove(api: Api, member: Member, Path(name): Path) -> ApiResult<Option<Json<Removed>>> {
    let ended = admin::custom_tools::remove(&api.admin(&member), &api.removals, &name).await?;
    Ok((!ended.is_empty()).then_some(Json(Removed { ended })))
}
