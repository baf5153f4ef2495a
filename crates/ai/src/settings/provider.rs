//! One of an org's accounts with a vendor, and the changes that an admin can make to it.

use std::{collections::BTreeMap, time::Duration};

use assent_adapter::Settings;
use assent_base::{
    egress::GivenBy,
    error::{Error, Result},
};
use serde::{Deserialize, Serialize};

use super::cap::Cap;
use crate::{
    money::Price,
    vendors::{MIN_CONTEXT, ModelFacts, Vendor},
};

const MAX_MODEL_ID_CHARS: usize = 512;

/// One of an org's accounts with a vendor.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Provider {
    /// Unique within the org.
    pub name: String,
    /// The id of its [`Vendor`].
    pub vendor: String,
    pub(crate) credentials: Settings,
    /// Who gave its address, which decides whether that may be a private one.
    pub(crate) given_by: GivenBy,
    /// A random number that changes with the credentials, so that new ones start with a closed
    /// circuit breaker.
    pub(crate) revision: u64,
    pub enabled: bool,
    /// The model for all work that needs neither reasoning nor embeddings.
    pub model: String,
    pub reasoning_model: String,
    pub embedding_model: Option<String>,
    /// How long it may stay silent during a call. `None` stands for the vendor's default.
    pub timeout: Option<Duration>,
    /// What an admin has said of its models, by model id.
    #[serde(rename = "told")]
    pub(crate) facts_from_admin: BTreeMap<String, ModelFacts>,
    /// What its own list said of the models in use, when each was chosen.
    #[serde(rename = "listed")]
    pub(crate) facts_from_listing: BTreeMap<String, ModelFacts>,
    /// The limit on what the org spends with this provider.
    pub cap: Cap,
}

/// A kind of work that an org can give a model of its own.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ModelCategory {
    LowReasoning,
    HighReasoning,
    Vision,
    Workflow,
    Embedding,
}

/// What to set on a provider. Whatever is `None` stays as it is.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ProviderChange {
    pub model: Option<String>,
    pub reasoning_model: Option<String>,
    pub embedding_model: Option<String>,
    pub timeout: Option<Duration>,
    pub enabled: Option<bool>,
    /// An admin's word on a model, which overrides what is known from elsewhere.
    pub facts: ModelFacts,
    /// The model that `facts` are about, if not the default one.
    pub facts_of: Option<String>,
}

impl Provider {
    /// A provider with the vendor's default models and no credentials.
    pub(crate) fn new(name: &str, vendor: &Vendor) -> Self {
        let model = vendor.model.clone().unwrap_or_default();
        let reasoning_model = vendor.reasoning_model.as_ref().unwrap_or(&model).clone();
        Self {
            name: name.to_owned(),
            vendor: vendor.id.clone(),
            credentials: Settings::default(),
            given_by: GivenBy::Tenant,
            revision: 0,
            enabled: true,
            model,
            reasoning_model,
            embedding_model: vendor.embedding_model.clone(),
            timeout: None,
            facts_from_admin: BTreeMap::new(),
            facts_from_listing: BTreeMap::new(),
            cap: Cap::default(),
        }
    }

    pub(super) fn is_named(&self, typed: &str) -> bool {
        self.name.eq_ignore_ascii_case(typed.trim())
    }

    /// Its credentials and who gave them, for calling the vendor's other services with the same
    /// account.
    pub fn credentials(&self) -> (&Settings, GivenBy) {
        (&self.credentials, self.given_by)
    }

    /// All that is known of one of its models, without asking the provider.
    pub fn facts(&self, vendor: &Vendor, model: &str) -> ModelFacts {
        self.facts_with(vendor, model, ModelFacts::default())
    }

    /// Takes each fact from the first source that has it: an admin, the built-in table, the `live`
    /// list, an earlier list, and last the vendor's defaults.
    pub(crate) fn facts_with(&self, vendor: &Vendor, model: &str, live: ModelFacts) -> ModelFacts {
        let from_admin = self
            .facts_from_admin
            .get(model)
            .copied()
            .unwrap_or_default();
        let from_listing = self
            .facts_from_listing
            .get(model)
            .copied()
            .unwrap_or_default();
        let defaults = ModelFacts {
            price: vendor.is_local().then(Price::default),
            vision: Some(vendor.vision),
            tools: Some(vendor.tools),
            ..ModelFacts::default()
        };
        from_admin
            .or(vendor.facts(model))
            .or(live)
            .or(from_listing)
            .or(defaults)
    }

    pub(crate) fn model_for(&self, category: ModelCategory) -> Option<&str> {
        match category {
            ModelCategory::HighReasoning => Some(&self.reasoning_model),
            ModelCategory::Embedding => self.embedding_model.as_deref(),
            ModelCategory::LowReasoning | ModelCategory::Vision | ModelCategory::Workflow => {
                Some(&self.model)
            }
        }
    }

    /// The models that it answers with, unless the org has chosen another for a category.
    pub fn models(&self) -> impl Iterator<Item = &String> {
        [&self.model, &self.reasoning_model]
            .into_iter()
            .chain(&self.embedding_model)
    }

    /// Applies a change. A new default model also becomes the reasoning model, unless an admin has
    /// chosen a different one for that.
    pub(crate) fn apply(&mut self, change: &ProviderChange) -> Result<()> {
        let vendor = Vendor::named(&self.vendor)?;
        let clean = |model: &Option<String>| model.as_deref().map(clean_model_id).transpose();
        if let Some(model) = clean(&change.model)? {
            let is_default = self.reasoning_model == self.model
                || Some(&self.reasoning_model) == vendor.reasoning_model.as_ref();
            if is_default {
                self.reasoning_model.clone_from(&model);
            }
            self.model = model;
        }
        if let Some(model) = clean(&change.reasoning_model)? {
            self.reasoning_model = model;
        }
        if change.embedding_model.is_some() && !vendor.embeddings {
            return Err(Error::invalid(format!("{} has no embeddings", vendor.name)));
        }
        if let Some(model) = clean(&change.embedding_model)? {
            self.embedding_model = Some(model);
        }
        self.timeout = change.timeout.or(self.timeout);
        self.enabled = change.enabled.unwrap_or(self.enabled);
        if change
            .facts
            .context
            .is_some_and(|tokens| tokens < MIN_CONTEXT)
        {
            return Err(Error::invalid(format!(
                "a context is {MIN_CONTEXT} tokens or more"
            )));
        }
        if change.facts != ModelFacts::default() {
            let model = clean(&change.facts_of)?.unwrap_or_else(|| self.model.clone());
            let facts = self.facts_from_admin.entry(model).or_default();
            *facts = change.facts.or(*facts);
        }
        Ok(())
    }
}

/// Trims a model's id, and refuses one that would be unsafe in an address, a command or a
/// spreadsheet.
pub(crate) fn clean_model_id(typed: &str) -> Result<String> {
    let id = typed.trim();
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.:/@+~#".contains(c);
    let is_plain = id.chars().all(is_allowed) && id.contains(char::is_alphanumeric);
    if !is_plain || id.len() > MAX_MODEL_ID_CHARS {
        return Err(Error::invalid(format!(
            "{typed:?} is not a model's id, such as gpt-5.4-mini"
        )));
    }
    Ok(id.to_owned())
}
