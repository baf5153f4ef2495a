//! Keeps a session with one server open, and keeps the stored list of its tools up to date.

use std::{collections::HashSet, sync::Arc, time::Duration};

use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_store::Store;
use jiff::Timestamp;
use parking_lot::Mutex;

use super::{
    Catalog, ServerAddress,
    failure::McpFailure,
    login::StoredLogin,
    servers::{self, Server, ServerId},
    session::Session,
};

/// How often the tools are listed while the org is active.
pub(super) const REFRESH_INTERVAL: Duration = Duration::from_secs(60);

/// This process's connection to one server, which all calls of that server's tools share.
pub struct ServerConnection {
    store: Store,
    org: OrgId,
    id: ServerId,
    pub(super) name: String,
    address: ServerAddress,
    login_id: Option<String>,
    stored_login: Option<StoredLogin>,
    /// Changes with the address, and does not reveal it.
    pub(super) address_hash: String,
    next_refresh: Mutex<Timestamp>,
    /// Held while connecting, so that callers share one try.
    state: tokio::sync::Mutex<State>,
}

enum State {
    Untried,
    Up(LiveSession),
    Down {
        since: Timestamp,
        failure: McpFailure,
    },
}

/// An open session, with what it last listed.
#[derive(Clone)]
pub(super) struct LiveSession {
    pub session: Arc<Session>,
    /// The fingerprints of the tools that the server last listed.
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
            stored_login: StoredLogin::of(store, server),
            next_refresh: Mutex::new(Timestamp::MIN),
            state: State::Untried.into(),
        })
    }

    /// Whether this still connects to `server`, which may have been replaced or logged in to since.
    pub(super) fn is_to(&self, server: &Server) -> bool {
        self.id == server.id && self.login_id == server.login_id
    }

    /// Lists the tools in the background, if it is time to.
    pub fn look_for_changes(self: &Arc<Self>) {
        let mut next_refresh = self.next_refresh.lock();
        if self.store.clock().now() >= *next_refresh {
            *next_refresh = self.store.clock().after(REFRESH_INTERVAL);
            let connection = self.clone();
            tokio::spawn(async move { connection.live(REFRESH_INTERVAL / 2).await.ok() });
        }
    }

    /// A session whose list of tools is at most `max_age` old. It lists them again, or reconnects,
    /// if it must.
    pub(super) async fn live(&self, max_age: Duration) -> Result<LiveSession, McpFailure> {
        let clock = self.store.clock();
        let asked_at = clock.now();
        let oldest = clock.ago(max_age);
        let mut state = self.state.lock().await;
        let known = match &*state {
            State::Up(live) if live.listed_at >= oldest && !live.session.needs_refresh() => {
                return Ok(live.clone());
            }
            State::Down { since, failure } if *since >= asked_at => return Err(failure.clone()),
            State::Up(live) => Some(live.session.clone()),
            State::Down { .. } | State::Untried => None,
        };
        let renewed = Box::pin(self.renew(known)).await;
        // The cause stays out of the log: it is the server's own words.
        if renewed.is_err() && !matches!(*state, State::Down { .. }) {
            tracing::warn!(
                org = %self.org,
                server = self.name,
                "an MCP server is down; `assent mcp list` says why"
            );
            let noted = Box::pin(servers::set_down(&self.store, self.org, self.id, true)).await;
            if let Err(error) = noted {
                tracing::warn!(%error, server = self.name, "an outage could not be stored");
            }
        }
        *state = match renewed.clone() {
            Ok(live) => State::Up(live),
            Err(failure) => State::Down {
                since: clock.now(),
                failure,
            },
        };
        renewed
    }

    async fn renew(&self, known: Option<Arc<Session>>) -> Result<LiveSession, McpFailure> {
        if let Some(session) = known.filter(|session| !session.needs_new_token())
            && let Ok(tools) = session.list().await
        {
            return Ok(self.record_listing(session, tools).await);
        }
        let session = Session::open_with(
            &self.address,
            self.stored_login.as_ref(),
            self.store.clock(),
        )
        .await?;
        let tools = session.list().await?;
        Ok(self.record_listing(Arc::new(session), tools).await)
    }

    async fn record_listing(&self, session: Arc<Session>, catalog: Catalog) -> LiveSession {
        // If this fails, a changed tool is still refused, by its fingerprint.
        if let Err(error) = servers::update_listing(&self.store, self.org, self.id, &catalog).await
        {
            tracing::warn!(
                %error,
                server = self.name,
                "an MCP server's tools could not be stored"
            );
        }
        let fingerprints = Arc::new(
            catalog
                .tools
                .into_iter()
                .map(|tool| tool.fingerprint)
                .collect(),
        );
        LiveSession {
            session,
            fingerprints,
            listed_at: self.store.clock().now(),
        }
    }
}
