//! `assent backup`, `assent restored`, `assent migrate-to` and `assent key`

use std::path::PathBuf;

use anyhow::{Context, Result};
use assent_base::config::Config;
use assent_core::files::Files;
use assent_store::{Rotated, Store};
use secrecy::ExposeSecret;
use serde_json::{Map, json};

use super::{Report, flags::value_or_file};
use crate::{
    removal::listed,
    restore::{Restore, StoppedWork},
};

#[derive(clap::Args)]
pub struct Backup {
    /// A folder that does not exist yet. It will serve as a data folder
    folder: PathBuf,
    /// Put the secret key in it too, so that whoever has the backup can read all of it
    #[arg(long)]
    with_key: bool,
}

#[derive(clap::Args)]
pub struct MigrateTo {
    /// postgres://… of an empty database; @FILE reads it from a file
    url: String,
}

#[derive(clap::Subcommand)]
pub enum Key {
    /// Make a new secret key
    Rotate,
    /// Stop every secret key but the one in use from opening the database
    Retire,
}

impl Backup {
    pub async fn run(self, store: &Store, files: &Files, config: &Config) -> Result<Report> {
        let folder = self.folder.display().to_string();
        let copied = store
            .back_up(config, files.folder(), &self.folder, self.with_key)
            .await;
        copied.with_context(|| format!("cannot back up to {folder}"))?;
        let key = match (self.with_key, &config.secret_key) {
            (true, _) => {
                "It holds the secret key: guard it as you would every token in it.".to_owned()
            }
            (false, Some(_)) => {
                "It is of no use without the secret key in your settings.".to_owned()
            }
            (false, None) => format!(
                "It is of no use without secret.key from {}: keep a copy of that somewhere else.",
                config.data_dir.display()
            ),
        };
        let text =
            format!("Backed up to {folder}. To start from it, make it the data folder.\n{key}");
        Ok(Report::new(
            json!({ "folder": folder, "with_key": self.with_key }),
            text,
        ))
    }
}

pub async fn restored(restore: Restore) -> Result<Report> {
    let StoppedWork { void_actions, held } = restore.run().await?;
    let text = format!(
        "Nothing that was unfinished in the backup will be repeated, and its owners are told. \
         assent can start now.{}{}",
        listed("These are void:", &void_actions),
        listed("These are held:", &held),
    );
    Ok(Report::new(
        json!({ "void": void_actions, "held": held }),
        text,
    ))
}

impl MigrateTo {
    pub async fn run(self, store: &Store, config: &Config) -> Result<Report> {
        let url = value_or_file("the URL", self.url.trim())?.trim().into();
        let tables = store.move_to_postgres(&config.data_dir, &url).await?;
        let text = format!(
            "Copied {} rows of {} tables. Now set ASSENT_DATABASE_URL to that URL, and start \
             assent.\nKeep the data folder: files and Matrix key stores stay in it. Every node \
             needs the same secret key.",
            tables.iter().map(|(_, rows)| rows).sum::<u64>(),
            tables.len(),
        );
        let rows: Map<_, _> = tables
            .into_iter()
            .map(|(table, rows)| (table, rows.into()))
            .collect();
        Ok(Report::new(json!({ "rows": rows }), text))
    }
}

impl Key {
    pub async fn run(self, store: &Store, config: &Config) -> Result<Report> {
        if let Self::Retire = self {
            let retired = store.retire_other_keys(config).await?;
            let text = format!("Only the key in use opens the database now ({retired} retired).");
            return Ok(Report::new(json!({ "retired": retired }), text));
        }
        Ok(match store.rotate_key(config).await? {
            Rotated::InFile { path, kept } => {
                let [path, kept] = [path, kept].map(|it| it.display().to_string());
                let text = format!(
                    "The new key is in {path}. The old one, which earlier backups need, is in \
                     {kept}."
                );
                Report::new(json!({ "file": path, "old_file": kept }), text)
            }
            Rotated::ToBeSet(key) => {
                let key = key.expose_secret();
                let text = format!(
                    "{key}\n\nThat is the new key, and it is not shown again. Both keys work for \
                     now.\nSet ASSENT_SECRET_KEY to it on every node, then run `assent key \
                     retire` with it."
                );
                Report::new(json!({ "key": key }), text)
            }
        })
    }
}
