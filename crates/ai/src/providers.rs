//! The methods of [`Ai`] that add, check, change and remove an org's providers. Each change is
//! recorded in the org's audit log.

use std::{collections::BTreeMap, sync::Arc};

use assent_adapter::Settings;
use assent_base::{
    egress::GivenBy,
    error::{Error, Result},
};
use assent_core::{
    audit::Actor,
    tenancy::{Org, OrgId, clean_handle, members},
};
use serde_json::json;

use crate::{
    chat::ToolDef,
    check::{CheckReport, ProviderCheck},
    client::Ai,
    endpoint::{Endpoint, ProviderErrorKind},
    error::{AiError, AiResult},
    models::{self, Model, ModelKind, ModelList},
    settings::{
        AiSettings, Cap, ModelCategory, ModelChoice, Provider, ProviderChange, change,
        clean_model_id,
    },
    vendors::{KeyCheck, ModelFacts, Vendor},
};

const MAX_PROVIDERS: usize = 50;
/// How many models are suggested to someone who named none.
const MAX_SUGGESTED_MODELS: usize = 12;

/// The arguments of [`Ai::add_provider`].
pub struct NewProvider<'a> {
    pub vendor: &'static Vendor,
    /// Defaults to the vendor's id. An org with two accounts at one vendor has to name them.
    pub name: Option<&'a str>,
    pub credentials: Settings,
    /// Who gave the credentials, which decides whether their address may be a private one.
    pub given_by: GivenBy,
    /// What to set in place of the vendor's defaults.
    pub edit: ProviderChange,
    /// The org's tools, with which to check it before it is stored. `None` stores it unchecked.
    pub check: Option<&'a [Arc<ToolDef>]>,
}

/// What a provider is used for.
#[derive(Clone, Debug)]
pub enum ProviderUse {
    /// It answers every request for which no other model has been chosen.
    Active,
    /// It answers when the first choice is down.
    Fallback,
    /// It does one category of work, with the named model or else with its own for that category.
    For(ModelCategory, Option<String>),
}

impl Ai {
    /// Adds a provider, or gives an existing one new credentials and leaves it on or off. An org's
    /// first provider becomes its active one.
    pub async fn add_provider(
        &self,
        org: &Org,
        actor: Actor<'_>,
        new: NewProvider<'_>,
    ) -> AiResult<(Provider, CheckReport)> {
        let provider = with_new_credentials(&self.settings(org.id).await?, &new)?;
        let mut endpoint = Endpoint::new(provider, self.0.store.clock())?;
        let listed = if new.check.is_some() {
            list_for_check(&endpoint).await?
        } else {
            Vec::new()
        };

        let mut edit = new.edit.clone();
        if edit.model.is_none() && endpoint.provider.model.is_empty() {
            edit.model = Some(only_chat_model(&listed)?);
        }
        endpoint.provider.apply(&edit)?;

        let mut checked = ProviderCheck::Not.into();
        if let Some(tools) = new.check {
            let in_use: Vec<_> = endpoint.provider.models().collect();
            endpoint.provider.facts_from_listing = facts_of(&endpoint, &listed, &in_use).await;
            checked = self.check_new(org, &endpoint, &listed, tools).await?;
        }

        let provider = endpoint.provider;
        change(&self.0.store, org.id, actor, "provider.added", |settings| {
            insert_or_replace(settings, provider.clone())?;
            Ok(json!({
                "name": provider.name,
                "vendor": provider.vendor,
                "model": provider.model,
                "set": new.edit,
            }))
        })
        .await?;
        self.0.breakers.record_success(org.id, &provider).await;
        Ok((provider, checked))
    }

    /// Gives an org its own copy of another org's provider, with the credentials and without the
    /// cap. Only the operator may do this.
    pub async fn copy_provider(&self, from: OrgId, name: &str, to: OrgId) -> Result<Provider> {
        let mut provider = self.settings(from).await?.provider(name)?.clone();
        provider.cap = Cap::default();
        let store = &self.0.store;
        change(store, to, Actor::Operator, "provider.added", |settings| {
            if settings.provider(name).is_ok() || settings.providers.len() >= MAX_PROVIDERS {
                return Err(Error::invalid(format!(
                    "this org already has a provider named {name}, or too many"
                )));
            }
            insert_or_replace(settings, provider.clone())?;
            Ok(json!({
                "name": provider.name,
                "vendor": provider.vendor,
                "model": provider.model,
                "copied": true,
            }))
        })
        .await?;
        Ok(provider)
    }

    /// Changes a provider's models or other settings, and keeps its credentials.
    pub async fn edit_provider(
        &self,
        org: OrgId,
        actor: Actor<'_>,
        name: &str,
        edit: &ProviderChange,
    ) -> Result<Provider> {
        let named = [&edit.model, &edit.reasoning_model, &edit.embedding_model];
        let named: Vec<_> = named.into_iter().flatten().collect();
        let facts = self.fetch_facts(org, name, &named).await?;
        let settings = change(&self.0.store, org, actor, "provider.changed", |settings| {
            let provider = settings.provider_mut(name)?;
            provider.apply(edit)?;
            provider.facts_from_listing.extend(facts);
            Ok(json!({"name": provider.name, "set": edit}))
        })
        .await?;
        settings.provider(name).cloned()
    }

    /// Removes a provider, as [`AiSettings::remove_provider`] does.
    pub async fn remove_provider(
        &self,
        org: OrgId,
        actor: Actor<'_>,
        name: &str,
    ) -> Result<AiSettings> {
        change(&self.0.store, org, actor, "provider.removed", |settings| {
            let name = settings.provider(name)?.name.clone();
            settings.remove_provider(&name);
            Ok(json!({"name": name, "active": settings.active}))
        })
        .await
    }

    /// Chooses the provider for a use, or with no `name` clears that choice.
    pub async fn assign(
        &self,
        org: OrgId,
        actor: Actor<'_>,
        provider_use: ProviderUse,
        name: Option<&str>,
    ) -> Result<AiSettings> {
        let facts = match (&provider_use, name) {
            (ProviderUse::For(_, Some(model)), Some(name)) => {
                self.fetch_facts(org, name, &[model]).await?
            }
            _ => BTreeMap::new(),
        };
        change(&self.0.store, org, actor, "provider.chosen", |settings| {
            let mut chosen = None;
            if let Some(name) = name {
                let provider = settings.provider_mut(name)?;
                provider.facts_from_listing.extend(facts);
                chosen = Some(provider.clone());
            }
            set_use(settings, provider_use, chosen)?;
            Ok(json!({
                "active": settings.active,
                "fallback": settings.fallback,
                "defaults": settings.defaults,
            }))
        })
        .await
    }

    /// Switches [`AiSettings::router`] on or off.
    pub async fn set_router(&self, org: OrgId, actor: Actor<'_>, on: bool) -> Result<()> {
        change(&self.0.store, org, actor, "ai_router.changed", |settings| {
            settings.router = on;
            Ok(json!({"on": on}))
        })
        .await?;
        Ok(())
    }

    /// Tries each model that the org uses at this provider with the org's `tools`, as a turn would.
    /// The calls are paid for like any other, and the provider's health then shows the outcome.
    pub async fn check_provider(
        &self,
        org: &Org,
        name: &str,
        tools: &[Arc<ToolDef>],
    ) -> AiResult<CheckReport> {
        let settings = self.settings(org.id).await?;
        let provider = settings.provider(name)?;
        let endpoint = Endpoint::new(provider.clone(), self.0.store.clock())?;
        let models = settings.models_of_turns(provider);
        let breakers = &self.0.breakers;
        breakers.forget_stored(org.id, provider);
        let outcome = self.try_a_turn(org, &endpoint, &models, tools).await;
        if let Err(AiError::Provider(_) | AiError::Rejected(_) | AiError::Unsuitable(_)) = outcome {
            breakers.record_failed_check(org.id, provider).await;
        }
        outcome
    }

    /// Lists a provider's models. A provider that is down is no error: see [`ModelList::not_live`].
    pub async fn models(&self, org: OrgId, name: &str) -> Result<ModelList> {
        let endpoint = self.endpoint(org, name).await?;
        Ok(self.0.model_lists.list(&endpoint).await)
    }

    /// Reads the org's settings from the database, past any cache.
    pub async fn settings(&self, org: OrgId) -> Result<AiSettings> {
        AiSettings::load(&mut &self.0.store, org).await
    }

    async fn endpoint(&self, org: OrgId, name: &str) -> Result<Endpoint> {
        let provider = self.settings(org).await?.provider(name)?.clone();
        Endpoint::new(provider, self.0.store.clock())
    }

    /// Checks a provider that is about to be stored.
    async fn check_new(
        &self,
        org: &Org,
        endpoint: &Endpoint,
        listed: &[Model],
        tools: &[Arc<ToolDef>],
    ) -> AiResult<CheckReport> {
        let provider = &endpoint.provider;
        let is_listed = listed.iter().any(|model| {
            model.id == provider.model || model.id.trim_end_matches(":latest") == provider.model
        });
        // An org that is still being set up takes no turns, and may not have its tools yet.
        let has_members = !members::all(&mut &self.0.store, org.id).await?.is_empty();
        if !has_members && is_listed && list_proves_key(endpoint).await {
            return Ok(ProviderCheck::ListedItsModels.into());
        }
        let settings = self.settings(org.id).await?;
        let models = settings.models_of_turns(provider);
        match self.try_a_turn(org, endpoint, &models, tools).await {
            // Refusing it would leave no provider on which to set a price, or to raise a cap.
            Err(
                refusal @ (AiError::PriceUnknown(_)
                | AiError::OrgBudgetExceeded(_)
                | AiError::ProviderBudgetExceeded(_)),
            ) => Ok(CheckReport {
                checked: ProviderCheck::Not,
                warnings: vec![refusal.to_string()],
            }),
            outcome => outcome,
        }
    }

    /// Asks a provider about some models. One that cannot be asked gives no facts.
    async fn fetch_facts(
        &self,
        org: OrgId,
        name: &str,
        wanted: &[&String],
    ) -> Result<BTreeMap<String, ModelFacts>> {
        if wanted.is_empty() {
            return Ok(BTreeMap::new());
        }
        let endpoint = self.endpoint(org, name).await?;
        let listed = models::fetch(&endpoint).await.unwrap_or_default();
        Ok(facts_of(&endpoint, &listed, wanted).await)
    }
}

/// The org's provider of that name, or a new one, with the given credentials.
fn with_new_credentials(settings: &AiSettings, new: &NewProvider<'_>) -> Result<Provider> {
    let vendor = new.vendor;
    let name = clean_handle("provider", new.name.unwrap_or(&vendor.id))?;
    let before = match settings.provider(&name) {
        Ok(other) if other.vendor != vendor.id => {
            return Err(Error::invalid(format!(
                "another provider is named {name}; give this one another name"
            )));
        }
        Ok(same) => same.clone(),
        Err(_) => Provider::new(&name, vendor),
    };
    let mut credentials = new.credentials.clone();
    let given_by = new.given_by.inherit(
        &mut credentials,
        Some(before.credentials()),
        vendor.fields(),
    );
    Ok(Provider {
        credentials,
        given_by,
        revision: rand::random(),
        ..before
    })
}

/// A provider that is replaced keeps its cap, which may have changed during the check.
fn insert_or_replace(settings: &mut AiSettings, provider: Provider) -> Result<()> {
    settings.active.get_or_insert_with(|| provider.name.clone());
    if let Ok(existing) = settings.provider_mut(&provider.name) {
        *existing = Provider {
            cap: existing.cap,
            ..provider
        };
        return Ok(());
    }
    if settings.providers.len() >= MAX_PROVIDERS {
        return Err(Error::invalid(format!(
            "an org has {MAX_PROVIDERS} providers at most"
        )));
    }
    settings.providers.push(provider);
    Ok(())
}

fn set_use(
    settings: &mut AiSettings,
    provider_use: ProviderUse,
    provider: Option<Provider>,
) -> Result<()> {
    match (provider_use, provider) {
        (ProviderUse::Active, None) => {
            return Err(Error::invalid("say which provider is to be the active one"));
        }
        (ProviderUse::Active, Some(provider)) => settings.active = Some(provider.name),
        (ProviderUse::Fallback, provider) => {
            settings.fallback = provider.map(|provider| provider.name);
        }
        (ProviderUse::For(category, _), None) => {
            settings.defaults.remove(&category);
        }
        (ProviderUse::For(category, model), Some(provider)) => {
            let model = model.as_deref().or(provider.model_for(category));
            let model = model.ok_or_else(|| Error::invalid("say which model"))?;
            let choice = ModelChoice {
                model: clean_model_id(model)?,
                provider: provider.name,
            };
            settings.defaults.insert(category, choice);
        }
    }
    Ok(())
}

/// Fetches the list of models, and fails if that shows the address or the key to be wrong. Any
/// other error gives an empty list, so that a call is made instead.
async fn list_for_check(endpoint: &Endpoint) -> Result<Vec<Model>> {
    let error = match models::fetch(endpoint).await {
        Ok(listed) => return Ok(listed),
        Err(error) => error,
    };
    let is_conclusive = match error.kind {
        ProviderErrorKind::Unreachable => true,
        ProviderErrorKind::Denied => endpoint.vendor.check != KeyCheck::Call,
        _ => false,
    };
    if !is_conclusive {
        return Ok(Vec::new());
    }
    let name = &endpoint.provider.name;
    let cause = endpoint.explain(&error);
    Err(Error::invalid(format!("{name} was not added: {cause}")))
}

async fn list_proves_key(endpoint: &Endpoint) -> bool {
    match endpoint.vendor.check {
        KeyCheck::Listing => true,
        KeyCheck::Call => false,
        KeyCheck::EmptyRequest => {
            let url = endpoint.url(["embeddings"]);
            let outcome = endpoint.send(url, Some(b"{}".to_vec())).await;
            !outcome.is_err_and(|error| error.kind == ProviderErrorKind::Denied)
        }
    }
}

/// The model to use where none was named, which is clear only if exactly one is listed.
fn only_chat_model(listed: &[Model]) -> Result<String> {
    let ids: Vec<_> = listed
        .iter()
        .filter(|model| model.kind == ModelKind::Text)
        .map(|model| model.id.as_str())
        .take(MAX_SUGGESTED_MODELS)
        .collect();
    match ids.as_slice() {
        [only] => Ok((*only).to_owned()),
        [] => Err(Error::invalid(
            "say which model to use; the provider lists none",
        )),
        several => Err(Error::invalid(format!(
            "say which model to use, such as: {}",
            several.join(", ")
        ))),
    }
}

/// What the provider says of each `wanted` model, when asked about it or else in its list.
async fn facts_of(
    endpoint: &Endpoint,
    listed: &[Model],
    wanted: &[&String],
) -> BTreeMap<String, ModelFacts> {
    let mut facts = BTreeMap::new();
    for id in wanted {
        let id = id.trim();
        let described = models::describe(endpoint, id).await;
        let entry = listed.iter().find(|model| model.id == id);
        if let Some(found) = described.or(entry.map(|model| model.facts)) {
            facts.insert(id.to_owned(), found);
        }
    }
    facts
}
