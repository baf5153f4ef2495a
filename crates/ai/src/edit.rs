//! What an admin can set on a provider.

use std::{collections::BTreeMap, time::Duration};

use assent_adapter::Settings;
use assent_base::{
    egress::GivenBy,
    error::{Error, Result},
};

use super::{ModelFacts, Provider, Vendor};

const MAX_MODEL_CHARS: usize = 512;
const LEAST_CONTEXT: u32 = 1024;

/// What to set on a provider. The rest stays as it is.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct ProviderChange {
    pub model: Option<String>,
    pub reasoning_model: Option<String>,
    pub embedding_model: Option<String>,
    pub timeout: Option<Duration>,
    pub enabled: Option<bool>,
    pub facts: ModelFacts,
    /// The model that `facts` are about, if not the default one.
    pub facts_of: Option<String>,
}

/// A model's id goes into addresses, commands and spreadsheets.
pub(super) fn clean_model(typed: &str) -> Result<String> {
    let id = typed.trim();
    let plain = id
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_.:/@+~#".contains(c))
        && id.contains(char::is_alphanumeric);
    let wrong = || {
        Error::invalid(format!(
            "{typed:?} is not a model's id, such as gpt-5.4-mini"
        ))
    };
    (plain && id.len() <= MAX_MODEL_CHARS)
        .then(|| id.to_owned())
        .ok_or_else(wrong)
}

impl Provider {
    pub(super) fn blank(name: &str, vendor: &Vendor) -> Self {
        let model = vendor.model.clone().unwrap_or_default();
        Self {
            name: name.to_owned(),
            vendor: vendor.id.clone(),
            credentials: Settings::default(),
            given_by: GivenBy::Tenant,
            revision: 0,
            enabled: true,
            reasoning_model: vendor
                .reasoning_model
                .clone()
                .unwrap_or_else(|| model.clone()),
            model,
            embedding_model: vendor.embedding_model.clone(),
            timeout: None,
            told: BTreeMap::new(),
            listed: BTreeMap::new(),
            cap: Default::default(),
        }
    }

    /// Someone who names one model means it for everything, unless they have chosen a reasoning
    /// model too.
    pub(super) fn apply(&mut self, edit: &ProviderChange) -> Result<()> {
        let vendor = Vendor::named(&self.vendor)?;
        let clean = |model: &Option<String>| model.as_deref().map(clean_model).transpose();
        if let Some(model) = clean(&edit.model)? {
            if self.reasoning_model == self.model
                || Some(&self.reasoning_model) == vendor.reasoning_model.as_ref()
            {
                self.reasoning_model.clone_from(&model);
            }
            self.model = model;
        }
        if let Some(model) = clean(&edit.reasoning_model)? {
            self.reasoning_model = model;
        }
        if edit.embedding_model.is_some() && !vendor.embeddings {
            return Err(Error::invalid(format!("{} has no embeddings", vendor.name)));
        }
        self.embedding_model = clean(&edit.embedding_model)?.or(self.embedding_model.take());
        self.timeout = edit.timeout.or(self.timeout);
        self.enabled = edit.enabled.unwrap_or(self.enabled);
        if edit
            .facts
            .context
            .is_some_and(|tokens| tokens < LEAST_CONTEXT)
        {
            return Err(Error::invalid(format!(
                "a context is {LEAST_CONTEXT} tokens or more"
            )));
        }
        if edit.facts != ModelFacts::default() {
            let told = self
                .told
                .entry(clean(&edit.facts_of)?.unwrap_or_else(|| self.model.clone()))
                .or_default();
            *told = edit.facts.or(*told);
        }
        Ok(())
    }
}
