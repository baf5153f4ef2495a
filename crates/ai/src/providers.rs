//! Adding an org's providers, checking them, and choosing among them.

use std::collections::BTreeMap;

use assent_adapter::Settings;
use assent_base::{
    egress::GivenBy,
    error::{Error, Result},
};
use assent_core::{
    audit::Actor,
    tenancy::{Org, OrgId, clean_handle},
};
use serde_json::json;

use super::{
    Ai, AiResult, AiSettings, ModelCategory, ModelChoice, ModelFacts, ModelKind, ModelList,
    Provider, ProviderChange, Vendor,
    catalogue::Check,
    edit::clean_model,
    endpoint::{Endpoint, ProviderErrorKind},
    models::{self, Model},
    resolve::Target,
    settings::change,
};

const MAX_PROVIDERS: usize = 50;
const MODELS_NAMED: usize = 12;

pub struct NewProvider<'a> {
    pub vendor: &'static Vendor,
    /// The vendor's id, unless the org has two accounts there.
    pub name: Option<&'a str>,
    pub credentials: Settings,
    pub given_by: GivenBy,
    pub edit: ProviderChange,
    pub check: bool,
}

/// How a provider was seen to work.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProviderCheck {
    Not,
    ListedItsModels,
    Answered,
}

/// What a provider is used for.
#[derive(Clone, Debug)]
pub enum ProviderUse {
    Active,
    Fallback,
    /// The org's choice for a category: this model, or the provider's own for it.
    For(ModelCategory, Option<String>),
}

impl Ai {
    /// Adds a provider, or gives one new credentials. An org's first becomes its active one.
    pub async fn add_provider(
        &self,
        org: &Org,
        actor: Actor<'_>,
        new: NewProvider<'_>,
    ) -> AiResult<(Provider, ProviderCheck)> {
        let NewProvider {
            vendor,
            name,
            mut credentials,
            given_by,
            edit,
            check,
        } = new;
        let name = clean_handle("provider", name.unwrap_or(&vendor.id))?;
        let before = match self.settings(org.id).await?.provider(&name) {
            Ok(other) if other.vendor != vendor.id => {
                return Err(Error::invalid(format!(
                    "another provider is named {name}; give this one another name"
                ))
                .into());
            }
            Ok(same) => same.clone(),
            Err(_) => Provider::blank(&name, vendor),
        };
        let given_by = given_by.inherit(
            &mut credentials,
            Some(before.credentials()),
            vendor.fields(),
        );
        let provider = Provider {
            credentials,
            given_by,
            revision: rand::random(),
            enabled: true,
            ..before
        };
        let mut endpoint = Endpoint::new(provider, self.0.store.clock())?;
        let listed = if check {
            list_to_check(&endpoint).await?
        } else {
            Vec::new()
        };
        let unnamed = edit.model.is_none() && endpoint.provider.model.is_empty();
        let model = if unnamed {
            Some(only_model(&listed)?)
        } else {
            edit.model.clone()
        };
        endpoint.provider.apply(&ProviderChange {
            model,
            ..edit.clone()
        })?;
        if check {
            endpoint.provider.listed =
                facts_of(&endpoint, &listed, endpoint.provider.models()).await;
        }
        let is_listed = |wanted: &String| {
            listed.iter().any(|model| {
                [&model.id, model.id.trim_end_matches(":latest")].contains(&wanted.as_str())
            })
        };
        let checked = match check {
            false => ProviderCheck::Not,
            true if is_listed(&endpoint.provider.model) && list_proves_key(&endpoint).await => {
                ProviderCheck::ListedItsModels
            }
            true => self
                .greet(org, &Target::new(&endpoint, &endpoint.provider.model))
                .await
                .map(|()| ProviderCheck::Answered)?,
        };
        let provider = endpoint.provider;
        change(&self.0.store, org.id, actor, "provider.added", |settings| {
            let full = settings.providers.len() >= MAX_PROVIDERS;
            match settings.provider_mut(&name) {
                Ok(known) => {
                    *known = Provider {
                        cap: known.cap,
                        ..provider.clone()
                    }
                }
                Err(_) if full => {
                    return Err(Error::invalid(format!(
                        "an org has {MAX_PROVIDERS} providers at most"
                    )));
                }
                Err(_) => settings.providers.push(provider.clone()),
            }
            settings.active.get_or_insert_with(|| name.clone());
            Ok(json!({"name": name, "vendor": vendor.id, "model": provider.model, "set": edit}))
        })
        .await?;
        self.0.breakers.answered(org.id, &provider).await;
        Ok((provider, checked))
    }

    /// For the operator alone: gives an org its own copy of another's provider, with the
    /// credentials and no cap.
    pub async fn copy_provider(&self, from: OrgId, name: &str, to: OrgId) -> Result<Provider> {
        let provider = Provider {
            cap: Default::default(),
            ..self.settings(from).await?.provider(name)?.clone()
        };
        change(&self.0.store, to, Actor::Operator, "provider.added", |settings| {
            if settings.provider(name).is_ok() || settings.providers.len() >= MAX_PROVIDERS {
                return Err(Error::invalid(format!("this org already has a provider named {name}, or too many")));
            }
            settings.providers.push(provider.clone());
            settings.active.get_or_insert_with(|| provider.name.clone());
            Ok(json!({"name": provider.name, "vendor": provider.vendor, "model": provider.model, "copied": true}))
        })
        .await?;
        Ok(provider)
    }

    pub async fn edit_provider(
        &self,
        org: OrgId,
        actor: Actor<'_>,
        name: &str,
        edit: &ProviderChange,
    ) -> Result<Provider> {
        let named = [&edit.model, &edit.reasoning_model, &edit.embedding_model];
        let learnt = self
            .learn(org, name, named.into_iter().flatten().collect())
            .await?;
        let settings = change(&self.0.store, org, actor, "provider.changed", |settings| {
            let provider = settings.provider_mut(name)?;
            provider.apply(edit)?;
            provider.listed.extend(learnt);
            Ok(json!({"name": provider.name, "set": edit}))
        });
        settings.await?.provider(name).cloned()
    }

    /// If it was the active one, the fallback or else the oldest of the others takes its place.
    pub async fn remove_provider(
        &self,
        org: OrgId,
        actor: Actor<'_>,
        name: &str,
    ) -> Result<AiSettings> {
        change(&self.0.store, org, actor, "provider.removed", |settings| {
            let name = settings.provider(name)?.name.clone();
            settings.providers.retain(|provider| provider.name != name);
            settings
                .defaults
                .retain(|_, choice| choice.provider != name);
            settings.fallback.take_if(|fallback| *fallback == name);
            if settings.active.take_if(|active| *active == name).is_some() {
                settings.active = settings
                    .fallback
                    .take()
                    .or_else(|| Some(settings.providers.first()?.name.clone()));
            }
            Ok(json!({"name": name, "active": settings.active}))
        })
        .await
    }

    /// Gives a provider a duty, or with no provider leaves the duty to nobody.
    pub async fn assign(
        &self,
        org: OrgId,
        actor: Actor<'_>,
        duty: ProviderUse,
        name: Option<&str>,
    ) -> Result<AiSettings> {
        let learnt = match (&duty, name) {
            (ProviderUse::For(_, Some(model)), Some(name)) => {
                self.learn(org, name, vec![model]).await?
            }
            _ => BTreeMap::new(),
        };
        change(&self.0.store, org, actor, "provider.chosen", |settings| {
            if let Some(name) = name {
                settings.provider_mut(name)?.listed.extend(learnt);
            }
            let provider = name.map(|name| settings.provider(name).cloned()).transpose()?;
            match (duty, provider) {
                (ProviderUse::Active, None) => return Err(Error::invalid("say which provider is to be the active one")),
                (ProviderUse::Active, Some(provider)) => settings.active = Some(provider.name),
                (ProviderUse::Fallback, provider) => settings.fallback = provider.map(|provider| provider.name),
                (ProviderUse::For(category, _), None) => _ = settings.defaults.remove(&category),
                (ProviderUse::For(category, model), Some(provider)) => {
                    let model = model.as_deref().or(provider.model_for(category));
                    let model = clean_model(model.ok_or_else(|| Error::invalid("say which model"))?)?;
                    settings.defaults.insert(category, ModelChoice { provider: provider.name, model });
                }
            }
            Ok(json!({"active": settings.active, "fallback": settings.fallback, "defaults": settings.defaults}))
        })
        .await
    }

    pub async fn set_router(&self, org: OrgId, actor: Actor<'_>, on: bool) -> Result<()> {
        let changed = change(&self.0.store, org, actor, "ai_router.changed", |settings| {
            settings.router = on;
            Ok(json!({"on": on}))
        });
        changed.await.map(drop)
    }

    /// Makes one small call, which is paid for like any other.
    pub async fn check_provider(&self, org: &Org, name: &str) -> AiResult<()> {
        let endpoint = self.endpoint(org.id, name).await?;
        self.greet(org, &Target::new(&endpoint, &endpoint.provider.model))
            .await
    }

    /// Fails only if there is no such provider.
    pub async fn models(&self, org: OrgId, name: &str) -> Result<ModelList> {
        Ok(self.0.lists.of(&self.endpoint(org, name).await?).await)
    }

    pub async fn settings(&self, org: OrgId) -> Result<AiSettings> {
        AiSettings::load(&mut &self.0.store, org).await
    }

    async fn endpoint(&self, org: OrgId, name: &str) -> Result<Endpoint> {
        Endpoint::new(
            self.settings(org).await?.provider(name)?.clone(),
            self.0.store.clock(),
        )
    }

    /// What a provider says of some models, if it can be asked.
    async fn learn(
        &self,
        org: OrgId,
        name: &str,
        wanted: Vec<&String>,
    ) -> Result<BTreeMap<String, ModelFacts>> {
        if wanted.is_empty() {
            return Ok(BTreeMap::new());
        }
        let endpoint = self.endpoint(org, name).await?;
        Ok(facts_of(
            &endpoint,
            &models::fetch(&endpoint).await.unwrap_or_default(),
            wanted,
        )
        .await)
    }
}

/// A provider that is there and has no list is checked by a call instead.
async fn list_to_check(endpoint: &Endpoint) -> Result<Vec<Model>> {
    match models::fetch(endpoint).await {
        Err(fault)
            if fault.kind == ProviderErrorKind::Unreachable
                || (fault.kind == ProviderErrorKind::Denied
                    && endpoint.vendor.check != Check::Call) =>
        {
            Err(Error::invalid(format!(
                "{} was not added: {}",
                endpoint.provider.name,
                endpoint.explain(&fault)
            )))
        }
        listed => Ok(listed.unwrap_or_default()),
    }
}

async fn list_proves_key(endpoint: &Endpoint) -> bool {
    match endpoint.vendor.check {
        Check::Listing => true,
        Check::Call => false,
        Check::Knock => {
            let knocked = endpoint
                .send(endpoint.url(["embeddings"]), Some(b"{}".to_vec()))
                .await;
            !knocked.is_err_and(|fault| fault.kind == ProviderErrorKind::Denied)
        }
    }
}

fn only_model(listed: &[Model]) -> Result<String> {
    let chatting = listed
        .iter()
        .filter(|model| model.kind == ModelKind::Text)
        .map(|model| model.id.as_str());
    match chatting.take(MODELS_NAMED).collect::<Vec<_>>().as_slice() {
        [only] => Ok((*only).to_owned()),
        [] => Err(Error::invalid(
            "say which model to use; the provider lists none",
        )),
        some => Err(Error::invalid(format!(
            "say which model to use, such as: {}",
            some.join(", ")
        ))),
    }
}

async fn facts_of<'a>(
    endpoint: &Endpoint,
    listed: &[Model],
    wanted: impl IntoIterator<Item = &'a String>,
) -> BTreeMap<String, ModelFacts> {
    let mut facts = BTreeMap::new();
    for id in wanted.into_iter().map(|id| id.trim()).collect::<Vec<_>>() {
        let entry = listed
            .iter()
            .find(|model| model.id == id)
            .map(|model| model.facts);
        facts.extend(
            models::describe(endpoint, id)
                .await
                .or(entry)
                .map(|found| (id.to_owned(), found)),
        );
    }
    facts
}
