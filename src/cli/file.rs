//! `assent file`: an org's file library.

use std::path::{Path, PathBuf};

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
    pub async fn run(self, store: &Store, files: &Files, removals: &Removals) -> Result<Report> {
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
                let details = Details {
                    name: name.unwrap_or_else(|| path.display().to_string()),
                    folder: folder.unwrap_or_default(),
                    tags,
                    description,
                    alt,
                    origin: None,
                };
                add(store, files, &org, &path, details).await
            }
            Self::List { words, org } => list(store, &org, &words.join(" ")).await,
            Self::Remove { file, org } => remove(store, removals, &org, &file).await,
        }
    }
}

async fn add(
    store: &Store,
    files: &Files,
    org: &OrgFlag,
    path: &Path,
    details: Details,
) -> Result<Report> {
    let org = org.resolve(store).await?;
    let cannot = || format!("cannot add {}", path.display());
    let source = tokio::fs::File::open(path).await.with_context(cannot)?;
    let staged = files.stage(source).await.with_context(cannot)?;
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
    let text = format!("Added {file} to {}'s library, as {}.", org.name, file.id);
    Ok(Report::new(file.to_json(), text))
}

async fn list(mut store: &Store, org: &OrgFlag, words: &str) -> Result<Report> {
    let library = Access::library(org.resolve(store).await?.id);
    let filter = Filter {
        words,
        ..Filter::default()
    };
    let mut rows = Vec::new();
    for file in files::search(&mut store, &library, filter).await? {
        let mut row = file.to_json();
        row["size"] = json!(spell_size(file.size.into()));
        rows.push(row);
    }
    let columns = ["id", "name", "type", "size", "folder", "tags"];
    let empty = "No files. Add one with `assent file add PATH`.";
    Ok(Report::table(rows, &columns, empty))
}

async fn remove(
    mut store: &Store,
    removals: &Removals,
    org: &OrgFlag,
    typed: &str,
) -> Result<Report> {
    let library = Access::library(org.resolve(store).await?.id);
    let all = files::search(&mut store, &library, Filter::default()).await?;
    let key = name_key(typed);
    let ids: Vec<_> = all
        .iter()
        .filter(|file| name_key(&file.name) == key)
        .map(|file| file.id.to_string())
        .collect();
    anyhow::ensure!(
        ids.len() < 2,
        "several files are named {typed}; give one's id: {}",
        ids.join(", ")
    );
    let file = files::find(&mut store, &library, typed).await?;
    let ended = removals.file(Actor::Operator, &file).await?;
    let text = removal::report(format!("{file}, which was {}", file.id), &ended);
    Ok(Report::new(
        json!({ "removed": file.id, "ended": ended }),
        text,
    ))
}
