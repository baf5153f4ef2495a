//! An org's AI settings: one sealed record, changed only through [`change`], which audits each
//! change.

use std::{collections::BTreeMap, time::Duration};

use assent_adapter::Settings;
use assent_base::{
    egress::GivenBy,
    error::{Error, Result},
};
use assent_core::{
    audit,
    audit::Actor,
    tenancy::{OrgId, orgs},
};
use assent_store::{Reader, Sealed, Signal, Store};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    ModelFacts, Price, Vendor,
    budget::Cap,
    cache::CacheSettings,
    catalogue::Kind,
    guardrails::{GuardrailRule, GuardrailStage},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AiSettings {
    pub providers: Vec<Provider>,
    pub active: Option<String>,
    pub fallback: Option<String>,
    pub defaults: BTreeMap<ModelCategory, ModelChoice>,
    pub cap: Cap,
    pub guardrails: BTreeMap<GuardrailStage, GuardrailRule>,
    pub cache: Option<CacheSettings>,
    pub router: bool,
}

/// One of an org's accounts with a vendor.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Provider {
    pub name: String,
    pub vendor: String,
    pub(super) credentials: Settings,
    pub(super) given_by: GivenBy,
    /// New with each set of credentials, so that those start with a closed breaker.
    pub(super) revision: u64,
    pub enabled: bool,
    pub model: String,
    pub reasoning_model: String,
    pub embedding_model: Option<String>,
    /// How long it may stay silent.
    pub timeout: Option<Duration>,
    /// What an admin said of its models.
    pub(super) told: BTreeMap<String, ModelFacts>,
    /// What its own model list said of those in use.
    pub(super) listed: BTreeMap<String, ModelFacts>,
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[schemars(rename = "Choice")]
pub struct ModelChoice {
    pub provider: String,
    pub model: String,
}

impl AiSettings {
    pub async fn load(db: &mut impl Reader, org: OrgId) -> Result<Self> {
        let select = db
            .sql("SELECT settings FROM ai_settings WHERE org_id = $1")
            .bind(org);
        let sealed: Option<Sealed> = select.optional().await?;
        sealed.map_or_else(
            || Ok(Self::default()),
            |sealed| db.store().vault().open(&binding(org), &sealed),
        )
    }

    pub fn provider(&self, name: &str) -> Result<&Provider> {
        self.providers
            .iter()
            .find(|provider| provider.is_named(name))
            .ok_or_else(|| no_provider(name))
    }

    pub(super) fn provider_mut(&mut self, name: &str) -> Result<&mut Provider> {
        self.providers
            .iter_mut()
            .find(|provider| provider.is_named(name))
            .ok_or_else(|| no_provider(name))
    }
}

impl Provider {
    fn is_named(&self, typed: &str) -> bool {
        self.name.eq_ignore_ascii_case(typed.trim())
    }

    /// For the same account's other services, such as its pictures.
    pub fn credentials(&self) -> (&Settings, GivenBy) {
        (&self.credentials, self.given_by)
    }

    pub fn facts(&self, vendor: &Vendor, model: &str) -> ModelFacts {
        self.facts_given(vendor, model, ModelFacts::default())
    }

    /// An admin's word comes first, then the catalogue's, then the provider's own: what it lists
    /// now, or did before.
    pub(super) fn facts_given(&self, vendor: &Vendor, model: &str, live: ModelFacts) -> ModelFacts {
        let of =
            |known: &BTreeMap<String, ModelFacts>| known.get(model).copied().unwrap_or_default();
        let price = (vendor.kind == Kind::Local).then(Price::default);
        let usual = ModelFacts {
            price,
            vision: Some(vendor.vision),
            tools: Some(vendor.tools),
            ..ModelFacts::default()
        };
        of(&self.told)
            .or(vendor.facts(model))
            .or(live)
            .or(of(&self.listed))
            .or(usual)
    }

    pub(super) fn model_for(&self, category: ModelCategory) -> Option<&str> {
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
}

/// Applies `edit`, which returns what the audit log should say of it, and tells every node.
pub(super) async fn change(
    store: &Store,
    org: OrgId,
    actor: Actor<'_>,
    event: &str,
    edit: impl FnOnce(&mut AiSettings) -> Result<Value>,
) -> Result<AiSettings> {
    let mut tx = store.begin().await?;
    orgs::lock(&mut tx, org).await?;
    let mut settings = AiSettings::load(&mut tx, org).await?;
    let detail = edit(&mut settings)?;
    let sealed = store.vault().seal(&binding(org), &settings)?;
    let sql = "INSERT INTO ai_settings (org_id, settings) VALUES ($1, $2) ON CONFLICT (org_id) DO \
               UPDATE SET settings = $2";
    tx.sql(sql).bind(org).bind(sealed).run().await?;
    audit::record(&mut tx, org, actor, event, detail).await?;
    tx.signal(Signal::Settings).await?;
    tx.commit().await?;
    Ok(settings)
}

fn no_provider(name: &str) -> Error {
    Error::not_found(format!(
        "there is no provider named {name}; `assent provider list` shows them"
    ))
}

fn binding(org: OrgId) -> String {
    format!("ai:{org}")
}
