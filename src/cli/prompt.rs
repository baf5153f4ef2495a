//! `assent prompt`: saved prompts, and the templates that brief the agent.

use anyhow::{Context, Result, ensure};
use assent_agent::templates::{EffectivePrompt, in_effect};
use assent_ai::prompts::PromptKind;
use assent_base::text::clip;
use assent_core::tenancy::OrgId;
use assent_gate::pack::Inventory;
use assent_store::Store;
use serde_json::json;

use super::{OrgFlag, Report, flags::value_or_file};
use crate::admin;

const LISTED_CHARS: usize = 70;

#[derive(clap::Args)]
pub struct Command {
    #[command(subcommand)]
    subcommand: Subcommand,
    /// A template that briefs the agent, not a saved prompt
    #[arg(long, global = true)]
    template: bool,
    /// The default for every org, not one org's own
    #[arg(long, global = true)]
    global: bool,
    #[command(flatten)]
    org: OrgFlag,
}

#[derive(clap::Subcommand)]
enum Subcommand {
    /// Save a prompt, which people then send with /prompt NAME
    Set {
        name: String,
        /// The text, or @FILE
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Show their names, and where each comes from
    List,
    /// Print the text that applies
    Show { name: String },
    /// Remove one, so that the default applies again
    Remove { name: String },
}

impl Command {
    pub async fn run(self, store: &Store, inventory: &Inventory) -> Result<Report> {
        ensure!(
            !self.global || self.org.org.is_none(),
            "--global is for every org, so it takes no --org"
        );
        let admin = if self.global {
            None
        } else {
            Some(self.org.admin(store).await?)
        };
        let org = admin.as_ref().map(|admin| admin.org().id);
        let kind = if self.template {
            PromptKind::Template
        } else {
            PromptKind::Saved
        };
        let mut replaced = None;
        match self.subcommand {
            Subcommand::List => {}
            Subcommand::Set { name, text } => {
                let text = value_or_file("the prompt", &text)?;
                let before = assent_ai::prompts::get(store, org, kind, &name).await?;
                replaced = before.filter(|prompt| prompt.org_id == org);
                match &admin {
                    Some(admin) => {
                        admin::prompts::save(admin, inventory, kind, &name, &text).await?
                    }
                    None => {
                        admin::instance::save_prompt(store, inventory, kind, &name, &text).await?
                    }
                }
            }
            Subcommand::Remove { name } => match &admin {
                Some(admin) => admin::prompts::remove(admin, kind, &name).await?,
                None => admin::instance::remove_prompt(store, kind, &name).await?,
            },
            Subcommand::Show { name } => return show(store, inventory, org, kind, &name).await,
        }
        let mut report = list(store, inventory, org, kind).await?;
        if let Some(prompt) = replaced {
            report.text = format!("Replaced the text of {}.\n\n{}", prompt.name, report.text);
        }
        Ok(report)
    }
}

async fn show(
    store: &Store,
    inventory: &Inventory,
    org: Option<OrgId>,
    kind: PromptKind,
    typed: &str,
) -> Result<Report> {
    let wanted = typed.trim().to_lowercase();
    let prompts = in_effect(store, inventory, org, kind).await?;
    let found = prompts.into_iter().find(|prompt| prompt.name == wanted);
    let EffectivePrompt { name, from, text } =
        found.with_context(|| format!("there is no prompt named {typed}"))?;
    let json = json!({ "name": name, "from": from.to_string(), "text": text });
    Ok(Report::new(json, text))
}

async fn list(
    store: &Store,
    inventory: &Inventory,
    org: Option<OrgId>,
    kind: PromptKind,
) -> Result<Report> {
    let mut rows = Vec::new();
    for prompt in in_effect(store, inventory, org, kind).await? {
        rows.push(json!({
            "name": prompt.name,
            "from": prompt.from.to_string(),
            "starts": clip(&prompt.text, LISTED_CHARS),
            "text": prompt.text,
        }));
    }
    let empty = "No saved prompts. Save one with `assent prompt set NAME TEXT`.";
    Ok(Report::table(rows, &["name", "from", "starts"], empty))
}
