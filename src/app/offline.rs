//! Parts for a process that is no node, such as a command. It runs no bots and no jobs, so whatever
//! it queues is left to a node.

use std::sync::Arc;

use assent_base::{config::Config, error::Result};
use assent_core::{delivery::Outbox, files::Files, jobs::Queue};
use assent_gate::{
    Gate,
    pack::{Inventory, Pack},
};
use assent_knowledge::Knowledge;
use assent_store::Store;

use super::{
    packs::{Foundation, Packs},
    platforms::platforms,
};
use crate::{removal::Removals, restore::Restore};

/// The tools, to be looked at rather than run.
pub fn inventory(config: &Config, store: &Store, queue: &Queue) -> Result<Arc<Inventory>> {
    Ok(Arc::new(Inventory::new(
        store,
        packs(config, store, queue)?,
    )?))
}

/// A gate that only ends actions, and so needs no tools.
pub fn gate(config: &Config, store: &Store, queue: &Queue) -> Gate {
    let no_tools = Arc::new(Inventory::empty(store));
    Gate::new(store, queue, &Outbox::new(queue), no_tools, config.gate)
}

pub fn removals(config: &Config, store: &Store, queue: &Queue) -> Result<Removals> {
    Ok(Removals {
        store: store.clone(),
        queue: queue.clone(),
        gate: gate(config, store, queue),
        packs: packs(config, store, queue)?,
        files: Files::new(store, config),
        data_dir: config.data_dir.clone(),
    })
}

pub fn restore(config: &Config, store: &Store, queue: &Queue) -> Result<Restore> {
    Ok(Restore {
        store: store.clone(),
        queue: queue.clone(),
        gate: gate(config, store, queue),
        packs: packs(config, store, queue)?,
        platforms: platforms(),
    })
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

fn packs(config: &Config, store: &Store, queue: &Queue) -> Result<Vec<Arc<dyn Pack>>> {
    let config = config.clone();
    #[cfg(feature = "media")]
    let config = without_signing_key(config);
    Ok(Packs::new(&Foundation::new(&config, store, queue))?.all)
}

/// No picture is made here, so a signing key that cannot be read must not stop a command.
#[cfg(feature = "media")]
fn without_signing_key(mut config: Config) -> Config {
    config.sections.remove::<assent_media::config::C2paConfig>();
    config
}
