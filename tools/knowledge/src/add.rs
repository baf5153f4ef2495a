//! `knowledgeAdd`

use assent_base::{egress, egress::GivenBy, error::Result, text::clip};
use assent_core::{files, files::Files, tenancy::name_key};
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
    sources::{self, SaveOutcome, SourceKind},
};

const OPENING_CHARS: usize = 200;
/// How much of a text with no title is taken for one.
const NAME_CHARS: usize = 60;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Args {
    text: Option<String>,
    url: Option<String>,
    /// Markdown, text, HTML or PDF
    file_id: Option<String>,
    title: Option<String>,
}

pub fn tool(knowledge: &Knowledge, files: &Files) -> Result<Tool> {
    let about = "Add a text, a web page or a file (give one) to the team's knowledge.";
    let effect = Effect::Remote(Box::new(Add {
        knowledge: knowledge.clone(),
        files: files.clone(),
    }));
    Tool::new(
        Spec::of::<Args>("knowledgeAdd", crate::CONTENT, about),
        effect,
    )
}

struct Add {
    knowledge: Knowledge,
    files: Files,
}

struct Planned {
    origin: String,
    content: Content,
    preview: Preview,
}

enum Content {
    Read(ChunkedText),
    /// Not fetched before the YES, since an address can itself carry data out.
    At(Url),
}

impl Add {
    async fn plan(&self, caller: &Caller, args: &mut Args) -> ToolResult<Planned> {
        for given in [
            &mut args.text,
            &mut args.url,
            &mut args.file_id,
            &mut args.title,
        ] {
            given.take_if(|given| given.trim().is_empty());
        }
        let title = args.title.as_deref();
        let org = &caller.member.org.name;
        let adding = |what: &str| {
            Preview::new(format!(
                "Add a {what} to {org}'s knowledge, for every member to find"
            ))
        };
        match (&args.text, &mut args.url, &mut args.file_id) {
            (Some(body), None, None) => {
                let document = Document::text(&clip(body.trim(), NAME_CHARS), body);
                let text = self.knowledge.read(document, title).await?;
                let preview = adding("text")
                    .field("Title", &text.title)
                    .field("Text", body);
                Ok(Planned {
                    origin: format!("text: {}", name_key(&text.title)),
                    content: Content::Read(text),
                    preview,
                })
            }
            (None, Some(typed), None) => {
                let url = documents::address(typed)?;
                egress::client_for(&url, GivenBy::Tenant).map_err(ToolError::invalid)?;
                *typed = url.to_string();
                let preview = adding("web page").field("Address", &url);
                let preview = title
                    .iter()
                    .fold(preview, |preview, title| preview.field("Title", title));
                Ok(Planned {
                    origin: url.to_string(),
                    content: Content::At(url),
                    preview,
                })
            }
            (None, None, Some(typed)) => {
                let file =
                    files::find(&mut &self.knowledge.store, &caller.file_access(), typed).await?;
                *typed = file.id.to_string();
                documents::check_size(file.size.into())?;
                let text = self
                    .knowledge
                    .read(
                        Document::new(&file.name, self.files.read(&file).await?),
                        title,
                    )
                    .await?;
                let opening = clip(
                    text.chunks.first().map_or("", String::as_str),
                    OPENING_CHARS,
                );
                let preview = adding("file")
                    .field("File", &file)
                    .field("Title", &text.title)
                    .field("It starts", opening);
                Ok(Planned {
                    origin: sources::file_origin(&file.name),
                    content: Content::Read(text),
                    preview,
                })
            }
            _ => Err(ToolError::invalid(
                "give exactly one of text, url and fileId",
            )),
        }
    }
}

#[async_trait]
impl Prepare for Add {
    async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        let mut args = parse_args(&args)?;
        let Planned {
            origin,
            content,
            mut preview,
        } = self.plan(caller, &mut args).await?;
        let older = sources::with_origin(
            &mut &self.knowledge.store,
            caller.org(),
            SourceKind::Document,
            &origin,
        )
        .await?;
        if let Some(older) = &older {
            if matches!(&content, Content::Read(text) if text.hash() == older.hash) {
                return Err(ToolError::invalid(format!(
                    "exactly that is already there, as {}",
                    older.title
                )));
            }
            preview = preview.field("It replaces", &older.title);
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
impl RemoteWrite for Add {
    async fn run(&self, permit: Permit<'_>) -> ToolResult<Done> {
        let caller = permit.caller();
        let mut args = permit.args()?;
        let Planned {
            origin, content, ..
        } = self.plan(caller, &mut args).await?;
        let text = match content {
            Content::Read(text) => text,
            Content::At(url) => {
                self.knowledge
                    .read(
                        Document::fetch(&url, GivenBy::Tenant).await?,
                        args.title.as_deref(),
                    )
                    .await?
            }
        };
        let (source, saved) = self
            .knowledge
            .add(caller.org(), (&caller.member).into(), &origin, &text)
            .await?;
        let note = match saved {
            SaveOutcome::Unchanged => "It has not changed since it was added".to_owned(),
            SaveOutcome::Added | SaveOutcome::Replaced => format!("Document {}", source.id),
        };
        let result = json!({ "sourceId": source.id, "title": source.title, "chunks": source.chunks, "status": saved });
        Ok(Done {
            result,
            note,
            undo: Vec::new(),
        })
    }
}
