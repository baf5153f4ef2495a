//! Pictures, video, speech, stock and designs. `docs/media.md` is the manual.
//!
//! A call becomes an [`ResolvedRequest`], which its prompt shows. After the YES it is stored as a job, with
//! its cost reserved, and `follow` takes it to its end. Every provider is a set of rows in
//! `tools/media/data/providers.toml`, which `submission` and `answers` carry out.

mod cache;
mod completion;
mod connection;
mod designer;
mod fonts;
mod generate;
mod import;
mod inputs;
pub mod jobs;
mod length;
mod library;
mod operation;
mod pack;
#[cfg_attr(not(feature = "c2pa"), path = "no_provenance.rs")]
mod provenance;
mod reads;
mod request;
mod responses;
mod settings;
mod stock;
mod submission;
mod template;
mod vendors;
mod voice;
mod worker;

use std::sync::Arc;

use assent_base::{
    config::{BudgetConfig, Config},
    error::Result,
};
use assent_core::{delivery::Outbox, files::Files, jobs::Queue, tenancy::OrgId};
use assent_gate::Owner;
use assent_store::{SettingsCache, Store};
pub use fonts::Fonts;
pub use generate::PictureEstimate;
pub use operation::Operation;
pub use request::ResolvedRequest;
pub use settings::{MediaProvider, MediaSettings, MonthlyCaps, Preference};
use tokio::sync::watch;
use url::Url;
pub use vendors::{Endpoint, MediaVendor, StockKind};
pub use worker::WebhookPath;

/// The specialist that has the media tools.
pub const MEDIA: Owner = Owner("media");

/// What the media tools and jobs work with. It is cheap to clone.
#[derive(Clone)]
pub struct Media {
    store: Store,
    queue: Queue,
    outbox: Outbox,
    files: Files,
    budget: BudgetConfig,
    public_url: Option<Url>,
    signer: Option<provenance::Signer>,
    settings: Arc<SettingsCache<OrgId, MediaSettings>>,
    memo: Arc<cache::ListCache>,
    /// Raised whenever this process changes a job.
    changes: watch::Sender<()>,
}

impl Media {
    pub fn new(store: &Store, queue: &Queue, files: &Files, config: &Config) -> Result<Self> {
        Ok(Self {
            store: store.clone(),
            queue: queue.clone(),
            outbox: Outbox::new(queue),
            files: files.clone(),
            budget: config.budget,
            public_url: config.public_url.clone(),
            signer: config
                .c2pa
                .as_ref()
                .map(provenance::Signer::load)
                .transpose()?,
            settings: Arc::new(SettingsCache::new(store)),
            memo: Arc::default(),
            changes: watch::Sender::new(()),
        })
    }

    pub fn files(&self) -> &Files {
        &self.files
    }
}
