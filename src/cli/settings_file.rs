//! `assent export` and `assent apply`: an org's settings as a file.

use std::path::PathBuf;

use anyhow::Result;
use assent_base::text::{count, one_line};
use assent_gate::pack::Inventory;
use assent_store::Store;
use serde_json::json;

use super::{OrgFlag, Report};
use crate::settings_file::{self, Applied, Options, Services};

#[derive(clap::Args)]
pub struct Export {
    /// Print the file's JSON Schema, for an editor, and not the settings
    #[arg(long)]
    pub schema: bool,
    #[command(flatten)]
    org: OrgFlag,
}

#[derive(clap::Args)]
pub struct Apply {
    /// As `assent export` writes it
    file: PathBuf,
    /// Print what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Also remove what the file lacks
    #[arg(long)]
    prune: bool,
    /// Refuse the file unless it is for this org
    #[arg(long, value_name = "NAME")]
    org: Option<String>,
}

pub fn schema() -> Report {
    let schema = settings_file::schema();
    let text = format!("{schema:#}");
    Report::new(schema, text)
}

impl Export {
    pub async fn run(self, store: &Store, inventory: &Inventory) -> Result<Report> {
        let org = self.org.resolve(store).await?;
        let exported = settings_file::export(store, inventory, org.id).await?;
        Ok(Report::new(exported.json, exported.toml.trim_end()))
    }
}

impl Apply {
    pub async fn run(self, services: &Services<'_>) -> Result<Report> {
        let options = Options {
            org: self.org.as_deref(),
            is_dry_run: self.dry_run,
            prunes: self.prune,
        };
        let applied = settings_file::apply(services, &self.file, options).await?;
        let json = json!({ "changes": applied.changes, "warnings": applied.warnings });
        Ok(Report::new(json, self.describe(&applied)))
    }

    fn describe(&self, applied: &Applied) -> String {
        let org = &applied.org;
        let mut lines: Vec<_> = applied.changes.iter().map(|it| it.to_string()).collect();
        if !lines.is_empty() {
            lines.push(String::new());
        }
        for warning in &applied.warnings {
            lines.push(format!("Warning: {}", one_line(warning)));
        }
        if !applied.unpruned.is_empty() {
            let sections = applied.unpruned.join(", ");
            lines.push(format!(
                "The org has more than the file in {sections}. --prune would remove that."
            ));
        }
        let changes = count(applied.changes.len(), "change");
        lines.push(if applied.changes.is_empty() {
            format!("Nothing to change in {org}.")
        } else if self.dry_run {
            format!("This would make {changes} in {org}. Nothing was changed.")
        } else {
            format!("Made {changes} in {org}.")
        });
        lines.join("\n")
    }
}
