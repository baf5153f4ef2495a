//! Saved prompts, and the templates that brief the agent: an org's own, or with no org the defaults
//! for all.

use assent_agent::{
    briefs,
    briefs::{Applying, Source},
};
use assent_ai::{prompts, prompts::Kind};
use assent_base::text::clip;
use assent_core::{audit::Actor, tenancy::OrgId};
use assent_gate::ToolResult;

use super::page;
use crate::http::console::{
    form::{Field, capital},
    parts::*,
    visit::{Shown, Visit},
};

const HERE: &str = "/settings/prompts";
const LISTED_CHARS: usize = 130;

pub async fn show(visit: &Visit) -> Shown {
    let org = Some(visit.org().id);
    let add = visit.form(HERE).primary().fields([
        Field::text("name", "Name").required(),
        Field::area("text", "Text").required(),
    ]);
    let body = html![
        card(list(visit, org, Kind::Saved, HERE).await?),
        templates(visit, org, HERE).await?
    ];
    let page = page(
        "Prompts",
        "Saved prompts",
        "Anyone in the org sends one with `/prompt NAME`.",
    );
    visit.show(page.buttons(add.dialog("Save a prompt", "Save")), body)
}

pub async fn templates<M>(visit: &Visit<M>, org: Option<OrgId>, path: &str) -> ToolResult<Html> {
    let about = "They brief the agent and its specialists. No wording lets a write skip its YES.";
    Ok(section(
        "Templates",
        about,
        NOTHING,
        list(visit, org, Kind::Template, path).await?,
    ))
}

async fn list<M>(visit: &Visit<M>, org: Option<OrgId>, kind: Kind, path: &str) -> ToolResult<Html> {
    let own = if org.is_some() {
        Source::Org
    } else {
        Source::Global
    };
    let rows = briefs::applying(visit.store(), org, kind)
        .await?
        .into_iter()
        .map(|Applying { name, from, text }| {
            let form = |path: &str| {
                visit
                    .form(path)
                    .hidden("name", &name)
                    .hidden("template", kind == Kind::Template)
            };
            let label = if kind == Kind::Template {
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

fn kind<M>(visit: &Visit<M>) -> Kind {
    if visit.input.text("template") == "true" {
        Kind::Template
    } else {
        Kind::Saved
    }
}

pub async fn save_for<M>(visit: &Visit<M>, org: Option<OrgId>, by: Actor<'_>, next: &str) -> Shown {
    briefs::save(
        visit.store(),
        org,
        by,
        kind(visit),
        visit.input.need("name")?,
        &visit.input.prose("text"),
    )
    .await?;
    visit.done(next, "Saved.")
}

pub async fn remove_for<M>(
    visit: &Visit<M>,
    org: Option<OrgId>,
    by: Actor<'_>,
    next: &str,
) -> Shown {
    prompts::remove(
        visit.store(),
        org,
        by,
        kind(visit),
        visit.input.need("name")?,
    )
    .await?;
    visit.done(next, "Removed.")
}

pub async fn save(visit: &Visit) -> Shown {
    save_for(visit, Some(visit.org().id), visit.actor(), HERE).await
}

pub async fn remove(visit: &Visit) -> Shown {
    remove_for(visit, Some(visit.org().id), visit.actor(), HERE).await
}
