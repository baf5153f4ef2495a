//! The consent page, on which a signed-in member decides what a client may do.
//!
//! A faulty request is explained on a page, and not sent back: anyone can register a redirect, and
//! this gateway's address must not lead to theirs without a click.

use askama::Template;
use assent_base::{
    clock::spell_duration,
    error::{Error, Result},
};
use assent_core::tenancy::{
    Member, Role,
    tokens::{DEFAULT_LIFETIME, Scope, Scopes},
};
use axum::{
    extract::{Query, State},
    http::{HeaderValue, header},
    response::{IntoResponse, Redirect, Response},
};
use serde::Deserialize;
use url::Url;

use super::{
    AgentAuth, Resource, SCOPES,
    auth::is_loopback,
    clients::Client,
    grants::{self, Consent},
};
use crate::http::{
    page,
    page::Frame,
    session::{SignedIn, Submitted},
};

/// SHA-256, in base64.
const CHALLENGE_CHARS: usize = 43;

/// The query with which a client sends a person to the consent page.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AuthorizeRequest {
    response_type: String,
    client_id: String,
    redirect_uri: Option<String>,
    code_challenge: String,
    code_challenge_method: String,
    resource: Option<String>,
    scope: String,
    state: Option<String>,
}

#[derive(Template)]
#[template(path = "oauth/consent.html")]
struct Page<'a> {
    frame: Frame,
    member: &'a Member,
    client: &'a str,
    returns_to: String,
    choices: Vec<Choice>,
    lifetime: String,
}

struct Choice {
    scope: Scope,
    label: &'static str,
    about: &'static str,
    preset: bool,
}

pub async fn ask(
    State(auth): State<AgentAuth>,
    by: SignedIn,
    Query(asked): Query<AuthorizeRequest>,
) -> Response {
    let consent = match asked.check(&auth, &by.member) {
        Ok(consent) => consent,
        Err(error) => return page::failure(&error),
    };
    let preset = if consent.scopes.has(Scope::Ask) {
        Scope::Ask
    } else {
        Scope::Read
    };
    let choices = consent.scopes.iter().map(|scope| {
        let (label, about) = match scope {
            Scope::Ask => (
                "Ask me first",
                "It reads, and each write waits for your YES in chat.",
            ),
            Scope::DirectWrite => (
                "Write without asking",
                "It publishes, edits and deletes at once. Only your team's own MCP tools wait for \
                 your YES.",
            ),
            Scope::Read | Scope::Api | Scope::AskRoom => {
                ("Read only", "It reads what you can, and changes nothing.")
            }
        };
        Choice {
            scope,
            label,
            about,
            preset: scope == preset,
        }
    });
    let mut frame = Frame::bare(format!("Connect {}", consent.client_name));
    frame.csrf.clone_from(&by.session.csrf);
    let mut response = page::html(&Page {
        frame,
        member: &by.member,
        client: &consent.client_name,
        returns_to: destination(&consent.redirect),
        choices: choices.collect(),
        lifetime: spell_duration(DEFAULT_LIFETIME),
    });
    // A browser would hold every redirect that follows the form to this rule, the client's own too.
    if let Ok(policy) = HeaderValue::try_from(page::POLICY.replace("form-action 'self'", "")) {
        response
            .headers_mut()
            .insert(header::CONTENT_SECURITY_POLICY, policy);
    }
    response
}

pub async fn decide(
    State(auth): State<AgentAuth>,
    Query(asked): Query<AuthorizeRequest>,
    form: Submitted,
) -> Response {
    match answer(&auth, &asked, &form).await {
        Ok(back) => Redirect::to(back.as_str()).into_response(),
        Err(error) => page::failure(&error),
    }
}

async fn answer(auth: &AgentAuth, asked: &AuthorizeRequest, form: &Submitted) -> Result<Url> {
    let consent = asked.check(auth, &form.by.member)?;
    let mut back = consent.redirect.clone();
    let chosen = consent
        .scopes
        .iter()
        .find(|scope| form.field("scope") == Some(&scope.to_string()));
    let answer = match chosen.filter(|_| form.field("verdict") == Some("allow")) {
        Some(scope) => {
            let consent = Consent {
                scopes: Scopes::from_iter([scope]),
                ..consent
            };
            (
                "code",
                grants::issue_code(&auth.store, &form.by.member, &consent).await?,
            )
        }
        None => ("error", "access_denied".to_owned()),
    };
    let state = asked.state.as_deref().map(|state| ("state", state));
    back.query_pairs_mut()
        .append_pair(answer.0, &answer.1)
        .extend_pairs(state)
        .append_pair("iss", auth.issuer());
    Ok(back)
}

impl AuthorizeRequest {
    /// The most that this member could agree to.
    fn check(&self, auth: &AgentAuth, member: &Member) -> Result<Consent> {
        let refuse = |why: &str| Error::invalid(format!("the app that sent you here {why}"));
        let client = Client::of(&self.client_id, auth.store.vault());
        let client = client.ok_or_else(|| {
            refuse("is not registered with this gateway; add the server to it again")
        })?;
        let redirect = client.redirect(self.redirect_uri.as_deref());
        let redirect = redirect
            .ok_or_else(|| refuse("asked for a `redirect_uri` that it did not register"))?;
        let has_pkce =
            self.code_challenge_method == "S256" && self.code_challenge.len() == CHALLENGE_CHARS;
        if self.response_type != "code" || !has_pkce {
            return Err(refuse(
                "must ask for `response_type=code`, with a PKCE challenge by `S256`",
            ));
        }
        // Clients from before protocol 2025-06-18 name no resource.
        let resource = self
            .resource
            .clone()
            .unwrap_or_else(|| auth.address(Resource::McpOauth));
        let audience = auth.audience(&resource).ok_or_else(|| {
            refuse(&format!(
                "named a `resource` that is not served here; give it `{}`",
                auth.address(Resource::Mcp)
            ))
        })?;

        // Scopes of other servers, such as `openid`, are passed over.
        let mut scopes: Vec<_> = self
            .scope
            .split(' ')
            .filter_map(|word| word.parse().ok())
            .collect();
        if scopes.is_empty() {
            scopes.push(Scope::Ask);
        }
        let scopes = scopes
            .into_iter()
            .filter(|scope| SCOPES.contains(scope) && member.role >= Role::Member)
            .collect();
        let client_id = self.client_id.clone();
        let challenge = self.code_challenge.clone();
        Ok(Consent {
            client_id,
            client_name: client.name,
            redirect,
            challenge,
            audience,
            scopes,
        })
    }
}

/// Who gets the code, which is the one thing about a client that it cannot make up.
fn destination(redirect: &Url) -> String {
    match redirect.scheme() {
        "http" | "https" if is_loopback(redirect) => "a program on this device".to_owned(),
        "https" => redirect.host_str().unwrap_or_default().to_owned(),
        scheme => format!("the app on this device that opens {scheme}: links"),
    }
}
