//! A request for media, worked out in full: what its prompt shows, and what its job sends.

use std::collections::BTreeMap;

use assent_ai::{AiError, Usd, budget::FixedCharge};
use assent_base::{
    error::{Error, Result},
    text::clip,
};
use assent_core::{
    files,
    files::{FileId, FileKind, clean_folder, spell_size},
    tenancy::Member,
};
use assent_gate::{Caller, Preview, ToolError, ToolResult};
use assent_store::Reader;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

use super::{
    Media, MediaProvider, Operation, jobs,
    length::plain_name,
    responses::MAX_RESULTS,
    template::{self, Values},
    vendors::{Endpoint, FileForm},
};

/// What the strictest providers take, and what can be held in memory as base64.
pub const MAX_INPUT_BYTES: u32 = 25 << 20;
const MAX_INPUTS: usize = 40;
const MAX_FILES: usize = 8;
const MAX_NAME_CHARS: usize = 100;
const MAX_FOLDER_CHARS: usize = 500;
/// The [plain names](plain_name) under which providers take how many results to make.
const COUNTS: [&str; 15] = [
    "n",
    "batchsize",
    "candidatecount",
    "count",
    "imagecount",
    "maximages",
    "numberofimages",
    "numberofvideos",
    "numimages",
    "numimagesperprompt",
    "numoutputs",
    "numsamples",
    "numvideos",
    "samplecount",
    "samples",
];

/// A request as it was made.
#[derive(Default)]
pub struct MediaRequest {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub input: Values,
    /// Each a file's id or name, or an address.
    pub files: BTreeMap<String, String>,
    pub folder: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResolvedRequest {
    pub provider: String,
    /// The model provider whose key pays, and whose cap therefore holds.
    #[serde(rename = "lender")]
    pub(super) model_provider: Option<String>,
    pub operation: Operation,
    pub model: String,
    pub input: Values,
    pub(super) files: BTreeMap<String, Source>,
    pub folder: String,
    pub count: u32,
    pub cost: Usd,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Source {
    Stored { id: FileId, shown: String },
    Address(Url),
}

impl MediaRequest {
    pub fn of(prompt: &str) -> Self {
        Self {
            input: Values::from_iter([("prompt".to_owned(), json!(prompt.trim()))]),
            ..Self::default()
        }
    }
}

impl Media {
    /// Resolves the org's defaults and the files' names, and refuses what the provider surely
    /// would.
    pub(super) async fn order(
        &self,
        caller: &Caller,
        mut operation: Operation,
        wish: MediaRequest,
    ) -> ToolResult<ResolvedRequest> {
        if operation == Operation::Video && wish.files.contains_key("image") {
            operation = Operation::ImageToVideo;
        }
        let setup = self.settings(caller.org()).await?;
        let provider = wish.provider.map_or_else(
            || setup.default_for(operation),
            |typed| setup.usable(&typed),
        )?;
        let model = model_for(provider, operation, wish.model)?;
        let row = provider.vendor.row(operation, &model)?;

        let mut input = provider
            .preferences
            .get(&operation)
            .map(|it| it.input.clone())
            .unwrap_or_default();
        input.extend(wish.input);
        input.retain(|_, value| {
            !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty())
        });
        check_input(&input)?;
        if wish.files.len() > MAX_FILES || wish.folder.chars().count() > MAX_FOLDER_CHARS {
            let rule = format!(
                "at most {MAX_FILES} files, and {MAX_FOLDER_CHARS} characters for the folder"
            );
            return Err(ToolError::invalid(rule));
        }
        let mut files = BTreeMap::new();
        for (field, typed) in wish.files {
            check_name(&field)?;
            files.insert(
                field.clone(),
                self.source(caller, row, &field, &typed).await?,
            );
        }
        let count = count_in(&input)?;
        let folder = clean_folder(&wish.folder);
        let model_provider = provider.model_provider.clone();
        let cost = provider.price(operation).times(count);
        let provider = provider.vendor.id.clone();
        let mut order = ResolvedRequest {
            provider,
            model_provider,
            operation,
            model,
            input,
            files,
            folder,
            count,
            cost,
        };
        order.check_against(row)?;
        if row.needs_webhook && self.public_url.is_none() {
            return Err(ToolError::not_configured(format!(
                "{} calls back, so it needs ASSENT_PUBLIC_URL",
                order.provider
            )));
        }
        if let Some((priced, _)) = operation.priced_length() {
            let length = self.length(&order, row, &caller.file_access()).await?;
            order.cost = order
                .cost
                .scaled((length.ceil() / f64::from(priced)).max(1.0));
        }
        Ok(order)
    }

    async fn source(
        &self,
        caller: &Caller,
        row: &Endpoint,
        field: &str,
        typed: &str,
    ) -> ToolResult<Source> {
        if let Some(url) = Url::parse(typed.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
        {
            assent_base::egress::check_public(&url).map_err(ToolError::invalid)?;
            return Ok(Source::Address(url));
        }
        let file = files::find(&mut &self.store, &caller.file_access(), typed).await?;
        if matches!(field, "image" | "mask") && file.kind() != FileKind::Image {
            return Err(ToolError::invalid(format!("{file} is not a picture")));
        }
        if row.files == FileForm::Link && self.public_url.is_none() {
            return Err(ToolError::not_configured(
                "this provider fetches files by link, so it needs ASSENT_PUBLIC_URL",
            ));
        }
        if row.files != FileForm::Link && file.size > MAX_INPUT_BYTES {
            let limit = spell_size(MAX_INPUT_BYTES.into());
            return Err(ToolError::invalid(format!(
                "{file} is over the {limit} that a provider is sent"
            )));
        }
        Ok(Source::Stored {
            id: file.id,
            shown: file.to_string(),
        })
    }

    /// Fails if the budget or a monthly cap has no room for `order`.
    pub(super) async fn check_room(
        &self,
        member: &Member,
        order: &ResolvedRequest,
    ) -> ToolResult<()> {
        order
            .purchase(member)
            .check(&mut &self.store, self.budget)
            .await
            .map_err(refusal)?;
        order
            .check_caps(
                &mut &self.store,
                member,
                self.settings(member.org.id).await?.caps,
            )
            .await
    }
}

impl ResolvedRequest {
    pub fn prompt(&self) -> Option<&str> {
        self.input.get("prompt")?.as_str()
    }

    pub(super) fn preview(&self) -> Preview {
        let mut preview = Preview::new(self.operation.headline());
        if let Some(prompt) = self.prompt() {
            preview = preview.field("Prompt", prompt);
        }
        preview = preview.field("With", format!("{}, {}", self.provider, self.model));
        preview = preview.field("Cost", format!("about {}", self.cost));
        for (field, source) in &self.files {
            preview = match source {
                Source::Stored { shown, .. } => preview.field(field, shown),
                Source::Address(url) => preview.field(field, url),
            };
        }
        let rest = self
            .input
            .iter()
            .filter(|(name, _)| *name != "prompt" || self.prompt().is_none());
        preview = preview.arguments(
            &rest
                .map(|(name, value)| (name.clone(), value.clone()))
                .collect(),
        );
        if self.folder.is_empty() {
            preview
        } else {
            preview.field("Folder", &self.folder)
        }
    }

    /// Differs as soon as another provider, model, setting or price would be used.
    pub(super) fn version(&self) -> Option<String> {
        Some(hex::encode(Sha256::digest(json!(self).to_string())))
    }

    /// How many of `kind` it makes.
    pub(super) fn made(&self, kind: FileKind) -> u32 {
        if self.operation.makes() == kind {
            self.count
        } else {
            0
        }
    }

    pub(super) fn purchase<'a>(&'a self, member: &'a Member) -> FixedCharge<'a> {
        FixedCharge {
            member,
            provider: self.model_provider.as_ref().unwrap_or(&self.provider),
            model: &self.model,
            cost: self.cost,
            scope: "media",
        }
    }

    pub(super) async fn check_caps(
        &self,
        db: &mut impl Reader,
        member: &Member,
        caps: super::MonthlyCaps,
    ) -> ToolResult<()> {
        let (pictures, videos) = jobs::made_this_month(db, &member.org).await?;
        let all = [
            ("pictures", FileKind::Image, pictures, caps.pictures),
            ("videos", FileKind::Video, videos, caps.videos),
        ];
        for (what, kind, made, cap) in all {
            if let Some(cap) = cap.filter(|cap| self.made(kind) > cap.saturating_sub(made)) {
                let org = &member.org.name;
                let words = format!(
                    "{org} has a budget of {cap} {what} a month, and has made {made} in this one"
                );
                return Err(ToolError::forbidden(words));
            }
        }
        Ok(())
    }

    fn check_against(&self, row: &Endpoint) -> ToolResult<()> {
        let mut values = row.defaults.clone();
        values.extend(self.input.clone());
        values.insert("model".to_owned(), json!(self.model));
        let is_given = |name: &str| {
            values.contains_key(name) || self.files.contains_key(name.trim_end_matches("_type"))
        };
        let named = row.names();
        let mut needed = self
            .operation
            .needs()
            .iter()
            .copied()
            .chain(named.iter().map(String::as_str));
        if let Some(missing) = needed.find(|name| !is_given(name)) {
            let place = if matches!(missing, "image" | "mask" | "audio") {
                "mediaInputs"
            } else {
                "input"
            };
            return Err(ToolError::invalid(format!(
                "{} needs {missing}, in {place}",
                self.provider
            )));
        }
        template::fill_path(&row.path, &values)
            .map(drop)
            .map_err(ToolError::invalid)
    }
}

fn model_for(
    provider: &MediaProvider,
    operation: Operation,
    typed: Option<String>,
) -> ToolResult<String> {
    let vendor = provider.vendor;
    if !vendor.can(operation) {
        return Err(vendor.unable(operation).into());
    }
    let typed = typed
        .map(|model| model.trim().to_owned())
        .filter(|model| !model.is_empty());
    typed
        .or_else(|| provider.model(operation).cloned())
        .ok_or_else(|| {
            let id = &vendor.id;
            ToolError::not_configured(format!(
                "{id} has no usual model: name one, or run `assent media set {id} {operation} \
                 --model M`"
            ))
        })
}

pub(super) fn check_input(input: &Values) -> Result<()> {
    if input.len() > MAX_INPUTS {
        return Err(Error::invalid(format!(
            "there can be {MAX_INPUTS} inputs at most"
        )));
    }
    input
        .iter()
        .try_for_each(|(name, value)| match template::text(value) {
            Some(_) => check_name(name),
            None => Err(Error::invalid(format!(
                "{} must be text, a number, true or false; nest with a.b",
                clip(name, 60)
            ))),
        })
}

fn check_name(name: &str) -> Result<()> {
    let is_word = |word: &str| {
        !word.is_empty()
            && word
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    match name {
        "model" => Err(Error::invalid(
            "the model is not an input; name it beside them",
        )),
        _ if name.len() <= MAX_NAME_CHARS && name.split('.').all(is_word) => Ok(()),
        _ => Err(Error::invalid(format!(
            "{:?} cannot be an input's name",
            clip(name, 60)
        ))),
    }
}

fn count_in(input: &Values) -> Result<u32> {
    let counts = input
        .iter()
        .filter(|(name, _)| COUNTS.contains(&plain_name(name).as_str()));
    counts
        .into_iter()
        .try_fold(1, |most, (name, value): (&String, &Value)| {
            let count = template::text(value).and_then(|text| text.trim().parse().ok());
            let count = count.filter(|count| (1..=MAX_RESULTS as u32).contains(count));
            Ok(count
                .ok_or_else(|| {
                    Error::invalid(format!(
                        "{name} must be a whole number from 1 to {MAX_RESULTS}"
                    ))
                })?
                .max(most))
        })
}

pub(super) fn refusal(error: AiError) -> ToolError {
    match error {
        AiError::Internal(error) => error.into(),
        refused => ToolError::forbidden(refused),
    }
}
