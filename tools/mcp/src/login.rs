//! A login to a server that demands OAuth: its tokens, sealed, and their renewal.
//!
//! A refresh token may work only once, so one process at a time renews it, and the others wait for
//! what it gets.

use std::time::Duration;

use assent_base::{
    clock::Clock,
    egress,
    egress::{EgressError, GivenBy},
    error::{Error, Result},
};
use assent_core::{
    audit,
    audit::Actor,
    delivery::Outbox,
    jobs::Queue,
    tenancy::{OrgId, orgs},
};
use assent_store::{Reader, Sealed, Store, Tx, random_token};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::{
    failure::McpFailure,
    say,
    servers::{Server, ServerId},
};

pub(super) const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
pub(super) const MAX_RESPONSE_BYTES: usize = 1 << 20;
/// After this, a process that set out to renew a token is taken to have died.
const RENEWAL_LEASE: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// A token is renewed this long before it expires, or half way if it is shorter than two of these.
const RENEWAL_MARGIN: Duration = Duration::from_mins(1);

/// An OAuth client's registration with one server, and its tokens. It has no `Debug`, so that it
/// cannot end up in a log.
#[derive(Clone, Serialize, Deserialize)]
pub struct Login {
    pub(super) token_endpoint: Url,
    /// Who vouched for the token endpoint, which decides whether it may be a private address.
    pub(super) given_by: GivenBy,
    pub(super) client_id: String,
    pub(super) client_secret: Option<String>,
    /// Whether the client secret is sent in the form, and not in a header.
    pub(super) posts_secret: bool,
    pub(super) resource: Option<String>,
    /// `None` once the login has lapsed, and a person must sign in again.
    pub(super) tokens: Option<Tokens>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Tokens {
    pub access: String,
    refresh: Option<String>,
    pub renew_at: Option<Timestamp>,
}

impl Tokens {
    /// Reads a token endpoint's answer.
    pub fn from_response(answer: &Value, clock: &Clock) -> Option<Self> {
        let lifetime = answer["expires_in"].as_u64().map(Duration::from_secs);
        Some(Self {
            access: answer["access_token"].as_str()?.to_owned(),
            refresh: answer["refresh_token"].as_str().map(str::to_owned),
            renew_at: lifetime
                .map(|lifetime| clock.after(lifetime - RENEWAL_MARGIN.min(lifetime / 2))),
        })
    }
}

/// Keeps a new login for a server, in place of its last.
pub async fn save(tx: &mut Tx, actor: Actor<'_>, server: &Server, login: &Login) -> Result<()> {
    let org = server.org_id;
    let sealed = tx.store().vault().seal(&seal_context(server.id), login)?;
    let detail =
        json!({ "server": server.name, "at": login.token_endpoint.origin().ascii_serialization() });
    audit::record(tx, org, actor, "mcp.logged_in", detail).await?;
    let update = tx.sql(
        "UPDATE mcp_servers SET login = $3, login_id = $4, renewing_until = NULL
         WHERE org_id = $1 AND id = $2",
    );
    let updated = update
        .bind(org)
        .bind(server.id)
        .bind(sealed)
        .bind(random_token())
        .run()
        .await?;
    if updated == 0 {
        return Err(Error::not_found(format!(
            "{} was removed or replaced meanwhile",
            server.name
        )));
    }
    tx.signal_credentials_of(org).await
}

/// A handle on one server's login in the database, which renews its tokens when they are due.
#[derive(Clone)]
pub(super) struct StoredLogin {
    store: Store,
    org: OrgId,
    server: ServerId,
    name: String,
}

impl StoredLogin {
    /// It gives `None` if the server has no login.
    pub fn of(store: &Store, server: &Server) -> Option<Self> {
        server.login_id.as_ref()?;
        Some(Self {
            store: store.clone(),
            org: server.org_id,
            server: server.id,
            name: server.name.clone(),
        })
    }

    /// Tokens that are fit to send. `refused` is an access token that the server has just turned
    /// down.
    pub async fn tokens(&self, refused: Option<&str>) -> Result<Tokens, McpFailure> {
        loop {
            let select = self
                .store
                .read("SELECT login FROM mcp_servers WHERE org_id = $1 AND id = $2");
            let sealed: Sealed = select.bind(self.org).bind(self.server).one().await?;
            let login: Login = self
                .store
                .vault()
                .open(&seal_context(self.server), &sealed)?;
            let tokens = login.tokens.clone().ok_or_else(|| self.lapsed())?;
            let is_due = tokens
                .renew_at
                .is_some_and(|at| at <= self.store.clock().now());
            if !is_due && refused != Some(&tokens.access) {
                return Ok(tokens);
            }
            if self.claim(&sealed).await? {
                // It is a task of its own, so that a caller who gives up does not lose the only
                // copy of the new refresh token.
                let renewing = tokio::spawn(self.clone().renew(sealed, login));
                return renewing.await.map_err(Error::unreadable)?;
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    /// Takes the right to renew this login, unless another process has it or has already renewed.
    async fn claim(&self, sealed: &Sealed) -> Result<bool> {
        let mut tx = self.store.begin().await?;
        let clock = self.store.clock();
        let update = tx.sql(
            "UPDATE mcp_servers SET renewing_until = $5
             WHERE org_id = $1 AND id = $2 AND login = $3 AND COALESCE(renewing_until, 0) < $4",
        );
        let update = update
            .bind(self.org)
            .bind(self.server)
            .bind(sealed)
            .bind(clock.now())
            .bind(clock.after(RENEWAL_LEASE));
        let claimed = update.run().await?;
        tx.commit().await.map(|()| claimed == 1)
    }

    async fn renew(self, before: Sealed, mut login: Login) -> Result<Tokens, McpFailure> {
        let renewed = login.refresh(self.store.clock()).await;
        if let Ok(tokens) = &renewed {
            login.tokens.clone_from(tokens);
        }
        let after = self
            .store
            .vault()
            .seal(&seal_context(self.server), &login)?;
        let mut tx = self.store.begin().await?;
        orgs::lock(&mut tx, self.org).await?;
        let update = tx.sql(
            "UPDATE mcp_servers SET login = $4, renewing_until = NULL
             WHERE org_id = $1 AND id = $2 AND login = $3",
        );
        let is_current = update
            .bind(self.org)
            .bind(self.server)
            .bind(before)
            .bind(after)
            .run()
            .await?
            == 1;
        // So that every node strikes the new tokens out of results.
        tx.signal_credentials_of(self.org).await?;
        if is_current && login.tokens.is_none() {
            let detail = json!({ "server": self.name });
            let event = "mcp.login_lapsed";
            audit::record(&mut tx, self.org, Actor::Gateway, event, detail).await?;
            let alert = say::login_lapsed_alert(&self.name);
            // This process may be the command line, so the alert is queued for whichever node runs
            // the bot.
            Outbox::new(&Queue::new(&self.store).0)
                .tell_admins(&mut tx, self.org, &alert)
                .await?;
        }
        tx.commit().await?;
        renewed
            .map_err(|cause| {
                McpFailure::NotDone(format!("its login could not be renewed: {cause}"))
            })?
            .ok_or(self.lapsed())
    }

    fn lapsed(&self) -> McpFailure {
        McpFailure::NotDone(say::login_lapsed(&self.name).to_string())
    }
}

impl Login {
    /// Asks for new tokens. `None` means that the login cannot be renewed, now or later.
    async fn refresh(&self, clock: &Clock) -> Result<Option<Tokens>, EgressError> {
        let Some(refresh) = self
            .tokens
            .as_ref()
            .and_then(|tokens| tokens.refresh.as_ref())
        else {
            return Ok(None);
        };
        let mut form = vec![("grant_type", "refresh_token"), ("refresh_token", refresh)];
        if let Some(resource) = &self.resource {
            form.push(("resource", resource));
        }
        let mut request = egress::unpooled_client_for(&self.token_endpoint, self.given_by)?
            .post(self.token_endpoint.clone());
        match self.client_secret.as_deref() {
            Some(secret) if !self.posts_secret => {
                let encoded = |text: &str| {
                    url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>()
                };
                request = request.basic_auth(encoded(&self.client_id), Some(encoded(secret)));
            }
            secret => {
                if let Some(secret) = secret {
                    form.push(("client_secret", secret));
                }
                form.push(("client_id", &self.client_id));
            }
        }
        let response = request
            .header("accept", "application/json")
            .form(&form)
            .timeout(REQUEST_TIMEOUT)
            .send()
            .await?;
        let status = response.status();
        let answer: Value =
            serde_json::from_slice(&egress::read_capped(response, MAX_RESPONSE_BYTES).await?)
                .unwrap_or_default();
        match Tokens::from_response(&answer, clock) {
            // A server that does not rotate leaves the refresh token out.
            Some(tokens) => Ok(Some(Tokens {
                refresh: tokens.refresh.or_else(|| Some(refresh.clone())),
                ..tokens
            })),
            None if matches!(status.as_u16(), 200 | 400 | 401 | 403)
                && answer["error"].is_string() =>
            {
                Ok(None)
            }
            None => Err(EgressError::Failed(format!("it answered {status}"))),
        }
    }
}

fn seal_context(server: ServerId) -> String {
    format!("mcp login:{server}")
}
