//! `assent brand`: the voices that an org writes in.

use anyhow::{Context, Result};
use assent_base::text::clip;
use assent_knowledge::{
    brands,
    brands::{Brand, BrandEdit, Voice},
};
use assent_store::Store;
use serde_json::json;

use super::{OrgFlag, Report, flags::value_or_file};
use crate::admin;

const LISTED_VOICE_CHARS: usize = 50;

#[derive(clap::Args)]
pub struct Command {
    #[command(flatten)]
    org: OrgFlag,
    #[command(subcommand)]
    subcommand: Subcommand,
}

#[derive(clap::Subcommand)]
enum Subcommand {
    /// Add a brand; an org's first is its default
    Add(BrandFlags),
    /// Change a brand; an empty value clears what it is given for
    Set(BrandFlags),
    /// List the brands; --json has each one's whole voice
    List,
    /// Let a brand be used again
    Enable { name: String },
    /// Keep a brand, and refuse it for new posts and copy
    Disable { name: String },
    /// Delete a brand; its posts stay
    Remove { name: String },
}

#[derive(clap::Args)]
struct BrandFlags {
    name: String,
    /// How it writes; @FILE reads that from a file
    #[arg(long, value_name = "TEXT")]
    voice: Option<String>,
    /// The language of its copy, such as German
    #[arg(long)]
    language: Option<String>,
    /// How it writes on one platform, such as linkedin="No emoji"
    #[arg(long = "on", value_name = "PLATFORM=TEXT")]
    platforms: Vec<String>,
    /// Make it the org's default brand
    #[arg(long)]
    default: bool,
}

impl BrandFlags {
    fn edit(&self) -> Result<BrandEdit> {
        let instructions = self
            .voice
            .as_deref()
            .map(|typed| value_or_file("the voice", typed))
            .transpose()?;
        let mut voice = Voice {
            instructions,
            language: self.language.clone(),
            ..Voice::default()
        };
        for pair in &self.platforms {
            let (platform, text) = pair
                .split_once('=')
                .context("--on takes PLATFORM=TEXT, and one has no =")?;
            voice.platform_instructions.insert(
                admin::brands::platform_name(platform)?,
                value_or_file(platform, text)?,
            );
        }
        Ok(BrandEdit {
            voice,
            enabled: None,
            make_default: self.default,
        })
    }
}

impl Command {
    pub async fn run(self, mut store: &Store) -> Result<Report> {
        let admin = &self.org.admin(store).await?;
        let org = admin.org().id;
        let switch = |enabled| BrandEdit {
            enabled: Some(enabled),
            ..BrandEdit::default()
        };
        let (done, brand) = match self.subcommand {
            Subcommand::List => return Ok(table(&brands::all(&mut store, org).await?)),
            Subcommand::Add(flags) => (
                "Added",
                admin::brands::add(admin, &flags.name, flags.edit()?).await?,
            ),
            Subcommand::Set(flags) => (
                "Changed",
                admin::brands::edit(admin, &flags.name, flags.edit()?).await?,
            ),
            Subcommand::Enable { name } => (
                "Enabled",
                admin::brands::edit(admin, &name, switch(true)).await?,
            ),
            Subcommand::Disable { name } => (
                "Disabled",
                admin::brands::edit(admin, &name, switch(false)).await?,
            ),
            Subcommand::Remove { name } => ("Removed", admin::brands::remove(admin, &name).await?),
        };
        let default = match brands::choose(&mut store, org, None).await? {
            Some(default) => format!(
                "Copy is in the voice of {}, unless another brand is named.",
                default.name
            ),
            None => "No default brand is in use; `assent brand set NAME --default` chooses one."
                .to_owned(),
        };
        let text = format!("{done} {}. {default}", brand.name);
        Ok(Report::new(brand.to_json(), text))
    }
}

fn table(all: &[Brand]) -> Report {
    let rows = all.iter().map(|brand| {
        let mut row = brand.to_json();
        row["voice"] = json!(
            brand
                .voice
                .0
                .instructions
                .as_deref()
                .map(|text| clip(text, LISTED_VOICE_CHARS))
        );
        row
    });
    let columns = ["id", "name", "default", "enabled", "language", "voice"];
    let text = Report::table(
        rows.collect(),
        &columns,
        "No brands. Add one with `assent brand add NAME`.",
    )
    .text;
    Report::new(all.iter().map(Brand::to_json).collect(), text)
}
