//! `knowledgeAdd`: adds a text, a web page or a stored file to the index.

use assent_base::{egress, egress::GivenBy, error::Result, text::clip};
use assent_core::{files, files::Files};
use assent_gate::{
    Caller, Done, Effect, Permit, Prepare, Prepared, Preview, RemoteWrite, Spec, Tool, ToolError,
    ToolResult, parse_args,
};
use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::{
    ChunkedText, Knowledge,
    documents::{self, Document},
    say,
    sources::{self, SaveOutcome, SourceId, SourceKind},
};

const OPENING_CHARS: usize = 200;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Args {
    text: Option<String>,
    url: Option<String>,
    /// Markdown, text, HTML, PDF or .docx
    file_id: Option<String>,
    title: Option<String>,
}

pub fn tool(knowledge: &Knowledge, files: &Files) -> Result<Tool> {
    let about = "Add a text, a web page or a file (give one) to the team's knowledge.";
    let effect = Effect::Remote(Box::new(AddDocument {
        knowledge: knowledge.clone(),
        files: files.clone(),
    }));
    Tool::new(
        Spec::of::<Args>("knowledgeAdd", crate::CONTENT, about),
        effect,
    )
    .map(Tool::needing_no_set_up)
}

/// The result of `knowledgeAdd`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AddedDocument {
    pub source_id: SourceId,
    pub title: String,
    /// How many chunks it was cut into.
    pub chunks: u32,
    pub status: SaveOutcome,
}

struct AddDocument {
    knowledge: Knowledge,
    files: Files,
}

/// A call that is worked out in full, for its prompt and again for its run.
struct Plan {
    origin: String,
    content: Content,
    preview: Preview,
}

enum Content {
    Ready(ChunkedText),
    /// A page is not fetched before the YES, since its address could itself carry data out.
    AtUrl(Url),
}

impl AddDocument {
    /// Checks the call, and rewrites `args` to the exact address or file id.
    async fn plan(&self, caller: &Caller, args: &mut Args) -> ToolResult<Plan> {
        for given in [
            &mut args.text,
            &mut args.url,
            &mut args.file_id,
            &mut args.title,
        ] {
            given.take_if(|given| given.trim().is_empty());
        }
        let title = args.title.as_deref();
        match (&args.text, &mut args.url, &mut args.file_id) {
            (Some(body), None, None) => self.plan_text(caller, body, title).await,
            (None, Some(url), None) => plan_page(caller, url, title),
            (None, None, Some(file)) => self.plan_file(caller, file, title).await,
            _ => Err(ToolError::invalid(
                "give exactly one of text, url and fileId",
            )),
        }
    }

    async fn plan_text(
        &self,
        caller: &Caller,
        body: &str,
        title: Option<&str>,
    ) -> ToolResult<Plan> {
        let text = self.knowledge.read(Document::typed(body), title).await?;
        let preview = Preview::new(say::add_text(&caller.member.org.name))
            .field(say::label_title(), &text.title)
            .field(say::label_text(), body);
        Ok(Plan {
            origin: sources::text_origin(&text.title),
            content: Content::Ready(text),
            preview,
        })
    }

    async fn plan_file(
        &self,
        caller: &Caller,
        typed: &mut String,
        title: Option<&str>,
    ) -> ToolResult<Plan> {
        let file = files::find(&mut &self.knowledge.store, &caller.file_access(), typed).await?;
        *typed = file.id.to_string();
        documents::check_size(file.size.into())?;
        let document = Document::new(&file.name, self.files.read(&file).await?);
        let text = self.knowledge.read(document, title).await?;
        let first_chunk = text.chunks.first().map_or("", String::as_str);
        let preview = Preview::new(say::add_file(&caller.member.org.name))
            .field(say::label_file(), &file)
            .field(say::label_title(), &text.title)
            .field(say::label_opening(), clip(first_chunk, OPENING_CHARS));
        Ok(Plan {
            origin: sources::file_origin(&file.name),
            content: Content::Ready(text),
            preview,
        })
    }
}

fn plan_page(caller: &Caller, typed: &mut String, title: Option<&str>) -> ToolResult<Plan> {
    let url = documents::address(typed)?;
    // This refuses now an address that the egress guard would refuse after the YES.
    egress::client_for(&url, GivenBy::Tenant).map_err(ToolError::invalid)?;
    *typed = url.to_string();
    let mut preview =
        Preview::new(say::add_web_page(&caller.member.org.name)).field(say::label_address(), &url);
    if let Some(title) = title {
        preview = preview.field(say::label_title(), title);
    }
    Ok(Plan {
        origin: url.to_string(),
        content: Content::AtUrl(url),
        preview,
    })
}

#[async_trait]
impl Prepare for AddDocument {
    async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        let mut args = parse_args(&args)?;
        let Plan {
            origin,
            content,
            mut preview,
        } = self.plan(caller, &mut args).await?;
        let older = sources::find_by_origin(
            &mut &self.knowledge.store,
            caller.org(),
            SourceKind::Document,
            &origin,
        )
        .await?;
        if let Some(older) = &older {
            if matches!(&content, Content::Ready(text) if older.holds(text)) {
                return Err(ToolError::invalid(format!(
                    "exactly that is already there, as {}",
                    older.title
                )));
            }
            preview = preview.field(say::label_replaces(), &older.title);
        }
        Ok(Prepared {
            args: json!(args),
            preview,
            version: older.map(|older| older.hash),
            undoable: false,
        })
    }
}

#[async_trait]
impl RemoteWrite for AddDocument {
    async fn run(&self, permit: Permit<'_>) -> ToolResult<Done> {
        let caller = permit.caller();
        let mut args = permit.args()?;
        let Plan {
            origin, content, ..
        } = self.plan(caller, &mut args).await?;
        let text = match content {
            Content::Ready(text) => text,
            Content::AtUrl(url) => {
                let document = Document::fetch(&url, GivenBy::Tenant).await?;
                self.knowledge.read(document, args.title.as_deref()).await?
            }
        };
        let (source, outcome) = self
            .knowledge
            .add(caller.org(), (&caller.member).into(), &origin, &text)
            .await?;
        let note = match outcome {
            SaveOutcome::Unchanged => say::document_unchanged(),
            SaveOutcome::Added | SaveOutcome::Replaced => say::document_saved(&source.id),
        };
        let result = AddedDocument {
            source_id: source.id,
            title: source.title,
            chunks: source.chunks,
            status: outcome,
        };
        Ok(Done::of(&result)?.with_note(note))
    }
}
