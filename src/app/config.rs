//! Loads the operator's settings, with the sections that the packs define.

use std::{collections::HashMap, path::Path};

use assent_base::{
    config::{Config, Loader},
    error::Result,
};

/// A build without a pack skips that pack's sections, so that one file serves every build.
pub fn load_config(file: Option<&Path>, variables: HashMap<String, String>) -> Result<Config> {
    let mut loader = Loader::read(file, variables)?;
    loader.section::<assent_knowledge::config::KnowledgeConfig>()?;

    #[cfg(feature = "media")]
    loader.section::<assent_media::config::C2paConfig>()?;
    #[cfg(not(feature = "media"))]
    loader.skip("c2pa");

    #[cfg(feature = "social")]
    {
        loader.section::<assent_social::config::DigestConfig>()?;
        loader.section::<assent_social::config::PipelineConfig>()?;
    }
    #[cfg(not(feature = "social"))]
    {
        loader.skip("digest");
        loader.skip("pipeline");
    }
    loader.finish()
}
