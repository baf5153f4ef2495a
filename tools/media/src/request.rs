//! A request for media: as a caller makes it, and as it is shown and sent.

use std::collections::BTreeMap;

use assent_ai::Usd;
use assent_core::files::{FileId, FileKind};
use assent_gate::Preview;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

use super::{Operation, say, template::Values};

/// The largest input file: what the strictest providers take, and what fits in memory as base64.
pub const MAX_INPUT_BYTES: u32 = 25 << 20;

/// A request as a caller makes it. What it leaves out comes from the org's settings.
pub struct MediaRequest {
    pub operation: Operation,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub input: Values,
    /// Input files by field. Each is a file's id or name, or a URL.
    pub files: BTreeMap<String, String>,
    pub folder: String,
}

/// A request with every default filled in: what its prompt shows, and what its job sends.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResolvedRequest {
    pub provider: String,
    /// The org's model provider whose key pays, if any. That provider's spending cap then applies.
    #[serde(rename = "lender")]
    pub(super) model_provider: Option<String>,
    pub operation: Operation,
    pub model: String,
    /// The prompt, and the provider's own parameters.
    pub input: Values,
    pub(super) files: BTreeMap<String, InputFile>,
    /// The library folder that the results go to.
    pub folder: String,
    /// How many results it asks for.
    pub count: u32,
    /// The estimated cost of all its results.
    pub cost: Usd,
}

/// A file for the provider to work on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum InputFile {
    Stored {
        id: FileId,
        /// How the prompt describes the file.
        shown: String,
    },
    #[serde(rename = "Address")]
    Url(Url),
}

impl MediaRequest {
    /// A request with no inputs, for the org's usual provider and model.
    pub fn new(operation: Operation) -> Self {
        Self {
            operation,
            provider: None,
            model: None,
            input: Values::new(),
            files: BTreeMap::new(),
            folder: String::new(),
        }
    }

    pub fn with_prompt(operation: Operation, prompt: &str) -> Self {
        let mut request = Self::new(operation);
        request
            .input
            .insert("prompt".to_owned(), json!(prompt.trim()));
        request
    }
}

impl InputFile {
    /// The file's id or URL. Unlike a name, neither can come to mean another file.
    pub fn reference(&self) -> String {
        match self {
            Self::Stored { id, .. } => id.to_string(),
            Self::Url(url) => url.to_string(),
        }
    }
}

impl ResolvedRequest {
    pub fn prompt(&self) -> Option<&str> {
        self.input.get("prompt")?.as_str()
    }

    pub(super) fn preview(&self) -> Preview {
        let mut preview = Preview::new(self.operation.headline());
        let mut other_inputs = self.input.clone();
        if let Some(prompt) = self.prompt() {
            preview = preview.field(say::label_prompt(), prompt);
            other_inputs.shift_remove("prompt");
        }
        let provider = format!("{}, {}", self.provider, self.model);
        preview = preview
            .field(say::label_provider(), provider)
            .field(say::label_cost(), say::estimated_cost(&self.cost));
        for (field, file) in &self.files {
            preview = match file {
                InputFile::Stored { shown, .. } => preview.field(field, shown),
                InputFile::Url(url) => preview.field(field, url),
            };
        }
        preview = preview.arguments(&Value::Object(other_inputs));
        if !self.folder.is_empty() {
            preview = preview.field(say::label_folder(), &self.folder);
        }
        preview
    }

    /// A hash that changes as soon as another provider, model, input or price would be used.
    pub(super) fn version(&self) -> Option<String> {
        Some(hex::encode(Sha256::digest(json!(self).to_string())))
    }

    /// How many files of `kind` it makes.
    pub(super) fn count_of(&self, kind: FileKind) -> u32 {
        if self.operation.makes() == kind {
            self.count
        } else {
            0
        }
    }
}
