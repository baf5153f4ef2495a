//! An org's settings, for its admins. A secret can be replaced here, and is never shown.

pub mod bots;
pub mod budgets;
#[cfg(feature = "social")]
pub mod channels;
mod credentials;
pub mod guardrails;
#[cfg(feature = "media")]
pub mod media;
pub mod members;
pub mod models;
#[cfg(feature = "media")]
pub mod new_media_provider;
pub mod new_provider;
pub mod policy;
pub mod prompts;
pub mod providers;
pub mod servers;
pub mod tokens;

use super::{
    form::Field,
    parts::*,
    request::{Page, PageRequest},
};

const TABS: &[(&str, &str)] = &[
    ("Members", "/settings"),
    ("Bots", "/settings/bots"),
    #[cfg(feature = "social")]
    ("Channels", "/settings/channels"),
    ("MCP and tokens", "/settings/mcp"),
    ("Policy", "/settings/policy"),
    ("AI", "/settings/ai"),
    #[cfg(feature = "media")]
    ("Media", "/settings/media"),
    ("Budgets", "/settings/budgets"),
    ("Guardrails", "/settings/guardrails"),
    ("Prompts", "/settings/prompts"),
];

/// A page under the tab named `tab`.
fn page(tab: &str, title: impl ToString, about: &str) -> Page {
    let links = TABS
        .iter()
        .map(|(label, path)| ((*label).to_owned(), (*path).to_owned(), *label == tab));
    Page::new(title, about).tabs_above(tabs("Settings", links))
}

/// Links that come back to `here` with `kind` set. Each is a kind, its name, and a word about it.
fn kind_choices<'a>(
    here: &str,
    kinds: impl IntoIterator<Item = (&'a str, String, &'a str)>,
) -> Html {
    let joiner = if here.contains('?') { '&' } else { '?' };
    let tile = |(kind, name, about)| {
        link_as(
            "choice",
            &format!("{here}{joiner}kind={kind}"),
            titled(name, about),
        )
    };
    block("choices", Html::from_iter(kinds.into_iter().map(tile)))
}

/// Says which kind a form is for, and leads back to the others.
fn chosen_kind(here: &str, name: &str, about: &str) -> Html {
    block(
        "well spread",
        html![titled(name, about), link(here, "Choose another")],
    )
}

fn name_field(hint: &str) -> Field {
    Field::text("name", "Name").hint(hint)
}

/// Where a form goes on to: the walk-through's next step if it is part of that, or else `usual`.
pub fn next_page<'a, M>(request: &'a PageRequest<M>, usual: &'a str) -> &'a str {
    let is_step = |next: &&str| {
        next.strip_prefix("/setup?step=")
            .is_some_and(|step| step.bytes().all(|byte| byte.is_ascii_lowercase()))
    };
    request.input.get("next").filter(is_step).unwrap_or(usual)
}
