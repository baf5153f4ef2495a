//! The media providers that assent can talk to, as `data/providers.toml` describes them. The head
//! of that file explains every field.

use std::{collections::BTreeMap, sync::LazyLock};

use assent_adapter::Setting;
use assent_ai::{Auth, provider_settings};
use assent_base::{
    error::{Error, Result},
    text::clip,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use strum::IntoEnumIterator;
use wildmatch::WildMatch;

use super::{Operation, ended, template};

static VENDORS: LazyLock<Vec<MediaVendor>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Table {
        providers: Vec<MediaVendor>,
    }
    toml::from_str::<Table>(include_str!("../data/providers.toml"))
        .expect("the media table is valid")
        .providers
});

/// A company's media API, as opposed to an org's account with it.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MediaVendor {
    pub id: String,
    pub name: String,
    pub base_url: String,
    /// The settings that an account must give.
    pub needs: Vec<String>,
    /// The settings that an account may give.
    pub takes: Vec<String>,
    pub(super) headers: BTreeMap<String, String>,
    pub(super) auth: Auth,
    pub(super) other_hosts: Option<String>,
    /// Whether the org's model provider of the same id can lend its credentials.
    pub shared: bool,
    /// What its stock library can be searched for.
    pub stock: Vec<StockKind>,
    pub note: Option<String>,
    /// The source that its endpoints were compared with.
    pub checked: Option<String>,
    pub(super) poll: PollSpec,
    pub endpoints: Vec<MediaEndpoint>,
}

/// How to submit one kind of request to a vendor, and where the results are in its response.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MediaEndpoint {
    /// The operations that it serves, each with its known models, the default first.
    pub models: BTreeMap<Operation, Vec<String>>,
    only: String,
    pub path: String,
    pub(super) headers: BTreeMap<String, String>,
    pub(super) body: Value,
    pub(super) defaults: Map<String, Value>,
    pub(super) rest: String,
    pub(super) format: BodyFormat,
    pub(super) files: FileEncoding,
    pub(super) webhook: Option<String>,
    pub(super) needs_webhook: bool,
    pub(super) job: Option<String>,
    pub(super) result: Vec<String>,
    pub(super) encoding: Option<ResultEncoding>,
    pub(super) listing: Option<ModelListSpec>,
}

/// How to ask a vendor whether a job has finished.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct PollSpec {
    pub path: String,
    pub body: Option<Value>,
    pub done: StatusPatterns,
    pub failed: StatusPatterns,
    pub then: Option<String>,
    pub patient: bool,
}

/// Paths in a response, each with the patterns that its value is matched against.
pub(super) type StatusPatterns = BTreeMap<String, Vec<String>>;

/// Where a vendor lists its models, and how to read that list.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ModelListSpec {
    pub path: String,
    pub items: String,
    pub id: String,
    pub label: String,
    pub only: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum BodyFormat {
    Json,
    Form,
    File,
}

/// How an input file is given in a JSON body.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum FileEncoding {
    DataUri,
    Base64,
    Link,
    Hedra,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ResultEncoding {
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
            poll: PollSpec::default(),
            endpoints: Vec::new(),
        }
    }
}

impl Default for MediaEndpoint {
    fn default() -> Self {
        Self {
            models: BTreeMap::new(),
            only: "*".to_owned(),
            path: String::new(),
            headers: BTreeMap::new(),
            body: json!({}),
            defaults: Map::new(),
            rest: String::new(),
            format: BodyFormat::Json,
            files: FileEncoding::DataUri,
            webhook: None,
            needs_webhook: false,
            job: None,
            result: Vec::new(),
            encoding: None,
            listing: None,
        }
    }
}

impl Default for ModelListSpec {
    fn default() -> Self {
        Self {
            path: String::new(),
            items: "data.*".to_owned(),
            id: "id".to_owned(),
            label: "name".to_owned(),
            only: vec!["*".to_owned()],
        }
    }
}

impl MediaEndpoint {
    /// The names of the placeholders in its path and body.
    pub(super) fn placeholders(&self) -> Vec<String> {
        let templates = format!("{} {}", self.path, self.body);
        template::names(&templates).map(str::to_owned).collect()
    }
}

impl MediaVendor {
    pub fn all() -> &'static [Self] {
        &VENDORS
    }

    /// Finds a vendor by its id, in any case and with `_` for `-`.
    pub fn named(typed: &str) -> Result<&'static Self> {
        let id = typed.trim().to_lowercase().replace('_', "-");
        if let Some(vendor) = VENDORS.iter().find(|vendor| vendor.id == id) {
            return Ok(vendor);
        }
        if let Some(why) = ended::provider(&id) {
            return Err(Error::not_found(format!(
                "{why}; `assent media providers` lists the others"
            )));
        }
        let known: Vec<_> = VENDORS.iter().map(|vendor| vendor.id.as_str()).collect();
        let known = known.join(", ");
        let typed = clip(typed, 60);
        Err(Error::not_found(format!(
            "there is no media provider {typed:?}; the providers are: {known}"
        )))
    }

    /// The settings that an account with this vendor accepts.
    pub fn fields(&self) -> impl Iterator<Item = &'static Setting> {
        provider_settings(&self.needs, &self.takes)
    }

    pub fn can(&self, operation: Operation) -> bool {
        self.endpoints_for(operation).next().is_some()
    }

    /// The names of its operations, and of what its stock library holds.
    pub fn capabilities(&self) -> Vec<String> {
        let operations = Operation::iter()
            .filter(|operation| self.can(*operation))
            .map(|it| it.to_string());
        operations
            .chain(self.stock.iter().map(|kind| format!("stock {kind}")))
            .collect()
    }

    /// The models that the table lists for `operation`, the default first.
    pub fn models(&self, operation: Operation) -> impl Iterator<Item = &String> {
        self.endpoints
            .iter()
            .filter_map(move |endpoint| endpoint.models.get(&operation))
            .flatten()
    }

    /// The first endpoint that serves `operation` with `model`.
    pub fn endpoint(&self, operation: Operation, model: &str) -> Result<&MediaEndpoint> {
        let fitting = self
            .endpoints_for(operation)
            .find(|endpoint| WildMatch::new(&endpoint.only).matches(model));
        fitting.ok_or_else(|| self.unsupported(operation))
    }

    pub(super) fn endpoints_for(
        &self,
        operation: Operation,
    ) -> impl Iterator<Item = &MediaEndpoint> {
        self.endpoints
            .iter()
            .filter(move |endpoint| endpoint.models.contains_key(&operation))
    }

    pub(super) fn unsupported(&self, operation: Operation) -> Error {
        if let Some(why) = ended::operation(&self.id, operation) {
            return Error::invalid(format!(
                "{why}; choose another provider with `assent media use PROVIDER {operation}`"
            ));
        }
        Error::invalid(format!(
            "{} has no {operation}; it has: {}",
            self.id,
            self.capabilities().join(", ")
        ))
    }
}
