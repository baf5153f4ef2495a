//! Parts for a process that is no node, such as a command. It runs no bots and no jobs, so whatever
//! it queues is left to a node.

use std::{path::Path, sync::Arc};

use assent_base::{config::Config, error::Result};
use assent_core::jobs::Queue;
use assent_gate::{Gate, pack::Inventory};
use assent_knowledge::Knowledge;
use assent_store::Store;

use super::{
    credentials::Credentials,
    packs::{Foundation, Packs},
};
use crate::{removal::Removals, restore::Restore, settings_file::OwnSettings};

/// The tools, to be looked at rather than run.
pub fn inventory(config: &Config, store: &Store, queue: &Queue) -> Result<Arc<Inventory>> {
    let packs = Packs::new(&foundation(config, store, queue))?;
    Ok(Arc::new(Inventory::new(store, packs.all)?))
}

pub fn removals(config: &Config, store: &Store, queue: &Queue) -> Result<Removals> {
    let base = foundation(config, store, queue);
    Ok(base.removals(without_tools(&base), Packs::new(&base)?.all))
}

pub fn restore(config: &Config, store: &Store, queue: &Queue) -> Result<Restore> {
    let base = foundation(config, store, queue);
    Ok(base.restore(without_tools(&base), Packs::new(&base)?.all))
}

/// What a file of settings may not refer to. `file` is what `--config` named.
pub fn own_settings(config: &Config, store: &Store, file: Option<&Path>) -> Result<OwnSettings> {
    let file = file.unwrap_or(Path::new("assent.toml"));
    let paths = [config.data_dir.clone(), file.to_owned()].into_iter();
    #[cfg(feature = "media")]
    let paths = paths.chain(signing_key(config));
    let mut secrets = Credentials::new(store, config).operators()?;
    secrets.extend(config.database_url.clone());
    Ok(OwnSettings {
        paths: paths.collect(),
        secrets,
    })
}

#[cfg(feature = "media")]
fn signing_key(config: &Config) -> Option<std::path::PathBuf> {
    let c2pa = config.sections.get::<assent_media::config::C2paConfig>()?;
    Some(c2pa.key.clone())
}

pub fn knowledge(config: &Config, store: &Store, queue: &Queue) -> Knowledge {
    Foundation::new(config, store, queue).knowledge()
}

#[cfg(feature = "media")]
pub fn media(config: &Config, store: &Store, queue: &Queue) -> Result<assent_media::Media> {
    Foundation::new(config, store, queue).media()
}

#[cfg(feature = "social")]
pub fn social(config: &Config, store: &Store, queue: &Queue) -> Result<assent_social::Social> {
    Foundation::new(config, store, queue).social()
}

/// A gate that asks a script's questions, and ends actions.
pub fn gate(config: &Config, store: &Store, queue: &Queue) -> Gate {
    without_tools(&foundation(config, store, queue))
}

/// A gate that calls nothing, and so needs no tools.
fn without_tools(base: &Foundation) -> Gate {
    let no_tools = Arc::new(Inventory::empty(&base.store));
    Gate::new(
        &base.store,
        &base.queue,
        &base.outbox,
        no_tools,
        base.config.gate,
    )
}

/// For packs that are only asked about their tools and their queued work.
fn foundation(config: &Config, store: &Store, queue: &Queue) -> Foundation {
    let config = config.clone();
    #[cfg(feature = "media")]
    let config = without_signing_key(config);
    Foundation::new(&config, store, queue)
}

/// No picture is made here, so a signing key that cannot be read must not stop a command.
#[cfg(feature = "media")]
fn without_signing_key(mut config: Config) -> Config {
    config.sections.remove::<assent_media::config::C2paConfig>();
    config
}
