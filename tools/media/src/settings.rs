//! An org's media providers, defaults and caps: one sealed record, and the audited changes to it.

use std::{collections::BTreeMap, sync::Arc};

use assent_adapter::Settings;
use assent_ai::{AiSettings, Usd};
use assent_base::{
    egress::GivenBy,
    error::{Error, Result},
};
use assent_core::{
    audit,
    audit::Actor,
    tenancy::{OrgId, orgs},
};
use assent_gate::{ToolError, ToolResult};
use assent_store::{Reader, Sealed};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{
    Media, MediaVendor, Operation, client::ProviderClient, ended, parameters::check_input,
    prices::Rate, template::Values,
};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredSettings {
    /// Oldest first.
    accounts: Vec<Account>,
    defaults: BTreeMap<Operation, String>,
    caps: MonthlyCaps,
}

#[derive(Default, Serialize, Deserialize)]
struct Account {
    provider: String,
    /// `None` means that it uses those of the org's model provider of the same vendor.
    credentials: Option<(Settings, GivenBy)>,
    disabled: bool,
    preferences: BTreeMap<Operation, Preference>,
}

/// An org's standing choices for one operation at one provider.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Preference {
    pub model: Option<String>,
    /// Inputs that are sent with every call, unless the call gives its own. In a change, `null`
    /// removes one.
    pub input: Map<String, Value>,
    /// The price of one result, in place of its model's.
    pub price: Option<Usd>,
}

/// How many pictures and videos an org may make in a calendar month. `None` is no limit.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct MonthlyCaps {
    pub pictures: Option<u32>,
    pub videos: Option<u32>,
}

/// An org's media settings, ready to use. They are cached until any setting changes.
pub struct MediaSettings {
    pub providers: Vec<MediaProvider>,
    pub caps: MonthlyCaps,
    /// A line for each of the org's choices that is no longer served, with what to do about it.
    pub ended: Vec<String>,
    defaults: BTreeMap<Operation, String>,
}

/// An org's account with a vendor.
pub struct MediaProvider {
    pub vendor: &'static MediaVendor,
    pub enabled: bool,
    /// The name of the org's model provider whose credentials it uses, if it has none of its own.
    pub model_provider: Option<String>,
    pub preferences: BTreeMap<Operation, Preference>,
    pub(super) client: ProviderClient,
}

impl MediaSettings {
    /// Reads them anew. [`Media::settings`] caches them.
    pub async fn load(db: &mut impl Reader, org: OrgId) -> Result<Self> {
        let mut stored = load(db, org).await?;
        let ended = stored.ended_choices();
        let ai = AiSettings::load(db, org).await?;
        // A model provider may double as a media provider without having been added as one.
        for provider in &ai.providers {
            stored.account(&provider.vendor);
        }
        let mut providers = Vec::new();
        for account in stored.accounts {
            let Ok(vendor) = MediaVendor::named(&account.provider) else {
                continue;
            };
            let shared = ai
                .providers
                .iter()
                .find(|it| vendor.shared && it.enabled && it.vendor == account.provider);
            let ((given, given_by), model_provider) = match (&account.credentials, shared) {
                (Some((given, given_by)), _) => ((given, *given_by), None),
                (None, Some(shared)) => (shared.credentials(), Some(shared.name.clone())),
                (None, None) => continue,
            };
            let client = ProviderClient::new(vendor, given, given_by, db.store().clock())?;
            providers.push(MediaProvider {
                vendor,
                enabled: !account.disabled,
                model_provider,
                preferences: account.preferences,
                client,
            });
        }
        Ok(Self {
            providers,
            caps: stored.caps,
            ended,
            defaults: stored.defaults,
        })
    }

    pub fn enabled(&self) -> impl Iterator<Item = &MediaProvider> {
        self.providers.iter().filter(|provider| provider.enabled)
    }

    /// Finds a provider by its id, even if it is disabled.
    pub fn find(&self, typed: &str) -> Result<&MediaProvider> {
        let id = &MediaVendor::named(typed)?.id;
        let missing = || {
            Error::not_found(format!(
                "{id} is not set up; `assent media add {id}` adds it"
            ))
        };
        self.providers
            .iter()
            .find(|provider| provider.vendor.id == *id)
            .ok_or_else(missing)
    }

    /// Finds a provider by its id, and fails if it is disabled.
    pub(super) fn usable(&self, typed: &str) -> ToolResult<&MediaProvider> {
        let id = &MediaVendor::named(typed)?.id;
        match self.find(id).map_err(ToolError::not_configured)? {
            provider if provider.enabled => Ok(provider),
            _ => Err(ToolError::not_configured(format!(
                "{id} is switched off; `assent media enable {id}` turns it on"
            ))),
        }
    }

    /// The provider that the org chose for `operation`, or else its oldest that can do it. If the
    /// chosen one is disabled this fails, and no other takes its place.
    pub fn default_for(&self, operation: Operation) -> ToolResult<&MediaProvider> {
        if let Some(chosen) = self.defaults.get(&operation) {
            return self.usable(chosen);
        }
        let capable: Vec<_> = self
            .enabled()
            .filter(|provider| provider.vendor.can(operation))
            .collect();
        let with_model = capable
            .iter()
            .find(|provider| provider.model(operation).is_some());
        if let Some(provider) = with_model.or(capable.first()) {
            return Ok(*provider);
        }
        let vendors: Vec<_> = MediaVendor::all()
            .iter()
            .filter(|vendor| vendor.can(operation))
            .map(|vendor| vendor.id.as_str())
            .collect();
        let vendors = vendors.join(", ");
        let mut lines = vec![format!(
            "there is no provider for {operation}; `assent media add` takes one of: {vendors}"
        )];
        let ids = self.enabled().map(|provider| &provider.vendor.id);
        lines.extend(ids.filter_map(|id| ended::operation(id, operation).map(str::to_owned)));
        lines.extend(self.ended.iter().cloned());
        Err(ToolError::not_configured(lines.join(". ")))
    }
}

impl Preference {
    fn apply(&mut self, change: Self) -> Result<()> {
        if let Some(model) = change.model {
            self.model = Some(model.trim().to_owned());
        }
        self.price = change.price.or(self.price);
        self.input.extend(change.input);
        self.input.retain(|_, value| !value.is_null());
        check_input(&self.input)
    }
}

impl MediaProvider {
    /// The settings that it was added with, unless it uses a model provider's.
    pub fn own_credentials(&self) -> Option<&Settings> {
        let is_own = self.model_provider.is_none();
        is_own.then_some(&self.client.credentials)
    }

    /// The org's model for `operation`, or else the vendor's default.
    pub fn model(&self, operation: Operation) -> Option<&String> {
        let preferred = self
            .preferences
            .get(&operation)
            .and_then(|preference| preference.model.as_ref());
        preferred.or_else(|| self.vendor.models(operation).next())
    }

    /// The price of its usual model, for a result of the [priced length](Operation::priced_length).
    pub fn price(&self, operation: Operation) -> Usd {
        let model = self.model(operation).map_or("", String::as_str);
        let preference = self.preferences.get(&operation);
        let input = preference.map(|it| it.input.clone()).unwrap_or_default();
        self.rate(operation, model, &input).price
    }

    /// The price that the org has set for `operation`, if it has.
    pub fn own_price(&self, operation: Operation) -> Option<Usd> {
        self.preferences.get(&operation)?.price
    }

    /// The org's own price is for its usual model, and for any other that has no listed price.
    pub(super) fn rate(&self, operation: Operation, model: &str, input: &Values) -> Rate {
        let listed = Rate::listed(&self.vendor.id, operation, model, input);
        let is_usual = self.model(operation).is_none_or(|usual| usual == model);
        match (self.own_price(operation), listed) {
            (Some(own), listed) if is_usual || listed.is_none() => Rate::flat(operation, own),
            (_, Some(listed)) => listed,
            (_, None) => Rate::flat(operation, operation.usual_price()),
        }
    }
}

impl Media {
    pub async fn settings(&self, org: OrgId) -> Result<Arc<MediaSettings>> {
        let mut store = &self.store;
        self.settings
            .get(org, async move || {
                MediaSettings::load(&mut store, org).await
            })
            .await
    }

    /// Adds a provider, or gives one new credentials and leaves it on or off. They are not tested,
    /// since a test would be billed.
    pub async fn add_provider(
        &self,
        org: OrgId,
        actor: Actor<'_>,
        vendor: &'static MediaVendor,
        mut credentials: Settings,
        given_by: GivenBy,
    ) -> Result<()> {
        let accounts = load(&mut &self.store, org).await?.accounts;
        let before = accounts
            .iter()
            .find(|account| account.provider == vendor.id);
        let before = before
            .and_then(|account| account.credentials.as_ref())
            .map(|(before, by)| (before, *by));
        let given_by = given_by.inherit(&mut credentials, before, vendor.fields());
        ProviderClient::new(vendor, &credentials, given_by, self.store.clock())?;
        self.change(org, actor, "media.added", |stored| {
            let account = stored.account(&vendor.id);
            account.credentials = Some((credentials, given_by));
            Ok(json!({ "provider": vendor.id }))
        })
        .await
    }

    /// It also forgets a provider that is no longer served.
    pub async fn remove_provider(&self, org: OrgId, actor: Actor<'_>, typed: &str) -> Result<()> {
        let mut id = &typed.trim().to_lowercase();
        let accounts = load(&mut &self.store, org).await?.accounts;
        let is_stored = accounts.iter().any(|account| account.provider == *id);
        if !is_stored || ended::provider(id).is_none() {
            let settings = self.settings(org).await?;
            let provider = settings.find(typed)?;
            id = &provider.vendor.id;
            if provider.model_provider.is_some() {
                return Err(Error::invalid(format!(
                    "{id} uses the model provider's key; `assent media disable {id}` stops that"
                )));
            }
        }
        self.change(org, actor, "media.removed", |stored| {
            stored.accounts.retain(|account| account.provider != *id);
            stored.defaults.retain(|_, chosen| chosen != id);
            Ok(json!({ "provider": id }))
        })
        .await
    }

    /// Enables or disables a provider. Jobs that it has already accepted still run to their end.
    pub async fn set_enabled(
        &self,
        org: OrgId,
        actor: Actor<'_>,
        typed: &str,
        enabled: bool,
    ) -> Result<()> {
        let vendor = self.settings(org).await?.find(typed)?.vendor;
        self.change(org, actor, "media.changed", |stored| {
            stored.account(&vendor.id).disabled = !enabled;
            Ok(json!({ "provider": vendor.id, "enabled": enabled }))
        })
        .await
    }

    /// Sets the fields that `change` gives, and keeps the rest. With `as_default`, the provider
    /// also becomes the org's default for the operation.
    pub async fn prefer(
        &self,
        org: OrgId,
        actor: Actor<'_>,
        (typed, operation): (&str, Operation),
        change: Preference,
        as_default: bool,
    ) -> Result<()> {
        let vendor = self.settings(org).await?.find(typed)?.vendor;
        if !vendor.can(operation) {
            return Err(vendor.unsupported(operation));
        }
        let model = change.model.as_deref();
        if let Some(why) = model.and_then(|model| ended::model(&vendor.id, model.trim())) {
            return Err(Error::invalid(why));
        }
        self.change(org, actor, "media.changed", |stored| {
            let detail = json!({
                "provider": vendor.id,
                "operation": operation,
                "set": change,
                "default": as_default,
            });
            let preferences = &mut stored.account(&vendor.id).preferences;
            preferences.entry(operation).or_default().apply(change)?;
            if as_default {
                stored.defaults.insert(operation, vendor.id.clone());
            }
            Ok(detail)
        })
        .await
    }

    /// Has an operation priced by its model's listed price again.
    pub async fn clear_price(
        &self,
        org: OrgId,
        actor: Actor<'_>,
        (typed, operation): (&str, Operation),
    ) -> Result<()> {
        let vendor = self.settings(org).await?.find(typed)?.vendor;
        self.change(org, actor, "media.changed", |stored| {
            let preferences = &mut stored.account(&vendor.id).preferences;
            preferences.entry(operation).or_default().price = None;
            Ok(json!({ "provider": vendor.id, "operation": operation, "price": null }))
        })
        .await
    }

    pub async fn set_caps(&self, org: OrgId, actor: Actor<'_>, caps: MonthlyCaps) -> Result<()> {
        self.change(org, actor, "media.changed", |stored| {
            stored.caps = caps;
            Ok(json!({ "caps": caps }))
        })
        .await
    }

    /// Applies `edit`, which returns what the audit log should say of it, and tells every node.
    async fn change(
        &self,
        org: OrgId,
        actor: Actor<'_>,
        event: &str,
        edit: impl FnOnce(&mut StoredSettings) -> Result<Value>,
    ) -> Result<()> {
        let mut tx = self.store.begin().await?;
        orgs::lock(&mut tx, org).await?;
        let mut stored = load(&mut tx, org).await?;
        let detail = edit(&mut stored)?;
        let upsert = tx.sql(
            "INSERT INTO media_settings (org_id, settings) VALUES ($1, $2)
             ON CONFLICT (org_id) DO UPDATE SET settings = $2",
        );
        upsert
            .bind(org)
            .bind(self.store.vault().seal(&seal_context(org), &stored)?)
            .run()
            .await?;
        audit::record(&mut tx, org, actor, event, detail).await?;
        tx.signal_credentials_of(org).await?;
        tx.commit().await
    }
}

impl StoredSettings {
    fn ended_choices(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for Account {
            provider,
            preferences,
            ..
        } in &self.accounts
        {
            if let Some(why) = ended::provider(provider) {
                lines.push(format!(
                    "{why}; `assent media remove {provider}` forgets it"
                ));
            }
            for (operation, preference) in preferences {
                let model = preference.model.as_deref();
                if let Some(why) = model.and_then(|model| ended::model(provider, model)) {
                    lines.push(format!(
                        "{why}; `assent media set {provider} {operation} --model M` chooses another"
                    ));
                }
            }
        }
        for (operation, provider) in &self.defaults {
            if let Some(why) = ended::operation(provider, *operation) {
                lines.push(format!(
                    "{why}; `assent media use PROVIDER {operation}` chooses another provider"
                ));
            }
        }
        lines
    }

    /// The account with a vendor. An empty one is added if there is none.
    fn account(&mut self, vendor: &str) -> &mut Account {
        let known = self
            .accounts
            .iter()
            .position(|account| account.provider == vendor);
        let index = known.unwrap_or(self.accounts.len());
        if known.is_none() {
            self.accounts.push(Account {
                provider: vendor.to_owned(),
                ..Account::default()
            });
        }
        &mut self.accounts[index]
    }
}

async fn load(db: &mut impl Reader, org: OrgId) -> Result<StoredSettings> {
    let select = db
        .sql("SELECT settings FROM media_settings WHERE org_id = $1")
        .bind(org);
    let sealed: Option<Sealed> = select.optional().await?;
    match sealed {
        Some(sealed) => db.store().vault().open(&seal_context(org), &sealed),
        None => Ok(StoredSettings::default()),
    }
}

fn seal_context(org: OrgId) -> String {
    format!("media:{org}")
}
