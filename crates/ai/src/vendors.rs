//! The vendors that assent can talk to and what it knows of their models. Both come from the tables
//! in `data/`, which are compiled in.

use std::{
    collections::{BTreeMap, HashMap},
    sync::LazyLock,
    time::Duration,
};

use assent_adapter::Setting;
use assent_base::error::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::money::Price;

/// The smallest context that a model is ever taken to have, in tokens.
pub(crate) const MIN_CONTEXT: u32 = 1024;

/// Every `--set` key that some provider takes.
const PROVIDER_SETTINGS: &[Setting] = &[
    Setting {
        key: "api_key",
        about: "The API key, from the provider's console",
        secret: true,
    },
    Setting {
        key: "base_url",
        about: "The API's address, such as http://127.0.0.1:8000/v1",
        secret: false,
    },
    Setting {
        key: "organization",
        about: "The OpenAI organisation to bill",
        secret: false,
    },
    Setting {
        key: "resource_name",
        about: "The Azure resource: NAME in NAME.openai.azure.com",
        secret: false,
    },
    Setting {
        key: "api_version",
        about: "Azure's api-version, such as preview",
        secret: false,
    },
    Setting {
        key: "project",
        about: "The Google Cloud project's id",
        secret: false,
    },
    Setting {
        key: "location",
        about: "The Vertex location, such as global or europe-west4",
        secret: false,
    },
    Setting {
        key: "google_credentials",
        about: "A service account's JSON key file",
        secret: true,
    },
    Setting {
        key: "region",
        about: "The AWS region, such as eu-central-1",
        secret: false,
    },
    Setting {
        key: "access_key_id",
        about: "The AWS access key's id",
        secret: false,
    },
    Setting {
        key: "secret_access_key",
        about: "The AWS secret access key",
        secret: true,
    },
    Setting {
        key: "session_token",
        about: "The AWS session token, for temporary keys",
        secret: true,
    },
];

/// The settings of a vendor that needs and takes these keys. Every vendor takes `base_url` too.
pub fn provider_settings<'a>(
    needs: &'a [String],
    takes: &'a [String],
) -> impl Iterator<Item = &'static Setting> + 'a {
    let is_listed = move |key| key == "base_url" || needs.iter().chain(takes).any(|own| own == key);
    PROVIDER_SETTINGS
        .iter()
        .filter(move |setting| is_listed(setting.key))
}

static VENDORS: LazyLock<Vec<Vendor>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Table {
        hub_reasoning: Vec<String>,
        providers: Vec<Vendor>,
    }
    let table: Table = toml::from_str(include_str!("../data/providers.toml"))
        .expect("the provider table is valid");
    let mut models: HashMap<String, _> =
        toml::from_str(include_str!("../data/models.toml")).expect("the model table is valid");
    let complete = |mut vendor: Vendor| {
        vendor.models = models.remove(&vendor.id).unwrap_or_default();
        if vendor.kind == VendorKind::Hub && vendor.reasoning.is_empty() {
            vendor.reasoning.clone_from(&table.hub_reasoning);
        }
        vendor
    };
    table.providers.into_iter().map(complete).collect()
});

/// A company or program that serves models. It is a row of `data/providers.toml`, which explains
/// the fields. An org's account with a vendor is a `Provider`.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Vendor {
    pub id: String,
    pub name: String,
    pub kind: VendorKind,
    pub wire: Wire,
    pub(crate) auth: Auth,
    pub base_url: String,
    pub needs: Vec<String>,
    pub takes: Vec<String>,
    pub(crate) listing: String,
    pub(crate) check: KeyCheck,
    pub model: Option<String>,
    pub reasoning_model: Option<String>,
    pub embedding_model: Option<String>,
    reasoning: Vec<String>,
    pub(crate) context: u32,
    pub tools: bool,
    pub vision: bool,
    pub embeddings: bool,
    #[serde(rename = "quirks")]
    pub(crate) deviations: Vec<ChatDeviation>,
    #[serde(deserialize_with = "assent_base::config::values::duration")]
    pub(crate) timeout: Duration,
    pub privacy: String,
    pub(crate) telemetry_name: Option<String>,
    pub tried: Option<String>,
    #[serde(skip)]
    pub(crate) models: BTreeMap<String, ModelFacts>,
}

/// The protocol that a vendor's API speaks. Each has a file in `wire/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Wire {
    /// OpenAI's chat completions.
    Chat,
    /// OpenAI's Responses API.
    Responses,
    /// Anthropic's Messages API.
    Messages,
    /// Google's `generateContent`.
    Gemini,
    /// Amazon Bedrock's Converse API.
    Converse,
    /// Ollama's own API. Its imitation of `Chat` cannot set the size of the context.
    Ollama,
}

impl Default for Vendor {
    fn default() -> Self {
        Self {
            id: String::new(),
            name: String::new(),
            kind: VendorKind::Direct,
            wire: Wire::Chat,
            auth: Auth::Bearer,
            base_url: String::new(),
            needs: vec!["api_key".to_owned()],
            takes: Vec::new(),
            listing: "/models".to_owned(),
            check: KeyCheck::Call,
            model: None,
            reasoning_model: None,
            embedding_model: None,
            reasoning: Vec::new(),
            context: 128_000,
            tools: true,
            vision: false,
            embeddings: false,
            deviations: Vec::new(),
            timeout: Duration::from_mins(2),
            privacy: String::new(),
            telemetry_name: None,
            tried: None,
            models: BTreeMap::new(),
        }
    }
}

/// Whose models a vendor serves, and where they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum VendorKind {
    /// It serves its own models.
    Direct,
    /// It serves other makers' models.
    Hub,
    /// It runs on the operator's own machine, so it costs nothing.
    Local,
}

/// How a request proves whose it is.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Auth {
    /// The API key is sent as a bearer token.
    Bearer,
    /// The API key is sent in the header of this name.
    Header(String),
    /// An access token is made from a Google service account.
    Google,
    /// The request is signed with AWS keys, unless an API key is given.
    Aws,
}

/// The cheapest way to prove that a key is good.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum KeyCheck {
    /// The list of models is served only for a valid key.
    Listing,
    /// The list is public, but an empty request, which runs no model, is refused for a wrong key.
    #[serde(rename = "knock")]
    EmptyRequest,
    /// Only a small call to a model proves the key.
    Call,
}

/// A way in which a vendor departs from the common form of [`Wire::Chat`].
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ChatDeviation {
    /// It takes `max_completion_tokens` in place of `max_tokens`, and `reasoning_effort`.
    CompletionTokens,
    /// It reports usage without being asked, and refuses `stream_options`.
    NoUsageOption,
    /// It wants call ids of nine characters, and no user message straight after a tool's result.
    StrictTurns,
    /// Where tools are offered, it wants `reasoning_content` on every one of the model's messages.
    ReasoningRequired,
    /// Its Claude models cache only what is marked with `cache_control`.
    ClaudeCacheMarks,
}

/// What is known of one model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Facts")]
pub struct ModelFacts {
    pub context: Option<u32>,
    pub output: Option<u32>,
    pub price: Option<Price>,
    pub vision: Option<bool>,
    pub tools: Option<bool>,
}

impl ModelFacts {
    /// Fills each unknown fact from `other`.
    pub fn or(self, other: Self) -> Self {
        Self {
            context: self.context.or(other.context),
            output: self.output.or(other.output),
            price: self.price.or(other.price),
            vision: self.vision.or(other.vision),
            tools: self.tools.or(other.tools),
        }
    }
}

impl Vendor {
    pub fn all() -> &'static [Self] {
        &VENDORS
    }

    /// Finds a vendor by its id, ignoring case and taking `_` for `-`.
    pub fn named(typed: &str) -> Result<&'static Self> {
        let id = typed.trim().to_lowercase().replace('_', "-");
        VENDORS
            .iter()
            .find(|vendor| vendor.id == id)
            .ok_or_else(|| {
                let known: Vec<_> = VENDORS.iter().map(|vendor| vendor.id.as_str()).collect();
                Error::not_found(format!(
                    "there is no provider {typed:?}; the providers are: {}",
                    known.join(", ")
                ))
            })
    }

    pub fn is_local(&self) -> bool {
        self.kind == VendorKind::Local
    }

    /// Every `--set` key that it accepts.
    pub fn fields(&self) -> impl Iterator<Item = &'static Setting> {
        provider_settings(&self.needs, &self.takes)
    }

    /// What the built-in table says of a model.
    pub(crate) fn facts(&self, model: &str) -> ModelFacts {
        self.models.get(model).copied().unwrap_or_default()
    }

    /// A hub puts the maker before a model's name, as in `openai/gpt-6-sol`. Bedrock puts a region
    /// there too, as in `global.anthropic.claude-sonnet-5-5`.
    pub(crate) fn is_reasoning_model(&self, model: &str) -> bool {
        let id = model.to_lowercase();
        let after_separators = id.match_indices(['/', '.']).map(|(at, _)| &id[at + 1..]);
        let mut names = std::iter::once(id.as_str()).chain(after_separators);
        names.any(|name| self.reasoning.iter().any(|prefix| name.starts_with(prefix)))
    }
}
