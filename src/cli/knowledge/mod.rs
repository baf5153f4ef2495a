//! `assent knowledge`: the documents that an org's agent can look things up in.

mod folder;
mod reading;

use std::{io::Read, path::Path};

use anyhow::{Context, Result, ensure};
use assent_base::text::{count, one_line};
use assent_core::{audit::Actor, tenancy::Org};
use assent_gate::{ToolResult, block};
use assent_knowledge::{
    Knowledge, SearchMethod, SearchQuery, documents,
    documents::DocumentFormat,
    sources,
    sources::{IndexedSource, SourceKind},
};
use assent_store::Store;
use indicatif::{ProgressBar, ProgressStyle};
use reading::Batch;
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
    /// Add files, folders or web pages (Markdown, text, HTML, PDF, .docx); adding one again brings
    /// it up to date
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
    /// Remove a document, or all of a folder's
    Remove {
        /// Its id, title, path or address, or a folder's path with a / at its end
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
            Subcommand::Remove { document } => remove(store, knowledge, org, &document).await,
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

async fn remove(
    mut store: &Store,
    knowledge: &Knowledge,
    org: &Org,
    typed: &str,
) -> Result<Report> {
    let path = std::path::absolute(typed)?;
    let mut at_path = sources::list(&mut store, org.id, SourceKind::Document).await?;
    // A slash tells a folder from a document that has the folder's name as its title.
    let is_folder = typed.ends_with(std::path::is_separator);
    at_path.retain(|it| {
        let origin = Path::new(&it.origin);
        origin == path || (is_folder && origin.starts_with(&path))
    });
    let mut names: Vec<_> = at_path.iter().map(|it| it.id.to_string()).collect();
    if names.is_empty() {
        names.push(typed.to_owned());
    }
    let mut ids = Vec::new();
    let mut lines = Vec::new();
    for name in names {
        let source = knowledge.remove(org.id, Actor::Operator, &name).await?;
        ids.push(source.id);
        lines.push(format!("Removed {}.", source.title));
    }
    let removed = if is_folder {
        json!(ids)
    } else {
        json!(ids.first())
    };
    Ok(Report::new(json!({ "removed": removed }), lines.join("\n")))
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
    let is_single = matches!(typed, [only] if !Path::new(only).is_dir());
    ensure!(
        title.is_none() || is_single,
        "--title is for a single document"
    );
    // All are read first, so that one that cannot be read leaves the index as it was.
    let reading = Batch::read(knowledge, typed, title, progress("Reading"));
    let Batch { texts, skipped, .. } = reading.await.context("nothing was added")?;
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
    lines.extend(skipped.iter().map(|it| format!("Skipped {it}")));
    let notice = embed(knowledge, org)
        .await
        .err()
        .map(|cause| format!("Found by keyword alone for now. {cause}"));
    lines.extend(notice.clone());
    Ok(Report::new(
        json!({ "documents": rows, "skipped": skipped, "notice": notice }),
        lines.join("\n"),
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

/// The process in which [`documents`] has HTML, PDF and Word read.
#[derive(clap::Args)]
pub struct ReadDocument {
    format: DocumentFormat,
}

impl ReadDocument {
    pub fn run(&self) -> Result<Report> {
        assent_knowledge::memory_limit::enforce()?;
        let mut bytes = Vec::new();
        std::io::stdin().read_to_end(&mut bytes)?;
        let text = self.format.text_of(&bytes).unwrap_or_else(|refusal| {
            println!("{refusal}");
            std::process::exit(documents::REFUSAL_EXIT_CODE)
        });
        Ok(Report::new(json!(text), text))
    }
}
