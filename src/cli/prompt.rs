//! `assent prompt`: saved prompts, and the templates that brief the agent.

use anyhow::{Context, Result, ensure};
use assent_agent::{
    templates,
    templates::{EffectivePrompt, in_effect},
};
use assent_ai::{prompts, prompts::PromptKind};
use assent_base::text::clip;
use assent_core::audit::Actor::Operator;
use assent_gate::pack::Inventory;
use assent_store::Store;
use serde_json::json;

use super::{OrgFlag, Report, flags::value_or_file};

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
        let org = if self.global {
            None
        } else {
            Some(self.org.resolve(store).await?.id)
        };
        let kind = if self.template {
            PromptKind::Template
        } else {
            PromptKind::Saved
        };
        let is = |name: &str, typed: &str| name == typed.trim().to_lowercase();
        match self.subcommand {
            Subcommand::List => {}
            Subcommand::Set { name, text } => {
                templates::save(
                    store,
                    inventory,
                    org,
                    Operator,
                    kind,
                    &name,
                    &value_or_file("the prompt", &text)?,
                )
                .await?;
            }
            Subcommand::Remove { name } => {
                prompts::remove(store, org, Operator, kind, &name).await?
            }
            Subcommand::Show { name } => {
                let found = in_effect(store, inventory, org, kind)
                    .await?
                    .into_iter()
                    .find(|shown| is(&shown.name, &name));
                let EffectivePrompt { name, from, text } =
                    found.with_context(|| format!("there is no prompt named {name}"))?;
                return Ok(Report::new(
                    json!({"name": name, "from": from.to_string(), "text": text}),
                    text,
                ));
            }
        }
        let rows = in_effect(store, inventory, org, kind).await?.into_iter().map(|EffectivePrompt { name, from, text }| {
            json!({"name": name, "from": from.to_string(), "starts": clip(&text, LISTED_CHARS), "text": text})
        });
        let empty = "No saved prompts. Save one with `assent prompt set NAME TEXT`.";
        Ok(Report::table(
            rows.collect(),
            &["name", "from", "starts"],
            empty,
        ))
    }
}
