//! From consent to tokens: the code, its exchange, refresh with rotation, and revocation.

use std::time::Duration;

use assent_base::error::Result;
use assent_core::{
    audit,
    audit::Actor,
    tenancy::{
        Member, MemberId, OrgId, ToolLimit, members, orgs, tokens,
        tokens::{NewToken, Scopes, Token, TokenId},
    },
};
use assent_store::{Json, Reader, Store, Tx, random_token, record};
use axum::{
    Form,
    extract::{State, rejection::FormRejection},
    http::header,
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jiff::Timestamp;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};
use url::Url;

use super::{AgentAuth, OAuthError};

const CODE_LIFETIME: Duration = Duration::from_mins(5);
const ACCESS_LIFETIME: Duration = Duration::from_hours(1);
/// Two windows of one app may refresh at once. Within this time the slower one is refused, but its
/// reuse of the refresh token does not revoke the grant.
const REFRESH_GRACE: Duration = Duration::from_secs(10);

/// What a member agreed to.
#[derive(Serialize, Deserialize)]
pub struct Consent {
    pub client_id: String,
    pub client_name: String,
    pub redirect: Url,
    pub challenge: String,
    pub audience: String,
    pub scopes: Scopes,
}

record! {
    struct StoredCode {
        org_id: OrgId,
        member_id: MemberId,
        consent: Json<Consent>,
        token_id: Option<TokenId>,
    }
}

record! {
    struct Grant {
        current_hash: String,
        previous_hash: Option<String>,
        org_id: OrgId,
        token_id: TokenId,
        consent: Json<Consent>,
        rotated_at: Timestamp,
    }
}

/// A request to exchange a code, or to refresh a token.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TokenRequest {
    grant_type: String,
    client_id: String,
    resource: Option<String>,
    code: String,
    code_verifier: String,
    redirect_uri: Option<Url>,
    refresh_token: String,
}

/// A request to revoke an access token or a refresh token.
#[derive(Deserialize)]
pub struct Revocation {
    token: String,
}

pub async fn issue_code(store: &Store, member: &Member, consent: &Consent) -> Result<String> {
    let code = random_token();
    let mut tx = store.begin().await?;
    let insert = tx.sql(
        "INSERT INTO oauth_codes (hash, org_id, member_id, consent, expires_at) \
         VALUES ($1, $2, $3, $4, $5)",
    );
    let insert = insert
        .bind(hash(store, &code))
        .bind(member.org.id)
        .bind(member.id)
        .bind(Json(consent));
    insert
        .bind(store.clock().after(CODE_LIFETIME))
        .run()
        .await?;
    tx.commit().await.map(|()| code)
}

pub async fn token(
    State(auth): State<AgentAuth>,
    request: Result<Form<TokenRequest>, FormRejection>,
) -> Result<Response, OAuthError> {
    let Form(request) =
        request.map_err(|cause| OAuthError::new("invalid_request", cause.body_text()))?;
    match request.grant_type.as_str() {
        "authorization_code" => exchange(&auth, &request).await,
        "refresh_token" => refresh(&auth, &request).await,
        _ => Err(OAuthError::new(
            "unsupported_grant_type",
            "the grant types are authorization_code and refresh_token",
        )),
    }
}

async fn exchange(auth: &AgentAuth, request: &TokenRequest) -> Result<Response, OAuthError> {
    let code = hash(&auth.store, &request.code);
    let mut tx = auth.store.begin().await?;
    tx.lock(&code).await?;
    let select = tx.sql(
        "SELECT org_id, member_id, consent, token_id \
         FROM oauth_codes \
         WHERE hash = $1 AND expires_at > $2",
    );
    let found = select
        .bind(&code)
        .bind(auth.store.clock().now())
        .optional()
        .await?;
    let stored: StoredCode = found.ok_or_else(|| refused("the code is unknown, or has expired"))?;
    let org = stored.org_id;
    let Json(consent) = stored.consent;
    request.check_against(auth, &consent)?;
    if BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&request.code_verifier)) != consent.challenge {
        return Err(refused("the code_verifier does not fit the code_challenge"));
    }
    if request
        .redirect_uri
        .as_ref()
        .is_some_and(|redirect| *redirect != consent.redirect)
    {
        return Err(refused("the code was sent to another redirect_uri"));
    }
    if let Some(token) = stored.token_id {
        revoke_grant(tx, org, token, "its code was used twice").await?;
        return Err(refused("the code was used before, so its token is revoked"));
    }

    orgs::lock(&mut tx, org).await?;
    let member = members::get(&mut tx, org, stored.member_id)
        .await?
        .ok_or_else(|| refused("the member was removed"))?;
    let new = NewToken {
        name: &consent.client_name,
        scopes: consent.scopes.clone(),
        tools: ToolLimit::default(),
        lifetime: tokens::DEFAULT_LIFETIME,
    };
    let token = Token {
        audience: Some(consent.audience.clone()),
        ..tokens::create(&mut tx, &member, new).await?.0
    };
    tx.sql("UPDATE oauth_codes SET token_id = $2 WHERE hash = $1")
        .bind(&code)
        .bind(token.id)
        .run()
        .await?;
    audit::record(
        &mut tx,
        org,
        (&member).into(),
        "token.created",
        json!(token),
    )
    .await?;
    Ok(rotate(tx, &random_token(), org, token.id, &consent).await?)
}

async fn refresh(auth: &AgentAuth, request: &TokenRequest) -> Result<Response, OAuthError> {
    let (family, current) = request.refresh_token.split_once('.').unwrap_or_default();
    let mut tx = auth.store.begin().await?;
    let grant = find(&mut tx, family).await?;
    let grant = grant.ok_or_else(|| refused("the refresh token is unknown, expired or revoked"))?;
    request.check_against(auth, &grant.consent.0)?;
    let shown = hash(&auth.store, current);
    if shown == grant.current_hash {
        return Ok(rotate(tx, family, grant.org_id, grant.token_id, &grant.consent.0).await?);
    }
    if grant.previous_hash != Some(shown) || tx.now() > grant.rotated_at + REFRESH_GRACE {
        revoke_grant(
            tx,
            grant.org_id,
            grant.token_id,
            "a refresh token was used twice",
        )
        .await?;
    }
    Err(refused("the refresh token was used before"))
}

/// RFC 7009. Either of a grant's tokens ends all of it, and one that is unknown is no error.
pub async fn revoke(
    State(auth): State<AgentAuth>,
    Form(Revocation { token }): Form<Revocation>,
) -> Result<(), OAuthError> {
    let mut held = None;
    for resource in auth.resources() {
        held = held
            .or(tokens::authenticate_at(&auth.store, &token, Some(&auth.address(resource))).await?);
    }
    let mut tx = auth.store.begin().await?;
    let granted = find(&mut tx, token.split_once('.').unwrap_or_default().0).await?;
    let granted = granted.map(|grant| (grant.org_id, grant.token_id));
    if let Some((org, token)) = granted.or(held.map(|bearer| (bearer.member.org.id, bearer.id))) {
        revoke_grant(tx, org, token, "its client gave it up").await?;
    }
    Ok(())
}

impl TokenRequest {
    fn check_against(&self, auth: &AgentAuth, consent: &Consent) -> Result<(), OAuthError> {
        if self.client_id != consent.client_id {
            return Err(refused("it was issued to another client_id"));
        }
        if self
            .resource
            .as_ref()
            .is_some_and(|named| auth.audience(named).as_ref() != Some(&consent.audience))
        {
            return Err(OAuthError::new(
                "invalid_target",
                format!("the grant is for {}", consent.audience),
            ));
        }
        Ok(())
    }
}

/// The grant stays as it is found until `tx` ends.
async fn find(tx: &mut Tx, family: &str) -> Result<Option<Grant>> {
    let family = hash(tx.store(), family);
    let now = tx.now();
    tx.lock(&family).await?;
    let select = tx.sql(
        "SELECT g.* \
         FROM oauth_grants g \
         JOIN tokens t ON t.id = g.token_id \
         WHERE family_hash = $1 AND t.expires_at > $2",
    );
    select.bind(family).bind(now).optional().await
}

/// Answers with a new access token and a new refresh token, which replace the last ones.
async fn rotate(
    mut tx: Tx,
    family: &str,
    org: OrgId,
    token: TokenId,
    consent: &Consent,
) -> Result<Response> {
    let access = tokens::reissue(&mut tx, org, token, &consent.audience, ACCESS_LIFETIME).await?;
    let current = random_token();
    let now = tx.now();
    let hashes = [family, &current].map(|half| hash(tx.store(), half));
    let upsert = tx.sql(
        "INSERT INTO oauth_grants \
         (family_hash, current_hash, org_id, token_id, consent, rotated_at) \
         VALUES ($1, $2, $3, $4, $5, $6) \
         ON CONFLICT (family_hash) DO UPDATE \
         SET previous_hash = oauth_grants.current_hash, current_hash = $2, rotated_at = $6",
    );
    upsert
        .bind(&hashes[0])
        .bind(&hashes[1])
        .bind(org)
        .bind(token)
        .bind(Json(consent))
        .bind(now)
        .run()
        .await?;
    tx.commit().await?;
    let issued = json!({
        "token_type": "Bearer",
        "access_token": access.expose_secret(),
        "expires_in": ACCESS_LIFETIME.as_secs(),
        "refresh_token": format!("{family}.{current}"),
        "scope": consent.scopes.to_string(),
    });
    Ok(([(header::CACHE_CONTROL, "no-store")], axum::Json(issued)).into_response())
}

async fn revoke_grant(mut tx: Tx, org: OrgId, token: TokenId, why: &str) -> Result<()> {
    orgs::lock(&mut tx, org).await?;
    let mut detail = json!(tokens::revoke(&mut tx, org, None, token).await?);
    detail["why"] = why.into();
    audit::record(&mut tx, org, Actor::Gateway, "token.revoked", detail).await?;
    tx.commit().await
}

fn refused(why: &str) -> OAuthError {
    OAuthError::new("invalid_grant", why)
}

fn hash(store: &Store, secret: &str) -> String {
    store.vault().hash("oauth", secret)
}
