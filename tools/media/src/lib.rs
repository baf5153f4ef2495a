//! The media pack: pictures, video, speech, stock and designs. `docs/media.md` is the manual.
//!
//! - A paid request is resolved in full (provider, model, inputs and price) before it is shown, and
//!   is refused if any of that has changed when the YES comes.
//! - Its cost is reserved before it is sent, and it is sent at most once, whatever crashes.
//! - A job's files, charge, audit entry and chat messages commit together.
//! - A provider's credentials go to that provider's own hosts alone.
//!
//! A tool call is a `MediaRequest`, which `resolve` turns into a [`ResolvedRequest`]. After the
//! YES that is stored as a [`jobs::MediaJob`], which `worker` runs and `completion` ends. Providers
//! are data: `submission` and `responses` carry out what `data/providers.toml` describes.

mod cache;
mod client;
mod completion;
pub mod config;
pub mod designer;
mod ended;
mod file_name;
mod fonts;
mod generate;
mod import;
mod inputs;
pub mod jobs;
mod length;
mod library;
mod listings;
mod operation;
mod pack;
mod parameters;
#[cfg_attr(not(feature = "c2pa"), path = "no_provenance.rs")]
mod picture_size;
mod prices;
mod provenance;
mod request;
mod resolve;
mod responses;
pub mod say;
mod settings;
mod spending;
mod stock;
mod submission;
mod template;
mod vendors;
mod voice;
mod webhook;
mod work_status;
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
pub use generate::{Generated, GeneratedFiles, PictureEstimate};
pub use import::ImportedFile;
pub use library::{FilePage, LibraryFile};
pub use listings::{MediaModel, ProviderSummary};
pub use operation::Operation;
pub use picture_size::shown_size;
pub use request::ResolvedRequest;
pub use settings::{MediaProvider, MediaSettings, MonthlyCaps, Preference};
pub use stock::{Attribution, StockItem};
use tokio::sync::watch;
use url::Url;
pub use vendors::{MediaEndpoint, MediaVendor, StockKind};
pub use webhook::WebhookPath;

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
    signer: Option<provenance::C2paSigner>,
    settings: Arc<SettingsCache<OrgId, MediaSettings>>,
    model_lists: Arc<cache::ListCache<MediaModel>>,
    stock_searches: Arc<cache::ListCache<stock::StockFind>>,
    /// Wakes the callers that wait for a job, whenever this process changes one.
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
                .sections
                .get()
                .map(provenance::C2paSigner::load)
                .transpose()?,
            settings: Arc::new(SettingsCache::new(store)),
            model_lists: Arc::default(),
            stock_searches: Arc::default(),
            changes: watch::Sender::new(()),
        })
    }

    pub fn files(&self) -> &Files {
        &self.files
    }
}
