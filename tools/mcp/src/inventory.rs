//! Everything that can be called through the gate: the built-in tools, and each org's MCP servers.

use std::sync::Arc;

use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_gate::{Tool, Toolbox};
use assent_media::Media;
use assent_store::SettingsCache;
use async_trait::async_trait;

use crate::{Remote, ServerConnection, aliases};

/// The one list of each org's tools. It is built from the database, so no server is ever waited
/// for.
pub struct Inventory {
    built_in: Vec<Arc<Tool>>,
    remote: Remote,
    media: Option<Media>,
    orgs: SettingsCache<OrgId, Stock>,
}

struct Stock {
    tools: Arc<[Arc<Tool>]>,
    links: Vec<Arc<ServerConnection>>,
}

impl Inventory {
    pub fn new(built_in: Vec<Tool>, remote: Remote) -> Self {
        let orgs = SettingsCache::new(remote.store());
        Self {
            built_in: built_in
                .into_iter()
                .map(Tool::built_in)
                .map(Arc::new)
                .collect(),
            remote,
            media: None,
            orgs,
        }
    }

    #[must_use]
    pub fn backed_by(self, media: &Media) -> Self {
        Self {
            media: Some(media.clone()),
            ..self
        }
    }

    pub fn built_in(&self) -> &[Arc<Tool>] {
        &self.built_in
    }

    /// Lets go of removed servers, and so stops their programs, without waiting for their org's
    /// next turn.
    pub async fn tend(&self) -> Result<()> {
        for org in self.remote.linked_orgs() {
            self.orgs.get(org, || self.load(org)).await?;
        }
        Ok(())
    }

    async fn load(&self, org: OrgId) -> Result<Stock> {
        let (own, links) = self.remote.load(org).await?;
        Ok(Stock {
            tools: self.built_in.iter().cloned().chain(own).collect(),
            links,
        })
    }
}

#[async_trait]
impl Toolbox for Inventory {
    async fn tools(&self, org: OrgId) -> Result<Arc<[Arc<Tool>]>> {
        let stock = self.orgs.get(org, || self.load(org)).await?;
        stock
            .links
            .iter()
            .for_each(ServerConnection::look_for_changes);
        Ok(stock.tools.clone())
    }

    async fn aliases(&self, org: OrgId, value: &str) -> Result<Vec<String>> {
        aliases::of(self.remote.store(), org, value).await
    }

    async fn idle(&self, org: OrgId) -> Result<Vec<&'static str>> {
        match &self.media {
            Some(media) => media.idle_tools(org).await,
            None => Ok(Vec::new()),
        }
    }
}
