//! An org's model providers, their models, and which of them answers.

use assent_adapter::Settings;
use assent_agent::tools_of_org;
use assent_ai::{
    Ai, AiResult, AiSettings, CheckReport, NewProvider, Provider, ProviderChange, ProviderUse,
    Vendor, cache, cache::CacheSettings,
};
use assent_core::tenancy::{Org, OrgId};
use assent_gate::ToolSource;
use assent_store::Store;

use super::{context::Admin, error::AdminResult};

/// A provider to add, or new credentials for the one of the same name.
pub struct ProviderRequest<'a> {
    pub vendor: &'static Vendor,
    /// Defaults to the vendor's id.
    pub name: Option<&'a str>,
    pub credentials: Settings,
    pub edit: ProviderChange,
    /// Whether to try a turn before it is stored.
    pub check: bool,
}

impl ProviderRequest<'_> {
    /// The provider whose credentials this would replace.
    pub async fn existing(&self, admin: &Admin<'_>) -> AdminResult<Option<Provider>> {
        let mut store = admin.store;
        let settings = AiSettings::load(&mut store, admin.org.id).await?;
        let found = settings.provider(self.name.unwrap_or(&self.vendor.id)).ok();
        Ok(found.filter(|it| it.vendor == self.vendor.id).cloned())
    }
}

/// Adds a provider. One that is there already keeps its other settings, and stays on or off.
pub async fn add(
    admin: &Admin<'_>,
    ai: &Ai,
    inventory: &dyn ToolSource,
    request: ProviderRequest<'_>,
) -> AdminResult<(Provider, CheckReport)> {
    let by = admin.authorize()?;
    let tools = tools_of_org(admin.store, inventory, admin.org.id).await?;
    let new = NewProvider {
        vendor: request.vendor,
        name: request.name,
        credentials: request.credentials,
        given_by: admin.given_by(),
        edit: request.edit,
        check: request.check.then_some(&tools),
    };
    Ok(ai.add_provider(&admin.org, by, new).await?)
}

/// Tries a turn with the org's tools. It changes no setting.
pub async fn check(
    store: &Store,
    ai: &Ai,
    inventory: &dyn ToolSource,
    org: &Org,
    name: &str,
) -> AiResult<CheckReport> {
    let tools = tools_of_org(store, inventory, org.id).await?;
    ai.check_provider(org, name, &tools).await
}

/// Gives the org its own copy of another org's provider, with its credentials. Only the operator
/// may.
pub async fn copy(admin: &Admin<'_>, ai: &Ai, from: OrgId, name: &str) -> AdminResult<Provider> {
    admin.authorize_operator()?;
    Ok(ai.copy_provider(from, name, admin.org.id).await?)
}

pub async fn edit(
    admin: &Admin<'_>,
    ai: &Ai,
    name: &str,
    edit: &ProviderChange,
) -> AdminResult<Provider> {
    let by = admin.authorize()?;
    Ok(ai.edit_provider(admin.org.id, by, name, edit).await?)
}

/// Returns a sentence for each thing that this changed about who answers.
pub async fn remove(admin: &Admin<'_>, ai: &Ai, name: &str) -> AdminResult<Vec<String>> {
    let by = admin.authorize()?;
    let before = ai.settings(admin.org.id).await?;
    let effects = effects_of_removing(&before, before.provider(name)?);
    ai.remove_provider(admin.org.id, by, name).await?;
    Ok(effects)
}

/// A sentence for each thing that removing `provider` changes about who answers.
pub fn effects_of_removing(settings: &AiSettings, provider: &Provider) -> Vec<String> {
    let name = &provider.name;
    let mut after = settings.clone();
    after.remove_provider(name);
    let Some(active) = &after.active else {
        return vec!["AI is then off: the agent stops answering, in routines too.".to_owned()];
    };
    let mut effects = Vec::new();
    if after.active != settings.active {
        effects.push(format!("{active} then answers in its place."));
    }
    if settings.fallback.is_some() && after.fallback.is_none() {
        effects.push(format!("No provider then answers while {active} is down."));
    }
    for (category, choice) in &settings.defaults {
        if choice.provider == *name {
            effects.push(format!("The {category} work then goes to {active}."));
        }
    }
    effects
}

/// Chooses the provider for one use, or clears that choice if `name` is `None`.
pub async fn assign(
    admin: &Admin<'_>,
    ai: &Ai,
    used_for: ProviderUse,
    name: Option<&str>,
) -> AdminResult<AiSettings> {
    let by = admin.authorize()?;
    Ok(ai.assign(admin.org.id, by, used_for, name).await?)
}

/// While the router is on, each call goes to the cheapest provider that can take it.
pub async fn set_router(admin: &Admin<'_>, ai: &Ai, on: bool) -> AdminResult<()> {
    let by = admin.authorize()?;
    Ok(ai.set_router(admin.org.id, by, on).await?)
}

/// Turns the cache of answers on, or off if `settings` is `None`. Either way it is emptied.
pub async fn set_cache(admin: &Admin<'_>, settings: Option<CacheSettings>) -> AdminResult<()> {
    let by = admin.authorize()?;
    Ok(cache::set(admin.store, admin.org.id, by, settings).await?)
}
