//! The media providers that assent can talk to, from `tools/media/data/providers.toml`, which
//! explains the fields.

use std::{collections::BTreeMap, sync::LazyLock};

use assent_adapter::Setting;
use assent_ai::{Auth, PROVIDER_SETTINGS};
use assent_base::{
    error::{Error, Result},
    text::clip,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use strum::IntoEnumIterator;
use wildmatch::WildMatch;

use super::Operation;

static VENDORS: LazyLock<Vec<MediaVendor>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Table {
        providers: Vec<MediaVendor>,
    }
    toml::from_str::<Table>(include_str!("../data/providers.toml"))
        .expect("the media table is valid")
        .providers
});

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MediaVendor {
    pub id: String,
    pub name: String,
    pub base_url: String,
    pub needs: Vec<String>,
    pub takes: Vec<String>,
    pub(super) headers: BTreeMap<String, String>,
    pub(super) auth: Auth,
    pub(super) other_hosts: Option<String>,
    pub shared: bool,
    pub stock: Vec<StockKind>,
    pub note: Option<String>,
    pub checked: Option<String>,
    pub(super) poll: Poll,
    pub endpoints: Vec<Endpoint>,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Endpoint {
    pub models: BTreeMap<Operation, Vec<String>>,
    only: String,
    pub path: String,
    pub(super) headers: BTreeMap<String, String>,
    pub(super) body: Value,
    pub(super) defaults: Map<String, Value>,
    pub(super) rest: String,
    pub(super) format: Format,
    pub(super) files: FileForm,
    pub(super) webhook: Option<String>,
    pub(super) needs_webhook: bool,
    pub(super) job: Option<String>,
    pub(super) result: Vec<String>,
    pub(super) encoding: Option<Encoding>,
    pub(super) listing: Option<Listing>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Poll {
    pub path: String,
    pub body: Option<Value>,
    pub done: Signs,
    pub failed: Signs,
    pub then: Option<String>,
    pub patient: bool,
}

/// Fields of an answer, each with the values that count.
pub(super) type Signs = BTreeMap<String, Vec<String>>;

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Listing {
    pub path: String,
    pub items: String,
    pub id: String,
    pub label: String,
    pub only: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Format {
    Json,
    Form,
    File,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum FileForm {
    DataUri,
    Base64,
    Link,
    Hedra,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Encoding {
    Hex,
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum StockKind {
    Photos,
    Videos,
}

impl Default for MediaVendor {
    fn default() -> Self {
        Self {
            id: String::new(),
            name: String::new(),
            base_url: String::new(),
            needs: vec!["api_key".to_owned()],
            takes: Vec::new(),
            headers: [("authorization".to_owned(), "Bearer {api_key}".to_owned())].into(),
            auth: Auth::Bearer,
            other_hosts: None,
            shared: false,
            stock: Vec::new(),
            note: None,
            checked: None,
            poll: Poll::default(),
            endpoints: Vec::new(),
        }
    }
}

impl Default for Endpoint {
    fn default() -> Self {
        Self {
            models: BTreeMap::new(),
            only: "*".to_owned(),
            path: String::new(),
            headers: BTreeMap::new(),
            body: json!({}),
            defaults: Map::new(),
            rest: String::new(),
            format: Format::Json,
            files: FileForm::DataUri,
            webhook: None,
            needs_webhook: false,
            job: None,
            result: Vec::new(),
            encoding: None,
            listing: None,
        }
    }
}

impl Default for Listing {
    fn default() -> Self {
        let [path, items, id, label, only] = ["", "data.*", "id", "name", "*"].map(str::to_owned);
        Self {
            path,
            items,
            id,
            label,
            only: vec![only],
        }
    }
}

impl MediaVendor {
    pub fn all() -> &'static [Self] {
        &VENDORS
    }

    pub fn named(typed: &str) -> Result<&'static Self> {
        let id = typed.trim().to_lowercase().replace('_', "-");
        VENDORS
            .iter()
            .find(|vendor| vendor.id == id)
            .ok_or_else(|| {
                let known: Vec<_> = VENDORS.iter().map(|vendor| vendor.id.as_str()).collect();
                let typed = clip(typed, 60);
                let known = known.join(", ");
                Error::not_found(format!(
                    "there is no media provider {typed:?}; the providers are: {known}"
                ))
            })
    }

    /// Every `--set` key that it accepts.
    pub fn fields(&self) -> impl Iterator<Item = &'static Setting> {
        let listed = |key: &str| {
            key == "base_url" || self.needs.iter().chain(&self.takes).any(|own| own == key)
        };
        PROVIDER_SETTINGS
            .iter()
            .filter(move |field| listed(field.key))
    }

    pub fn can(&self, operation: Operation) -> bool {
        self.endpoints_for(operation).next().is_some()
    }

    /// Its operations, or what it can be searched for.
    pub fn capabilities(&self) -> Vec<String> {
        let operations = Operation::iter()
            .filter(|operation| self.can(*operation))
            .map(|it| it.to_string());
        operations
            .chain(self.stock.iter().map(|kind| format!("stock {kind}")))
            .collect()
    }

    /// Those that the table knows, the default first.
    pub fn models(&self, operation: Operation) -> impl Iterator<Item = &String> {
        self.endpoints
            .iter()
            .filter_map(move |row| row.models.get(&operation))
            .flatten()
    }

    pub fn row(&self, operation: Operation, model: &str) -> Result<&Endpoint> {
        let fitting = self
            .endpoints_for(operation)
            .find(|row| WildMatch::new(&row.only).matches(model));
        fitting.ok_or_else(|| self.unable(operation))
    }

    pub(super) fn endpoints_for(&self, operation: Operation) -> impl Iterator<Item = &Endpoint> {
        self.endpoints
            .iter()
            .filter(move |row| row.models.contains_key(&operation))
    }

    pub(super) fn unable(&self, operation: Operation) -> Error {
        Error::invalid(format!(
            "{} has no {operation}; it has: {}",
            self.id,
            self.capabilities().join(", ")
        ))
    }
}
