//! Saved prompts, and the templates that brief the agent: an org's own, or with no org the defaults
//! for all.

use assent_agent::{
    templates,
    templates::{EffectivePrompt, PromptSource},
};
use assent_ai::prompts::PromptKind;
use assent_base::text::clip;
use assent_core::tenancy::OrgId;
use assent_gate::ToolResult;

use super::page;
use crate::{
    admin,
    http::console::{
        form::{Field, capital},
        parts::*,
        request::{PageRequest, PageResult},
    },
};

const HERE: &str = "/settings/prompts";
const LISTED_CHARS: usize = 130;

pub async fn show(request: &PageRequest) -> PageResult {
    let org = Some(request.org().id);
    let add = request.form(HERE).primary().hidden("adding", true).fields([
        Field::text("name", "Name").required(),
        Field::area("text", "Text").required(),
    ]);
    let body = html![
        card(list(request, org, PromptKind::Saved, HERE).await?),
        templates(request, org, HERE).await?
    ];
    let page = page(
        "Prompts",
        "Saved prompts",
        "Anyone in the org sends one with `/prompt NAME`.",
    );
    request.show(page.buttons(add.dialog("Save a prompt", "Save")), body)
}

pub async fn templates<M>(
    request: &PageRequest<M>,
    org: Option<OrgId>,
    path: &str,
) -> ToolResult<Html> {
    let about = "They brief the agent and its specialists. No wording lets a write skip its YES.";
    Ok(section(
        "Templates",
        about,
        NOTHING,
        list(request, org, PromptKind::Template, path).await?,
    ))
}

async fn list<M>(
    request: &PageRequest<M>,
    org: Option<OrgId>,
    kind: PromptKind,
    path: &str,
) -> ToolResult<Html> {
    let own = if org.is_some() {
        PromptSource::Org
    } else {
        PromptSource::Global
    };
    let rows = templates::in_effect(request.store(), &request.console.inventory, org, kind)
        .await?
        .into_iter()
        .map(|EffectivePrompt { name, from, text }| {
            let form = |path: &str| {
                request
                    .form(path)
                    .hidden("name", &name)
                    .hidden("template", kind == PromptKind::Template)
                    .showing(&text)
            };
            let label = if kind == PromptKind::Template {
                "Reset"
            } else {
                "Remove"
            };
            let buttons = html![
                form(path)
                    .fields([Field::area("text", &name).value(&text).required()])
                    .dialog("Edit", "Save"),
                (from == own).then(|| form(&format!("{path}/remove"))
                    .confirm(label, format!("This text of {name} is deleted."))),
            ];
            let source = badge(
                if from == own { Tone::Info } else { Tone::Plain },
                capital(&from.to_string()),
            );
            cells![titled(&name, clip(&text, LISTED_CHARS)), source, buttons]
        });
    Ok(table(
        &["Name", "From", ""],
        rows,
        empty(
            "No saved prompts",
            "Save what your team asks often, such as a weekly report.",
        ),
    ))
}

/// Whether the form is about a template or a saved prompt.
pub fn kind<M>(request: &PageRequest<M>) -> PromptKind {
    if request.input.text("template") == "true" {
        PromptKind::Template
    } else {
        PromptKind::Saved
    }
}

/// Refuses a stale form. Returns the text that is in effect under the form's name, if one is.
pub async fn current_text<M: Sync>(
    request: &PageRequest<M>,
    org: Option<OrgId>,
) -> ToolResult<Option<String>> {
    let name = request.input.need("name")?.to_lowercase();
    let inventory = &request.console.inventory;
    let all = templates::in_effect(request.store(), inventory, org, kind(request)).await?;
    let found = all.into_iter().find(|prompt| prompt.name == name);
    let text = found.map(|prompt| prompt.text);
    request.require_unchanged(&text)?;
    Ok(text)
}

pub async fn save(request: &PageRequest) -> PageResult {
    let name = request.input.need("name")?;
    let before = current_text(request, Some(request.org().id)).await?;
    if let Some(text) = before.filter(|_| request.input.has("adding")) {
        let start = clip(&text, LISTED_CHARS);
        let words = format!("A prompt named {name} exists. This would replace its text: “{start}”");
        if let Some(question) = request.ask_first("Replace", &words) {
            return question;
        }
    }
    let text = request.input.prose("text");
    let inventory = &request.console.inventory;
    admin::prompts::save(&request.admin(), inventory, kind(request), name, &text).await?;
    request.redirect(HERE, "Saved.")
}

pub async fn remove(request: &PageRequest) -> PageResult {
    let name = request.input.need("name")?;
    current_text(request, Some(request.org().id)).await?;
    admin::prompts::remove(&request.admin(), kind(request), name).await?;
    request.redirect(HERE, "Removed.")
}
