//! Getting a [`Login`]: discovery, registration, and the authorisation code with PKCE.
//!
//! The server names where to sign in, so each such address passes the egress guard, but for the
//! server's own origin and those that the operator vouches for.

use std::sync::Arc;

use assent_base::{clock::Clock, egress, egress::GivenBy};
use rmcp::transport::auth::{
    AuthorizationManager, AuthorizationRequest, AuthorizationSession, OAuthClientConfig,
    OAuthHttpClient, OAuthHttpClientFuture, OAuthHttpRequest,
};
use serde_json::json;
use url::{Origin, Url};

use super::{
    Catalog, ServerAddress,
    failure::{McpFailure, brief},
    login::{Login, MAX_RESPONSE_BYTES, REQUEST_TIMEOUT, Tokens},
    session,
};

/// What the operator may add to what the server says of itself.
#[derive(Default)]
pub struct LoginOptions {
    /// For a server at which clients cannot register themselves.
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    /// Scopes to request in place of those that the server asks for.
    pub scopes: Vec<String>,
    /// Private addresses that the server's sign-in is allowed to be at.
    pub trusted: Vec<Url>,
}

/// A login that waits for a person to visit [`url`](Self::url).
pub struct Authorization {
    session: AuthorizationSession,
    login: Login,
}

/// Sends the OAuth library's requests through the egress guard.
struct GuardedClient {
    trusted: Vec<Origin>,
}

impl GuardedClient {
    fn given_by(&self, url: &Url) -> Result<GivenBy, McpFailure> {
        match url.scheme() {
            _ if self.trusted.contains(&url.origin()) => Ok(GivenBy::Operator),
            "https" => Ok(GivenBy::Tenant),
            _ => Err(McpFailure::NotDone(format!(
                "{} is not a public https address",
                url.origin().ascii_serialization()
            ))),
        }
    }
}

impl OAuthHttpClient for GuardedClient {
    fn execute(&self, operation: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move {
            let mut request = reqwest::Request::try_from(operation.request)?;
            *request.timeout_mut() = Some(REQUEST_TIMEOUT);
            let client = egress::unpooled_client_for(request.url(), self.given_by(request.url())?)?;
            let response = client.execute(request).await.map_err(egress::describe)?;
            let mut answer = http::Response::new(Vec::new());
            *answer.status_mut() = response.status();
            *answer.headers_mut() = response.headers().clone();
            *answer.body_mut() = egress::read_capped(response, MAX_RESPONSE_BYTES)
                .await?
                .into();
            Ok(answer)
        })
    }
}

impl Authorization {
    /// Finds the server's sign-in, and registers assent as a client unless `options` names one.
    pub async fn begin(
        address: &ServerAddress,
        redirect: &Url,
        options: LoginOptions,
    ) -> Result<Self, McpFailure> {
        let ServerAddress::Http { url, given_by, .. } = address else {
            return Err(McpFailure::NotDone(
                "it is a command, and only a server at a URL has a login".to_owned(),
            ));
        };
        let own = (*given_by == GivenBy::Operator).then_some(url);
        let http = Arc::new(GuardedClient {
            trusted: options.trusted.iter().chain(own).map(Url::origin).collect(),
        });
        let mut manager =
            AuthorizationManager::new_with_oauth_http_client(url.clone(), http.clone())
                .await
                .map_err(failed)?;
        let metadata = manager.resolve_metadata().await.map_err(failed)?.metadata;
        manager.set_metadata(metadata.clone());
        // A person will open this one, so it must be a web page.
        http.given_by(&metadata.authorization_endpoint.parse().map_err(failed)?)?;

        let scopes = if options.scopes.is_empty() {
            manager.select_initial_scopes(&[]).await
        } else {
            options.scopes
        };
        let (client_id, client_secret) = match options.client_id {
            Some(id) => (id, options.client_secret),
            None => {
                let scopes: Vec<_> = scopes.iter().map(String::as_str).collect();
                let registered = manager
                    .register_client("assent", redirect.as_str(), &scopes)
                    .await;
                let OAuthClientConfig {
                    client_id,
                    client_secret,
                    ..
                } = registered.map_err(failed)?;
                (client_id, client_secret)
            }
        };
        let mut request = AuthorizationRequest::new(redirect.as_str()).with_scopes(scopes);
        request.client_id = Some(client_id.clone());
        request.client_secret = client_secret.clone();
        let session = AuthorizationSession::new(manager, request)
            .await
            .map_err(|(_, cause)| failed(cause))?;

        let extra = &metadata.additional_fields;
        let methods = json!(extra.get("token_endpoint_auth_methods_supported"));
        let takes = |method: &str| {
            methods
                .as_array()
                .is_some_and(|methods| methods.contains(&method.into()))
        };
        let token_endpoint = metadata.token_endpoint.parse().map_err(failed)?;
        let login = Login {
            given_by: http.given_by(&token_endpoint)?,
            token_endpoint,
            client_id,
            client_secret,
            posts_secret: takes("client_secret_post") && !takes("client_secret_basic"),
            resource: query_parameter(&session.auth_url, "resource"),
            tokens: None,
        };
        Ok(Self { session, login })
    }

    pub fn url(&self) -> &str {
        &self.session.auth_url
    }

    /// Takes the address that the browser was sent back to. Returns the login, and the tools that
    /// it gives access to.
    pub async fn finish(
        self,
        sent_to: &str,
        address: &ServerAddress,
        clock: &Clock,
    ) -> Result<(Login, Catalog), McpFailure> {
        if let Some(error) = query_parameter(sent_to, "error") {
            return Err(McpFailure::NotDone(format!(
                "the sign-in was refused: {}",
                brief(error)
            )));
        }
        let answer = self
            .session
            .handle_callback_url(sent_to)
            .await
            .map_err(failed)?;
        let tokens = Tokens::from_response(&json!(answer), clock)
            .ok_or_else(|| McpFailure::NotDone("it gave no token".to_owned()))?;
        let tools = session::probe(&address.with_token(&tokens.access), clock).await?;
        let login = Login {
            tokens: Some(tokens),
            ..self.login
        };
        Ok((login, tools))
    }
}

fn query_parameter(url: &str, name: &str) -> Option<String> {
    Url::parse(url)
        .ok()?
        .query_pairs()
        .find(|(key, _)| key == name)
        .map(|(_, value)| value.into_owned())
}

fn failed(error: impl std::error::Error) -> McpFailure {
    let causes = std::iter::successors(error.source(), |cause| (*cause).source());
    McpFailure::NotDone(brief(
        causes
            .last()
            .map_or_else(|| error.to_string(), |root| format!("{error}: {root}")),
    ))
}
