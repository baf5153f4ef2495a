//! What this pack brings to the program.

use std::fmt::Write;

use assent_base::error::Result;
use assent_core::{files::Files, jobs::Runner, tenancy::OrgId};
use assent_gate::{
    Tool,
    pack::{ModelTier, Pack, Specialist},
};
use assent_store::SettingsCache;
use async_trait::async_trait;

use crate::{CONTENT, Knowledge, add, brands, embed_job, reads};

/// The knowledge tools and their indexing, and the default brand's voice for the agent.
pub struct KnowledgePack {
    knowledge: Knowledge,
    files: Files,
    default_brands: brands::DefaultBrands,
    unconfigured: SettingsCache<OrgId, Vec<&'static str>>,
}

impl KnowledgePack {
    pub fn new(knowledge: &Knowledge, files: &Files) -> Self {
        Self {
            knowledge: knowledge.clone(),
            files: files.clone(),
            default_brands: brands::DefaultBrands::new(&knowledge.store),
            unconfigured: SettingsCache::new(&knowledge.store),
        }
    }
}

#[async_trait]
impl Pack for KnowledgePack {
    fn built_in_tools(&self) -> Result<Vec<Tool>> {
        let mut tools = Vec::from(reads::tools(&self.knowledge));
        tools.push(add::tool(&self.knowledge, &self.files));
        tools.into_iter().collect()
    }

    async fn unconfigured_tools(&self, org: OrgId) -> Result<Vec<&'static str>> {
        let load = || reads::unconfigured(&self.knowledge.store, org);
        Ok(self.unconfigured.get(org, load).await?.to_vec())
    }

    fn named_things(&self) -> &'static [&'static str] {
        &["SELECT id, slug AS name FROM brands WHERE org_id = $1"]
    }

    fn specialists(&self) -> &'static [Specialist] {
        &[Specialist {
            owner: CONTENT,
            subject: "writing copy, the brand's voice and the team's knowledge",
            model: ModelTier::Main,
            advice: None,
        }]
    }

    async fn instructions(&self, org: OrgId) -> Result<Option<String>> {
        let brand = self.default_brands.of(org).await?;
        let Some(brand) = Option::as_ref(&brand) else {
            return Ok(None);
        };
        let mut text = format!(
            "Unless another brand is named, posts and replies to comments are for {}.",
            brand.name
        );
        if let Some(language) = &brand.voice.0.language {
            let _ = write!(text, " Write those in {language}.");
        }
        if let Some(voice) = &brand.voice.0.instructions {
            let _ = write!(text, " Its voice:\n{voice}");
        }
        Ok(Some(text))
    }

    fn register_jobs(&self, runner: &mut Runner) {
        runner.register::<embed_job::EmbedChunks>(self.knowledge.clone());
    }

    async fn run_in_background(&self) {
        self.knowledge.keep_current().await;
    }
}
