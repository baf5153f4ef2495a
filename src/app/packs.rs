//! The list of packs, and what they are made from.

use std::sync::Arc;

use assent_agent::Agent;
use assent_ai::Ai;
use assent_base::{config::Config, error::Result};
use assent_commands::CustomTools;
use assent_core::{
    delivery::{Outbox, RunningBots},
    files::Files,
    jobs::Queue,
};
use assent_gate::{Gate, pack::Pack};
use assent_knowledge::{Knowledge, KnowledgePack};
use assent_mcp::McpServers;
#[cfg(feature = "media")]
use assent_media::Media;
use assent_memory::MemoryPack;
use assent_routines::{RoutineRunner, Routines};
#[cfg(feature = "social")]
use assent_social::{
    Social,
    config::DigestConfig,
    content::{ContentPack, ContentServices},
    digest::Digests,
};
use assent_store::Store;

use super::platforms::platforms;
use crate::{comms::ReadRoomPack, removal::Removals, restore::Restore};

/// The parts of the gateway that are below the packs. Making them starts nothing.
pub struct Foundation {
    pub config: Config,
    pub store: Store,
    pub queue: Queue,
    pub outbox: Outbox,
    pub running_bots: RunningBots,
    pub files: Files,
    pub ai: Ai,
}

impl Foundation {
    pub fn new(config: &Config, store: &Store, queue: &Queue) -> Self {
        let outbox = Outbox::new(queue);
        Self {
            config: config.clone(),
            store: store.clone(),
            queue: queue.clone(),
            running_bots: RunningBots::new(store),
            files: Files::new(store, config),
            ai: Ai::new(store, &outbox, config.budget),
            outbox,
        }
    }

    pub fn removals(&self, gate: Gate, packs: Vec<Arc<dyn Pack>>) -> Removals {
        Removals {
            store: self.store.clone(),
            queue: self.queue.clone(),
            gate,
            packs,
            files: self.files.clone(),
            data_dir: self.config.data_dir.clone(),
        }
    }

    pub fn restore(&self, gate: Gate, packs: Vec<Arc<dyn Pack>>) -> Restore {
        Restore {
            store: self.store.clone(),
            queue: self.queue.clone(),
            gate,
            packs,
            platforms: platforms(),
        }
    }

    pub fn knowledge(&self) -> Knowledge {
        let config = self.config.sections.get_or_default();
        Knowledge::new(&self.store, &self.queue, &self.ai, &config)
    }

    #[cfg(feature = "media")]
    pub fn media(&self) -> Result<Media> {
        Media::new(&self.store, &self.queue, &self.files, &self.config)
    }

    #[cfg(feature = "social")]
    pub fn social(&self) -> Result<Social> {
        let base_url = self.config.base_url()?;
        Ok(Social::new(
            &self.store,
            &self.queue,
            &self.running_bots,
            &self.files,
            base_url,
        ))
    }
}

/// The packs of this build. Those that have console pages or routes of their own are kept by name.
pub struct Packs {
    pub all: Vec<Arc<dyn Pack>>,
    pub knowledge: Knowledge,
    #[cfg(feature = "media")]
    pub media: Media,
    #[cfg(feature = "social")]
    pub social: Social,
}

impl Packs {
    pub fn new(base: &Foundation) -> Result<Self> {
        let knowledge = base.knowledge();
        #[cfg(feature = "media")]
        let media = base.media()?;
        #[cfg(feature = "social")]
        let social = base.social()?;
        let all: Vec<Arc<dyn Pack>> = vec![
            #[cfg(feature = "social")]
            Arc::new(ContentPack {
                content: ContentServices::new(
                    &base.store,
                    &base.queue,
                    &base.ai,
                    &knowledge,
                    &media,
                ),
                pipeline: base.config.sections.get_or_default(),
            }),
            Arc::new(KnowledgePack::new(&knowledge, &base.files)),
            Arc::new(MemoryPack::new(&base.store)),
            Arc::new(ReadRoomPack {
                store: base.store.clone(),
                running_bots: base.running_bots.clone(),
            }),
            #[cfg(feature = "media")]
            Arc::new(media.clone()),
            #[cfg(feature = "social")]
            Arc::new(social.clone()),
            Arc::new(CustomTools::new(&base.store)),
            Arc::new(Routines::new(&base.store, &base.queue)),
            Arc::new(McpServers::new(&base.store)),
        ];
        Ok(Self {
            all,
            knowledge,
            #[cfg(feature = "media")]
            media,
            #[cfg(feature = "social")]
            social,
        })
    }
}

/// The packs that take turns of the agent. The agent is made from the other packs' tools, so these
/// come after it, and can bring only jobs and background work.
pub fn using_the_agent(base: &Foundation, gate: &Gate, agent: &Arc<Agent>) -> Vec<Arc<dyn Pack>> {
    vec![
        Arc::new(RoutineRunner {
            store: base.store.clone(),
            queue: base.queue.clone(),
            running_bots: base.running_bots.clone(),
            gate: gate.clone(),
            agent: agent.clone(),
        }),
        #[cfg(feature = "social")]
        Arc::new(Digests {
            store: base.store.clone(),
            queue: base.queue.clone(),
            gate: gate.clone(),
            agent: agent.clone(),
            is_enabled: base
                .config
                .sections
                .get_or_default::<DigestConfig>()
                .enabled,
        }),
    ]
}
