//! A team's social media: channels, posts, campaigns, comments and the figures about them.
//!
//! - A post is never published twice by a retry. Where a network cannot say whether a send
//!   arrived, the post fails as unknown and its author is told.
//! - Every way into the queue passes the same checks, and counts as `schedulePostTool` for policy.
//! - Tools only read and write our own records, but for a reply to a comment and a look-up. Jobs do
//!   the rest of the talking to networks: the publisher, the retraction of a post, the sync and the
//!   watchlist.
//!
//! From the bottom up: [`networks`] speaks to each network; [`channels`], [`campaigns`], [`posts`]
//! and [`comments`] are the records; the jobs and [`tools`] work on those; and the chat commands
//! call the tools. [`content`] has the tools that write copy with a model.

pub mod analytics;
pub mod campaigns;
mod channel_problem;
pub mod channels;
mod commands;
pub mod comments;
pub mod config;
pub mod content;
pub mod digest;
pub mod feed;
mod filter;
pub mod manage;
pub mod metric;
pub mod networks;
pub mod notify;
mod pack;
pub mod posts;
mod publisher;
pub mod queued;
mod retraction;
pub mod say;
mod sync;
pub mod text;
pub mod tools;
pub mod watchlist;
mod work_status;

use std::sync::Arc;

pub use assent_core::time::when;
use assent_core::{
    delivery::{Outbox, RunningBots},
    files::Files,
    jobs::Queue,
    tenancy::OrgId,
};
use assent_gate::Owner;
use assent_store::{SettingsCache, Store};
use url::Url;

/// The specialist that has the tools for figures.
pub const ANALYTICS: Owner = Owner("analytics");

/// What the social tools and jobs work with.
#[derive(Clone)]
pub struct Social {
    store: Store,
    queue: Queue,
    outbox: Outbox,
    running_bots: RunningBots,
    files: Files,
    base_url: Url,
    unconfigured: Arc<SettingsCache<OrgId, Vec<&'static str>>>,
}

impl Social {
    pub fn new(
        store: &Store,
        queue: &Queue,
        running_bots: &RunningBots,
        files: &Files,
        base_url: Url,
    ) -> Self {
        let store = store.clone();
        let outbox = Outbox::new(queue);
        let running_bots = running_bots.clone();
        let files = files.clone();
        Self {
            unconfigured: Arc::new(SettingsCache::new(&store)),
            store,
            queue: queue.clone(),
            outbox,
            running_bots,
            files,
            base_url,
        }
    }

    /// The gateway's own addresses are stored without its origin, which can change.
    fn absolute(&self, address: &str) -> String {
        self.base_url
            .join(address)
            .map_or_else(|_| address.to_owned(), String::from)
    }
}
