//! Replacing the credentials of a bot, a channel or a provider.
//!
//! Its page posts to the same address as the form that adds one. An Add form that turns out to
//! replace something asks first.

use assent_adapter::{Setting, Settings};
use url::Url;

use super::page;
use crate::http::console::{
    form::Field,
    parts::*,
    request::{PageRequest, PageResult},
};

/// The stored settings of something that exists, as far as they may be shown.
pub struct Stored {
    name: String,
    known: Vec<Setting>,
    shown: Settings,
}

impl Stored {
    pub fn new<'a>(
        name: &str,
        settings: &Settings,
        known: impl IntoIterator<Item = &'a Setting>,
    ) -> Self {
        let known: Vec<Setting> = known.into_iter().copied().collect();
        let mut shown = Settings::default();
        for setting in &known {
            if let Some(value) = settings.get(setting.key)
                && !may_hold_secret(setting, value)
            {
                shown.set(setting.key, value);
            }
        }
        Self {
            name: name.to_owned(),
            known,
            shown,
        }
    }

    /// Draws the page, under `tab`. Its form posts `kind` and the name to `action`.
    pub fn show(
        &self,
        request: &PageRequest,
        tab: &str,
        (action, kind): (&str, &str),
        about: &str,
    ) -> PageResult {
        let field = |setting: &Setting| Field::setting(setting).maybe(self.shown.get(setting.key));
        let (main, more): (Vec<&Setting>, Vec<&Setting>) = self
            .known
            .iter()
            .partition(|setting| setting.secret || self.shown.get(setting.key).is_some());
        let how = "Type each secret that it needs again. Any other field keeps its value if it is \
                   left empty.";
        let form = request
            .form(action)
            .hidden("kind", kind)
            .hidden("name", &self.name)
            .hidden("replacing", true)
            .showing(&self.shown)
            .about(note(how))
            .fields(main.into_iter().map(field))
            .more(more.into_iter().map(field));
        let title = format!("Replace the credentials of {}", self.name);
        request.show(page(tab, title, about), card(form.inline("Replace")))
    }

    /// The answer to a form that may not go on: a refusal if it is stale, or the `question` if it
    /// was meant to add something.
    pub fn objection(&self, request: &PageRequest, question: &str) -> Option<PageResult> {
        if request.input.has("replacing") {
            request.require_unchanged(&self.shown).err().map(Err)
        } else {
            request.ask_first("Replace", question)
        }
    }

    /// The settings in the form, without those that are as stored. An address that was only shown
    /// does not become that of whoever sent the form.
    pub fn changes(&self, request: &PageRequest) -> Settings {
        let mut settings = request.input.settings();
        for Setting { key, .. } in &self.known {
            if settings.get(key).is_some() && settings.get(key) == self.shown.get(key) {
                settings.set(key, "");
            }
        }
        settings
    }
}

/// A webhook's `url` is often its own key, and any address may carry one.
fn may_hold_secret(setting: &Setting, value: &str) -> bool {
    let carries_key =
        |url: Url| !url.username().is_empty() || url.password().is_some() || url.query().is_some();
    setting.secret || setting.key == "url" || Url::parse(value).is_ok_and(carries_key)
}
