//! A team's social media: channels, posts, campaigns, comments and the figures about them.
//!
//! Tools only read and write our own records, but for a reply to a comment and a look-up. Jobs do
//! the rest of the talking to networks: the publisher, the retraction of a post, the sync and the
//! watchlist.

pub mod analytics;
pub mod campaigns;
pub mod channels;
pub mod comments;
pub mod content;

pub mod feed;
mod filter;
pub mod manage;
pub mod metric;
pub mod networks;
pub mod notify;
pub mod posts;
mod publisher;
pub mod queued;
mod retraction;
mod sync;

pub mod text;
pub mod tools;
pub mod watchlist;
pub mod when;

use assent_base::error::Result;
use assent_core::{
    delivery::{Outbox, RunningBots},
    files::Files,
    jobs::{Queue, Runner},
};
use assent_gate::Tool;
use assent_store::Store;
use url::Url;

/// What the social tools and jobs work with.
#[derive(Clone)]
pub struct Social {
    store: Store,
    queue: Queue,
    outbox: Outbox,
    running_bots: RunningBots,
    files: Files,
    base_url: Url,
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
            store,
            queue: queue.clone(),
            outbox,
            running_bots,
            files,
            base_url,
        }
    }

    /// Lets this node do the social jobs.
    pub fn register(&self, runner: &mut Runner) {
        runner.register(publisher::Publisher(self.clone()));
        runner.register::<retraction::RetractJob>(self.clone());
        runner.register::<sync::SyncChannel>(self.clone());
        runner.register::<watchlist::ReadProfile>(self.clone());
    }

    /// The gateway's own addresses are stored without its origin, which can change.
    fn absolute(&self, address: &str) -> String {
        self.base_url
            .join(address)
            .map_or_else(|_| address.to_owned(), String::from)
    }
}

pub fn tools(social: &Social) -> Result<Vec<Tool>> {
    tools::all(social)
}
