//! An org's media providers, defaults and caps: one sealed record, and the audited changes to it.

use std::collections::BTreeMap;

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
use assent_store::{Reader, Sealed, Signal};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Media, MediaVendor, Operation, connection::Connection, request::check_input};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Stored {
    /// Oldest first.
    accounts: Vec<Account>,
    defaults: BTreeMap<Operation, String>,
    caps: MonthlyCaps,
}

#[derive(Default, Serialize, Deserialize)]
struct Account {
    provider: String,
    /// `None`: those of the org's model provider of the same vendor.
    credentials: Option<(Settings, GivenBy)>,
    disabled: bool,
    preferences: BTreeMap<Operation, Preference>,
}

/// What an org wants of one operation at one provider.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Preference {
    pub model: Option<String>,
    /// Sent with every call, unless the call gives its own. In a change, `null` removes one.
    pub input: Map<String, Value>,
    /// Of one result.
    pub price: Option<Usd>,
}

/// How many may be made in a month of the org's calendar.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct MonthlyCaps {
    pub pictures: Option<u32>,
    pub videos: Option<u32>,
}

/// All that a call needs to know of an org. It is cached until a setting changes.
pub struct MediaSettings {
    pub providers: Vec<MediaProvider>,
    pub caps: MonthlyCaps,
    defaults: BTreeMap<Operation, String>,
}

pub struct MediaProvider {
    pub vendor: &'static MediaVendor,
    pub enabled: bool,
    /// The org's model provider whose credentials it uses.
    pub model_provider: Option<String>,
    pub preferences: BTreeMap<Operation, Preference>,
    pub(super) connection: Connection,
}

impl MediaSettings {
    async fn load(db: &mut impl Reader, org: OrgId) -> Result<Self> {
        let Stored {
            mut accounts,
            defaults,
            caps,
        } = load(db, org).await?;
        let ai = AiSettings::load(db, org).await?;
        for provider in &ai.providers {
            if !accounts
                .iter()
                .any(|account| account.provider == provider.vendor)
            {
                accounts.push(Account {
                    provider: provider.vendor.clone(),
                    ..Account::default()
                });
            }
        }
        let mut providers = Vec::new();
        for Account {
            provider,
            credentials,
            disabled,
            preferences,
        } in accounts
        {
            let Ok(vendor) = MediaVendor::named(&provider) else {
                continue;
            };
            let model_provider = ai
                .providers
                .iter()
                .find(|it| vendor.shared && it.enabled && it.vendor == provider);
            let own = credentials
                .as_ref()
                .map(|(given, given_by)| (given, *given_by));
            let Some((given, given_by)) =
                own.or(model_provider.map(|model_provider| model_provider.credentials()))
            else {
                continue;
            };
            let connection = Connection::new(vendor, given, given_by, db.store().clock())?;
            let model_provider = model_provider
                .filter(|_| own.is_none())
                .map(|model_provider| model_provider.name.clone());
            providers.push(MediaProvider {
                vendor,
                enabled: !disabled,
                model_provider,
                preferences,
                connection,
            });
        }
        Ok(Self {
            providers,
            caps,
            defaults,
        })
    }

    pub fn enabled(&self) -> impl Iterator<Item = &MediaProvider> {
        self.providers.iter().filter(|provider| provider.enabled)
    }

    /// Switched off or not.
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

    pub(super) fn usable(&self, typed: &str) -> ToolResult<&MediaProvider> {
        let id = &MediaVendor::named(typed)?.id;
        match self.find(id).map_err(ToolError::not_configured)? {
            provider if provider.enabled => Ok(provider),
            _ => Err(ToolError::not_configured(format!(
                "{id} is switched off; `assent media enable {id}` turns it on"
            ))),
        }
    }

    /// The org's choice, or else its oldest provider that can. One that it chose and switched off
    /// has no stand-in.
    pub fn default_for(&self, operation: Operation) -> ToolResult<&MediaProvider> {
        if let Some(chosen) = self.defaults.get(&operation) {
            return self.usable(chosen);
        }
        let able = || {
            self.enabled()
                .filter(|provider| provider.vendor.can(operation))
        };
        able()
            .find(|provider| provider.model(operation).is_some())
            .or_else(|| able().next())
            .ok_or_else(|| {
                let able = MediaVendor::all()
                    .iter()
                    .filter(|vendor| vendor.can(operation))
                    .map(|vendor| vendor.id.as_str());
                let able = able.collect::<Vec<_>>().join(", ");
                ToolError::not_configured(format!(
                    "there is no provider for {operation}; `assent media add` takes one of: {able}"
                ))
            })
    }
}

impl MediaProvider {
    pub fn model(&self, operation: Operation) -> Option<&String> {
        let preferred = self
            .preferences
            .get(&operation)
            .and_then(|preference| preference.model.as_ref());
        preferred.or_else(|| self.vendor.models(operation).next())
    }

    pub fn price(&self, operation: Operation) -> Usd {
        self.preferences
            .get(&operation)
            .and_then(|preference| preference.price)
            .unwrap_or(operation.usual_price())
    }
}

impl Media {
    pub async fn settings(&self, org: OrgId) -> Result<std::sync::Arc<MediaSettings>> {
        let mut store = &self.store;
        self.settings
            .get(org, async move || {
                MediaSettings::load(&mut store, org).await
            })
            .await
    }

    /// Adds a provider, or gives one new credentials. They are not tried, since that would cost a
    /// picture.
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
        Connection::new(vendor, &credentials, given_by, self.store.clock())?;
        self.change(org, actor, "media.added", |stored| {
            let account = stored.account(vendor);
            account.credentials = Some((credentials, given_by));
            account.disabled = false;
            Ok(json!({ "provider": vendor.id }))
        })
        .await
    }

    pub async fn remove_provider(&self, org: OrgId, actor: Actor<'_>, typed: &str) -> Result<()> {
        let setup = self.settings(org).await?;
        let MediaProvider {
            vendor: MediaVendor { id, .. },
            model_provider,
            ..
        } = setup.find(typed)?;
        if model_provider.is_some() {
            let words = format!(
                "{id} uses the model provider's key; `assent media disable {id}` stops that"
            );
            return Err(Error::invalid(words));
        }
        self.change(org, actor, "media.removed", |stored| {
            stored.accounts.retain(|account| account.provider != *id);
            stored.defaults.retain(|_, chosen| chosen != id);
            Ok(json!({ "provider": id }))
        })
        .await
    }

    /// Jobs that it has already are still followed.
    pub async fn set_enabled(
        &self,
        org: OrgId,
        actor: Actor<'_>,
        typed: &str,
        enabled: bool,
    ) -> Result<()> {
        let vendor = self.settings(org).await?.find(typed)?.vendor;
        self.change(org, actor, "media.changed", |stored| {
            stored.account(vendor).disabled = !enabled;
            Ok(json!({ "provider": vendor.id, "enabled": enabled }))
        })
        .await
    }

    /// Changes what `change` gives, and keeps the rest. With `as_default` the provider also becomes
    /// the operation's.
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
            return Err(vendor.unable(operation));
        }
        self.change(org, actor, "media.changed", |stored| {
            let detail = json!({ "provider": vendor.id, "operation": operation, "set": change, "default": as_default });
            let kept = stored.account(vendor).preferences.entry(operation).or_default();
            kept.model = change.model.map(|model| model.trim().to_owned()).or(kept.model.take());
            kept.price = change.price.or(kept.price);
            kept.input.extend(change.input);
            kept.input.retain(|_, value| !value.is_null());
            check_input(&kept.input)?;
            if as_default {
                stored.defaults.insert(operation, vendor.id.clone());
            }
            Ok(detail)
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
        edit: impl FnOnce(&mut Stored) -> Result<Value>,
    ) -> Result<()> {
        let mut tx = self.store.begin().await?;
        orgs::lock(&mut tx, org).await?;
        let mut stored = load(&mut tx, org).await?;
        let detail = edit(&mut stored)?;
        let upsert = tx.sql(
            "INSERT INTO media_settings (org_id, settings) VALUES ($1, $2) ON CONFLICT (org_id) \
             DO UPDATE SET settings = $2",
        );
        upsert
            .bind(org)
            .bind(self.store.vault().seal(&binding(org), &stored)?)
            .run()
            .await?;
        audit::record(&mut tx, org, actor, event, detail).await?;
        tx.signal(Signal::Settings).await?;
        tx.commit().await
    }
}

impl Stored {
    fn account(&mut self, vendor: &MediaVendor) -> &mut Account {
        let at = self
            .accounts
            .iter()
            .position(|account| account.provider == vendor.id)
            .unwrap_or_else(|| {
                self.accounts.push(Account {
                    provider: vendor.id.clone(),
                    ..Account::default()
                });
                self.accounts.len() - 1
            });
        &mut self.accounts[at]
    }
}

async fn load(db: &mut impl Reader, org: OrgId) -> Result<Stored> {
    let select = db
        .sql("SELECT settings FROM media_settings WHERE org_id = $1")
        .bind(org);
    let sealed: Option<Sealed> = select.optional().await?;
    sealed.map_or_else(
        || Ok(Stored::default()),
        |sealed| db.store().vault().open(&binding(org), &sealed),
    )
}

fn binding(org: OrgId) -> String {
    format!("media:{org}")
}
