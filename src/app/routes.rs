//! Every HTTP route of a node, each with the parts that it uses.

use std::sync::Arc;

use assent_adapter::Platform;
use assent_agent::Agent;
use assent_base::error::Result;
use assent_gate::{Gate, pack::Inventory};
use assent_routines::Webhooks;
use axum::{Router, middleware};
use tokio::sync::watch;

use super::packs::{Foundation, Packs};
use crate::{
    comms,
    http::{self, api::ApiAuth, oauth::AgentAuth, session::Sessions},
    removal::Removals,
};

/// What the routes are made from.
pub struct Routes<'a> {
    pub base: &'a Foundation,
    pub packs: &'a Packs,
    pub inventory: &'a Arc<Inventory>,
    pub gate: &'a Gate,
    pub agent: &'a Arc<Agent>,
    pub platforms: &'a [Arc<dyn Platform>],
    /// Whether the node's bots have started, and it is not stopping.
    pub is_ready: watch::Receiver<bool>,
}

impl Routes<'_> {
    pub fn build(self) -> Result<Router> {
        let Foundation { config, store, .. } = self.base;
        let sessions = Sessions::new(store, &config.base_url()?);
        let api_auth = ApiAuth::new(&sessions, config.limits);
        let agent_auth = AgentAuth::new(store, config)?;
        let routes = Router::new()
            .merge(http::console::routes(self.console(&sessions)))
            .merge(http::page::assets())
            .merge(http::sign_in::routes(&sessions))
            .merge(http::health::routes(
                store,
                &self.base.queue,
                self.is_ready.clone(),
            ))
            .merge(http::metrics::routes(store))
            .merge(http::api::routes(self.api(&api_auth)?))
            .merge(http::copilot::routes(
                self.copilot(&api_auth),
                &sessions,
                &self.base.ai,
            ))
            .merge(http::files::routes(&self.base.files))
            .merge(http::oauth::routes(&agent_auth))
            .merge(http::mcp::routes(&agent_auth, self.gate, self.inventory))
            .merge(http::a2a::routes(
                &agent_auth,
                self.gate,
                self.agent,
                config,
            ));
        #[cfg(feature = "media")]
        let routes = routes.merge(http::media::routes(&self.packs.media));
        #[cfg(feature = "social")]
        let routes = routes.merge(http::feed::routes(&self.packs.social));

        let flush_first = middleware::from_fn_with_state(store.clone(), http::durable::flush_first);
        // Webhooks come after that layer: the intake flushes the events that it stores, and other
        // people's chatter needs no flush.
        Ok(routes
            .layer(flush_first)
            .merge(http::hooks::routes(&self.base.running_bots))
            .merge(http::routines::routes(Webhooks::new(
                store,
                &self.base.queue,
            ))))
    }

    fn console(&self, sessions: &Sessions) -> http::console::Console {
        let base = self.base;
        http::console::Console {
            config: base.config.clone(),
            store: base.store.clone(),
            sessions: sessions.clone(),
            queue: base.queue.clone(),
            gate: self.gate.clone(),
            inventory: self.inventory.clone(),
            ai: base.ai.clone(),
            #[cfg(feature = "social")]
            social: self.packs.social.clone(),
            files: base.files.clone(),
            #[cfg(feature = "media")]
            media: self.packs.media.clone(),
            knowledge: self.packs.knowledge.clone(),
            platforms: self.platforms.to_vec(),
            removals: self.removals(),
            reserved_names: comms::reserved_names(self.inventory),
        }
    }

    fn api(&self, auth: &ApiAuth) -> Result<http::api::Api> {
        let base = self.base;
        Ok(http::api::Api {
            auth: auth.clone(),
            store: base.store.clone(),
            ai: base.ai.clone(),
            gate: self.gate.clone(),
            outbox: base.outbox.clone(),
            inventory: self.inventory.clone(),
            reserved_names: Arc::new(comms::reserved_names(self.inventory)),
            removals: self.removals(),
            platforms: self.platforms.into(),
            base_url: base.config.base_url()?,
        })
    }

    fn copilot(&self, auth: &ApiAuth) -> http::copilot::Copilot {
        let base = self.base;
        http::copilot::Copilot {
            auth: auth.clone(),
            store: base.store.clone(),
            agent: self.agent.clone(),
            gate: self.gate.clone(),
            files: base.files.clone(),
            turns_per_minute: base.config.limits.turns_per_minute,
        }
    }

    fn removals(&self) -> Removals {
        self.base
            .removals(self.gate.clone(), self.packs.all.clone())
    }
}
