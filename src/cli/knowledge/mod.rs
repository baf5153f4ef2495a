//! `assent knowledge`: the documents that an org's agent can look things up in.

use std::{io::Read, path::Path};

use anyhow::{Context, Result, ensure};
use assent_base::{
    egress::GivenBy,
    text::{count, one_line},
};
use assent_core::{audit::Actor, tenancy::Org};
use assent_gate::{ToolResult, block};
use assent_knowledge::{
    ChunkedText, Knowledge, SearchMethod, SearchQuery, documents,
    documents::{Document, DocumentFormat},
    sources,
    sources::{IndexedSource, SourceKind},
};
use assent_store::Store;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::{OrgFlag, Report};

#[derive(clap::Args)]
pub struct Command {
    #[command(flatten)]
    org: OrgFlag,
    #[command(subcommand)]
    subcommand: Subcommand,
}

#[derive(clap::Subcommand)]
enum Subcommand {
    /// Add files or web pages (Markdown, text, HTML, PDF); adding one again brings it up to date
    Add {
        #[arg(required = true, value_name = "PATH|URL")]
        sources: Vec<String>,
        /// For a single document; by default its first heading, or its name
        #[arg(long)]
        title: Option<String>,
    },
    /// List the documents
    List,
    /// Show what the agent would find
    Search {
        #[arg(required = true)]
        words: Vec<String>,
        #[arg(long, value_enum, ignore_case = true, default_value_t)]
        by: SearchMethod,
        #[arg(long, default_value_t = 5)]
        limit: usize,
    },
    /// Remove a document
    Remove {
        /// Its id, title, path or address
        document: String,
    },
    /// Embed every chunk anew
    Reindex,
}

impl Command {
    pub async fn run(self, mut store: &Store, knowledge: &Knowledge) -> Result<Report> {
        let org = &self.org.resolve(store).await?;
        match self.subcommand {
            Subcommand::Add { sources, title } => {
                add(knowledge, org, &sources, title.as_deref()).await
            }
            Subcommand::List => {
                let rows = sources::list(&mut store, org.id, SourceKind::Document)
                    .await?
                    .iter()
                    .map(IndexedSource::to_json)
                    .collect();
                let empty = "No documents. Add one with `assent knowledge add PATH`.";
                Ok(Report::table(
                    rows,
                    &["id", "title", "chunks", "origin"],
                    empty,
                ))
            }
            Subcommand::Search { words, by, limit } => {
                let search = SearchQuery {
                    org,
                    member: None,
                    query: &words.join(" "),
                    kind: None,
                    limit,
                    method: by,
                };
                show_hits(knowledge, search).await
            }
            Subcommand::Remove { document } => {
                let path = std::path::absolute(&document)
                    .ok()
                    .map(|path| path.display().to_string());
                let known = sources::list(&mut store, org.id, SourceKind::Document).await?;
                let typed = path
                    .filter(|path| known.iter().any(|it| it.origin == *path))
                    .unwrap_or(document);
                let source = knowledge.remove(org.id, Actor::Operator, &typed).await?;
                Ok(Report::new(
                    json!({ "removed": source.id }),
                    format!("Removed {}.", source.title),
                ))
            }
            Subcommand::Reindex => {
                let chunks = knowledge.reindex(org, Actor::Operator).await?;
                embed(knowledge, org).await?;
                Ok(Report::new(
                    json!({ "chunks": chunks }),
                    format!("Embedded {}.", count(chunks, "chunk")),
                ))
            }
        }
    }
}

async fn show_hits(knowledge: &Knowledge, search: SearchQuery<'_>) -> Result<Report> {
    let found = knowledge.search(search).await?;
    let mut paragraphs = Vec::new();
    for (number, hit) in (1..).zip(&found.results) {
        let source = format!("{} ({} {})", hit.title, hit.source_type, hit.source_id);
        let source = one_line(source.trim());
        paragraphs.push(format!("{number}. {source}:{}", block(&hit.text)));
    }
    if found.results.is_empty() {
        paragraphs.push("Nothing found.".to_owned());
    }
    paragraphs.extend(found.notice.clone());
    Ok(Report::new(json!(found), paragraphs.join("\n\n")))
}

async fn add(
    knowledge: &Knowledge,
    org: &Org,
    typed: &[String],
    title: Option<&str>,
) -> Result<Report> {
    ensure!(
        title.is_none() || typed.len() == 1,
        "--title is for a single document"
    );
    // All are read first, so that one that cannot be read leaves the index as it was.
    let bar = progress("Reading");
    let mut texts = Vec::new();
    bar.set_length(typed.len() as u64);
    for typed in typed {
        texts.push(
            read(knowledge, typed, title)
                .await
                .context("nothing was added")?,
        );
        bar.inc(1);
    }
    drop(bar);
    let mut rows = Vec::new();
    let mut lines = Vec::new();
    for (origin, text) in &texts {
        let (source, saved) = knowledge.add(org.id, Actor::Operator, origin, text).await?;
        lines.push(format!(
            "{saved}: {} ({}, {})",
            source.title,
            source.id,
            count(source.chunks, "chunk")
        ));
        let mut row = source.to_json();
        row["status"] = json!(saved);
        rows.push(row);
    }
    let notice = embed(knowledge, org)
        .await
        .err()
        .map(|cause| format!("Found by keyword alone for now. {cause}"));
    lines.extend(notice.clone());
    Ok(Report::new(
        json!({ "documents": rows, "notice": notice }),
        lines.join("\n"),
    ))
}

/// A document's origin, and its text.
async fn read(
    knowledge: &Knowledge,
    typed: &str,
    title: Option<&str>,
) -> Result<(String, ChunkedText)> {
    if typed.contains("://") {
        let url = documents::address(typed)?;
        return Ok((
            url.to_string(),
            knowledge
                .read(Document::fetch(&url, GivenBy::Operator).await?, title)
                .await?,
        ));
    }
    let path = Path::new(typed);
    let cannot = || format!("cannot read {typed}");
    let about = tokio::fs::metadata(path).await.with_context(cannot)?;
    ensure!(
        about.is_file(),
        "{typed} is not a file; for a folder, name its files, as in docs/*.md"
    );
    documents::check_size(about.len()).with_context(cannot)?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let document = Document::new(
        &name,
        tokio::fs::read(path).await.with_context(cannot)?.into(),
    );
    Ok((
        std::path::absolute(path)?.display().to_string(),
        knowledge.read(document, title).await?,
    ))
}

async fn embed(knowledge: &Knowledge, org: &Org) -> ToolResult<()> {
    let bar = progress("Embedding");
    let show = |waiting: u32| {
        let total = bar.length().unwrap_or_default().max(waiting.into());
        bar.set_length(total);
        bar.set_position(total - u64::from(waiting));
    };
    knowledge.finish(org, show).await
}

/// On standard error, if that is a terminal. It is cleared when dropped.
fn progress(doing: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}");
    ProgressBar::new(0)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(doing)
}

/// The process in which [`documents`] has HTML and PDF read.
#[derive(clap::Args)]
pub struct ReadDocument {
    format: DocumentFormat,
}

impl ReadDocument {
    pub fn run(&self) -> Result<Report> {
        assent_knowledge::memory_limit::enforce()?;
        let mut bytes = Vec::new();
        std::io::stdin().read_to_end(&mut bytes)?;
        let text = self.format.text_of(&bytes)?;
        Ok(Report::new(json!(text), text))
    }
}
