//! `assent file`: an org's file library.

use std::path::PathBuf;

use anyhow::{Context, Result};
use assent_core::{
    audit,
    audit::Actor,
    files,
    files::{Access, Details, Files, Filter, spell_size},
    tenancy::name_key,
};
use assent_store::Store;
use serde_json::json;

use super::{OrgFlag, Report};
use crate::{removal, removal::Removals};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Copy a file into the library
    Add {
        path: PathBuf,
        #[command(flatten)]
        org: OrgFlag,
        /// Its name in the library, if not its own
        #[arg(long)]
        name: Option<String>,
        /// Such as spring/banners
        #[arg(long)]
        folder: Option<String>,
        #[arg(long = "tag", value_name = "TAG", value_delimiter = ',')]
        tags: Vec<String>,
        #[arg(long)]
        description: Option<String>,
        /// What it shows, for those who cannot see it
        #[arg(long)]
        alt: Option<String>,
    },
    /// List the library, newest first
    List {
        /// Only files with these words in their name, tags or description
        words: Vec<String>,
        #[command(flatten)]
        org: OrgFlag,
    },
    /// Delete a file
    Remove {
        /// Its id, or its name if that is the newest of the name
        file: String,
        #[command(flatten)]
        org: OrgFlag,
    },
}

impl Command {
    pub async fn run(
        self,
        mut store: &Store,
        files: &Files,
        removals: &Removals,
    ) -> Result<Report> {
        match self {
            Self::Add {
                path,
                org,
                name,
                folder,
                tags,
                description,
                alt,
            } => {
                let org = org.resolve(store).await?;
                let cannot = || format!("cannot add {}", path.display());
                let source = tokio::fs::File::open(&path).await.with_context(cannot)?;
                let staged = files.stage(source).await.with_context(cannot)?;
                let name = name.unwrap_or_else(|| path.display().to_string());
                let folder = folder.unwrap_or_default();
                let details = Details {
                    name,
                    folder,
                    tags,
                    description,
                    alt,
                    origin: None,
                };
                let mut tx = store.begin().await?;
                let file = files.add(&mut tx, org.id, staged, details).await?;
                audit::record(
                    &mut tx,
                    org.id,
                    Actor::Operator,
                    "file.added",
                    file.to_json(),
                )
                .await?;
                tx.commit().await?;
                Ok(Report::new(
                    file.to_json(),
                    format!("Added {file} to {}'s library, as {}.", org.name, file.id),
                ))
            }
            Self::List { words, org } => {
                let access = Access::library(org.resolve(store).await?.id);
                let found = files::search(
                    &mut store,
                    &access,
                    Filter {
                        words: &words.join(" "),
                        ..Filter::default()
                    },
                )
                .await?;
                let rows = found.iter().map(|file| {
                    let mut row = file.to_json();
                    row["size"] = json!(spell_size(file.size.into()));
                    row
                });
                let columns = ["id", "name", "type", "size", "folder", "tags"];
                Ok(Report::table(
                    rows.collect(),
                    &columns,
                    "No files. Add one with `assent file add PATH`.",
                ))
            }
            Self::Remove { file, org } => {
                let org = org.resolve(store).await?;
                let typed = name_key(&file);
                let library = Access::library(org.id);
                let mut namesakes = files::search(&mut store, &library, Filter::default()).await?;
                namesakes.retain(|it| name_key(&it.name) == typed);
                let ids = Vec::from_iter(namesakes.iter().map(|it| it.id.to_string())).join(", ");
                anyhow::ensure!(
                    namesakes.len() < 2,
                    "several files are named {file}; give one's id: {ids}"
                );
                let file = files::find(&mut store, &library, &file).await?;
                let ended = removals.file(Actor::Operator, &file).await?;
                let text = removal::report(format!("{file}, which was {}", file.id), &ended);
                Ok(Report::new(
                    json!({ "removed": file.id, "ended": ended }),
                    text,
                ))
            }
        }
    }
}
