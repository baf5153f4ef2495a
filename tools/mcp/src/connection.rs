//! Keeps a session with one server, and keeps the stored catalog in step with what it lists.

use std::{collections::HashSet, sync::Arc, time::Duration};

use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_store::Store;
use jiff::Timestamp;
use parking_lot::Mutex;

use super::{
    ListedTool, ServerAddress,
    login::Keyring,
    servers::{self, Server, ServerId},
    session::{McpFailure, Session},
};

/// How often the tools are listed while the org is active.
pub(super) const LOOK_EVERY: Duration = Duration::from_secs(60);

pub struct ServerConnection {
    store: Store,
    org: OrgId,
    id: ServerId,
    pub(super) name: String,
    address: ServerAddress,
    login_id: Option<String>,
    keyring: Option<Keyring>,
    /// Changes with the address, and does not reveal it.
    pub(super) address_hash: String,
    next_look: Mutex<Timestamp>,
    /// Held while connecting, so that callers share one try.
    state: tokio::sync::Mutex<State>,
}

enum State {
    Untried,
    Up(Live),
    Down { since: Timestamp, fault: McpFailure },
}

#[derive(Clone)]
pub(super) struct Live {
    pub session: Arc<Session>,
    /// Of the tools that it listed.
    pub fingerprints: Arc<HashSet<String>>,
    listed_at: Timestamp,
}

impl ServerConnection {
    pub(super) fn new(store: &Store, server: &Server) -> Result<Self> {
        let address = server.address(store)?;
        Ok(Self {
            store: store.clone(),
            org: server.org_id,
            id: server.id,
            name: server.name.clone(),
            address_hash: store
                .vault()
                .hash("mcp address", serde_json::json!(address).to_string()),
            address,
            login_id: server.login_id.clone(),
            keyring: Keyring::of(store, server),
            next_look: Mutex::new(Timestamp::MIN),
            state: State::Untried.into(),
        })
    }

    pub(super) fn is_to(&self, server: &Server) -> bool {
        self.id == server.id && self.login_id == server.login_id
    }

    /// Lists the tools in the background, if it is time to.
    pub fn look_for_changes(self: &Arc<Self>) {
        let mut next_look = self.next_look.lock();
        if self.store.clock().now() >= *next_look {
            *next_look = self.store.clock().after(LOOK_EVERY);
            let link = self.clone();
            tokio::spawn(async move { link.live(LOOK_EVERY / 2).await.ok() });
        }
    }

    /// A session that listed its tools within `max_age`, and has given no cause for doubt since.
    pub(super) async fn live(&self, max_age: Duration) -> Result<Live, McpFailure> {
        let clock = self.store.clock();
        let asked_at = clock.now();
        let oldest = clock.ago(max_age);
        let mut state = self.state.lock().await;
        let known = match &*state {
            State::Up(live) if live.listed_at >= oldest && !live.session.is_in_doubt() => {
                return Ok(live.clone());
            }
            State::Down { since, fault } if *since >= asked_at => return Err(fault.clone()),
            State::Up(live) => Some(live.session.clone()),
            State::Down { .. } | State::Untried => None,
        };
        let renewed = Box::pin(self.renew(known)).await;
        // The cause stays out of the log: it is the server's own words.
        if renewed.is_err() && !matches!(*state, State::Down { .. }) {
            tracing::warn!(org = %self.org, server = self.name, "an MCP server is down; `assent mcp list` says why");
        }
        *state = match renewed.clone() {
            Ok(live) => State::Up(live),
            Err(fault) => State::Down {
                since: clock.now(),
                fault,
            },
        };
        renewed
    }

    async fn renew(&self, known: Option<Arc<Session>>) -> Result<Live, McpFailure> {
        if let Some(session) = known.filter(|session| !session.is_due_for_a_token())
            && let Ok(catalog) = session.list().await
        {
            return Ok(self.adopt(session, catalog).await);
        }
        let session =
            Session::open_with(&self.address, self.keyring.as_ref(), self.store.clock()).await?;
        let catalog = session.list().await?;
        Ok(self.adopt(Arc::new(session), catalog).await)
    }

    async fn adopt(&self, session: Arc<Session>, catalog: Vec<ListedTool>) -> Live {
        // If this fails, a changed tool is still refused, by its fingerprint.
        if let Err(error) = servers::update_listing(&self.store, self.org, self.id, &catalog).await
        {
            tracing::warn!(%error, server = self.name, "an MCP server's tools could not be stored");
        }
        let fingerprints = Arc::new(catalog.into_iter().map(|tool| tool.fingerprint).collect());
        Live {
            session,
            fingerprints,
            listed_at: self.store.clock().now(),
        }
    }
}
