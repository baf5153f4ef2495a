//! The record that holds all of an org's AI settings, and its storage.

use std::collections::{BTreeMap, BTreeSet};

use assent_base::error::{Error, Result};
use assent_core::{
    audit,
    audit::Actor,
    tenancy::{OrgId, orgs},
};
use assent_store::{Reader, Sealed, Store, Tx};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    cache::CacheSettings,
    cap::Cap,
    guardrail::{GuardrailRule, GuardrailStage},
    provider::{ModelCategory, Provider},
};
use crate::vendors::Vendor;

/// All of an org's AI settings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AiSettings {
    /// In the order in which they were added.
    pub providers: Vec<Provider>,
    /// The name of the provider that answers, unless `defaults` names another.
    pub active: Option<String>,
    /// The name of the provider that is tried when the first choice is down.
    pub fallback: Option<String>,
    /// The models that the org has chosen for particular kinds of work.
    pub defaults: BTreeMap<ModelCategory, ModelChoice>,
    /// The limit on all of the org's spending.
    pub cap: Cap,
    pub guardrails: BTreeMap<GuardrailStage, GuardrailRule>,
    /// The rules that are switched off. They are kept for their patterns, which are never shown and
    /// so could not be typed again.
    pub guardrails_off: BTreeMap<GuardrailStage, GuardrailRule>,
    /// `None` while the cache of answers is off.
    pub cache: Option<CacheSettings>,
    /// Whether each request goes first to the cheapest model that can take it.
    pub router: bool,
}

// A model at one of the org's providers. A doc comment here would go into the API's schema.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[schemars(rename = "Choice")]
pub struct ModelChoice {
    pub provider: String,
    pub model: String,
}

impl AiSettings {
    /// Reads the org's settings. An org that has set nothing gets the defaults.
    pub async fn load(db: &mut impl Reader, org: OrgId) -> Result<Self> {
        let select = db.sql("SELECT settings FROM ai_settings WHERE org_id = $1");
        let sealed: Option<Sealed> = select.bind(org).optional().await?;
        match sealed {
            Some(sealed) => db.store().vault().open(&seal_binding(org), &sealed),
            None => Ok(Self::default()),
        }
    }

    /// Finds a provider by its name, ignoring case.
    pub fn provider(&self, name: &str) -> Result<&Provider> {
        self.providers
            .iter()
            .find(|provider| provider.is_named(name))
            .ok_or_else(|| no_provider(name))
    }

    pub(crate) fn provider_mut(&mut self, name: &str) -> Result<&mut Provider> {
        self.providers
            .iter_mut()
            .find(|provider| provider.is_named(name))
            .ok_or_else(|| no_provider(name))
    }

    /// Takes out the provider of exactly this name. If it was the active one, the fallback takes
    /// its place, or else the oldest of the others.
    pub fn remove_provider(&mut self, name: &str) {
        self.providers.retain(|provider| provider.name != name);
        self.defaults.retain(|_, choice| choice.provider != name);
        if self.fallback.as_deref() == Some(name) {
            self.fallback = None;
        }
        if self.active.as_deref() == Some(name) {
            let oldest = self.providers.first().map(|oldest| oldest.name.clone());
            self.active = self.fallback.take().or(oldest);
        }
    }

    /// Lists what a provider is used for: `active`, `fallback`, and `CATEGORY: MODEL` for each
    /// category that it was chosen for.
    pub fn uses_of(&self, provider: &Provider) -> Vec<String> {
        let mut uses = Vec::new();
        if self.active.as_ref() == Some(&provider.name) {
            uses.push("active".to_owned());
        }
        if self.fallback.as_ref() == Some(&provider.name) {
            uses.push("fallback".to_owned());
        }
        for (category, choice) in &self.defaults {
            if choice.provider == provider.name {
                uses.push(format!("{category}: {}", choice.model));
            }
        }
        uses
    }

    /// The models at a provider that may be handed a turn, without repeats.
    pub(crate) fn models_of_turns<'a>(&'a self, provider: &'a Provider) -> Vec<&'a str> {
        let mut models = Vec::new();
        for category in [ModelCategory::LowReasoning, ModelCategory::HighReasoning] {
            let chosen = self.defaults.get(&category);
            let chosen = chosen.filter(|choice| choice.provider == provider.name);
            let chosen = chosen.map(|choice| choice.model.as_str());
            models.extend(chosen.or(provider.model_for(category)));
        }
        models.dedup();
        models
    }

    /// The models in use at a provider whose price is not known. Under a cap, they are refused.
    pub fn unpriced<'a>(&'a self, provider: &'a Provider) -> Result<BTreeSet<&'a str>> {
        let vendor = Vendor::named(&provider.vendor)?;
        let mut models =
            BTreeSet::from([provider.model.as_str(), provider.reasoning_model.as_str()]);
        for choice in self.defaults.values() {
            if choice.provider == provider.name {
                models.insert(&choice.model);
            }
        }
        models.retain(|model| provider.facts(vendor, model).price.is_none());
        Ok(models)
    }

    /// Each provider and model that cannot be used now, because a cap applies and its price is not
    /// known.
    pub fn refused_by_caps(&self) -> Result<Vec<(&str, &str)>> {
        let mut refused = Vec::new();
        for provider in &self.providers {
            if self.cap.is_set() || provider.cap.is_set() {
                for model in self.unpriced(provider)? {
                    refused.push((provider.name.as_str(), model));
                }
            }
        }
        Ok(refused)
    }
}

/// Changes an org's settings under its lock, and returns them. `edit` returns the detail of the
/// audit entry, which is recorded as `event` in the same transaction.
pub(crate) async fn change(
    store: &Store,
    org: OrgId,
    actor: Actor<'_>,
    event: &str,
    edit: impl FnOnce(&mut AiSettings) -> Result<Value>,
) -> Result<AiSettings> {
    let mut tx = store.begin().await?;
    let settings = change_in(&mut tx, org, actor, event, edit).await?;
    tx.commit().await?;
    Ok(settings)
}

/// Like [`change`], in the caller's transaction.
pub(crate) async fn change_in(
    tx: &mut Tx,
    org: OrgId,
    actor: Actor<'_>,
    event: &str,
    edit: impl FnOnce(&mut AiSettings) -> Result<Value>,
) -> Result<AiSettings> {
    orgs::lock(tx, org).await?;
    let mut settings = AiSettings::load(tx, org).await?;
    let detail = edit(&mut settings)?;
    let sealed = tx.store().vault().seal(&seal_binding(org), &settings)?;
    let upsert = tx.sql(
        "INSERT INTO ai_settings (org_id, settings) VALUES ($1, $2)
         ON CONFLICT (org_id) DO UPDATE SET settings = $2",
    );
    upsert.bind(org).bind(sealed).run().await?;
    audit::record(tx, org, actor, event, detail).await?;
    tx.signal_credentials_of(org).await?;
    Ok(settings)
}

fn no_provider(name: &str) -> Error {
    Error::not_found(format!(
        "there is no provider named {name}; `assent provider list` shows them"
    ))
}

/// Ties the sealed record to its org, so that it cannot be opened as another's.
fn seal_binding(org: OrgId) -> String {
    format!("ai:{org}")
}
