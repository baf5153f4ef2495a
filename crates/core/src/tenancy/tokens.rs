//! Tokens: what a program presents to act for a member. Only a keyed hash of each secret is stored.
//!
//! A token holds no role. Its member is read afresh at each use, so it can never do more than they
//! can at that moment.

use std::{collections::BTreeSet, fmt, str::FromStr, time::Duration};

use assent_base::{
    clock::spell_duration,
    error::{Error, Result},
};
use assent_store::{Reader, Record, Row, Store, Tx, id, random_token, record, stored_as_text};
use jiff::Timestamp;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use sqlx::AssertSqlSafe;

use super::{Member, MemberId, OrgId, Role, ToolLimit, clean_name, members};

pub const DEFAULT_LIFETIME: Duration = Duration::from_hours(90 * 24);
pub const MAX_LIFETIME: Duration = Duration::from_hours(730 * 24);
const MAX_PER_MEMBER: usize = 100;
/// Starts every secret, so that people and scanners for leaked secrets can tell what it is.
const PREFIX: &str = "assent_";

id! {
    /// Identifies a token. It is not secret.
    TokenId
}

/// What a token allows.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::EnumIter,
)]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = not_a_scope)]
pub enum Scope {
    /// Reads, over MCP and A2A.
    #[serde(rename = "mcp:read")]
    #[strum(serialize = "mcp:read")]
    Read,
    /// Every write waits for the member's YES in chat.
    #[serde(rename = "mcp:ask")]
    #[strum(serialize = "mcp:ask")]
    Ask,
    /// Writes by tools that allow it run at once. Every other write still waits for a YES.
    #[serde(rename = "mcp:posts:write")]
    #[strum(serialize = "mcp:posts:write")]
    DirectWrite,
    /// The REST API: all that the member can do in the console.
    #[serde(rename = "api")]
    #[strum(serialize = "api")]
    Api,
    /// Questions and notices to a room, and nothing else.
    #[serde(rename = "ask")]
    #[strum(serialize = "ask")]
    AskRoom,
}

fn not_a_scope(typed: &str) -> Error {
    Error::invalid(format!(
        "{typed:?} is not a scope; the scopes are mcp:read, mcp:ask, mcp:posts:write, api and ask"
    ))
}

/// A set of scopes, which has [`Scope::Read`] unless it is [`Scope::AskRoom`] alone. As text, they
/// are separated by spaces.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Scope>")]
pub struct Scopes(BTreeSet<Scope>);

stored_as_text!(Scopes);

impl Scopes {
    pub fn has(&self, scope: Scope) -> bool {
        self.0.contains(&scope)
    }

    pub fn iter(&self) -> impl Iterator<Item = Scope> {
        self.0.iter().copied()
    }
}

impl FromIterator<Scope> for Scopes {
    fn from_iter<I: IntoIterator<Item = Scope>>(scopes: I) -> Self {
        let mut scopes = BTreeSet::from_iter(scopes);
        if !scopes.contains(&Scope::AskRoom) {
            scopes.insert(Scope::Read);
        }
        Self(scopes)
    }
}

impl From<Vec<Scope>> for Scopes {
    fn from(scopes: Vec<Scope>) -> Self {
        Self::from_iter(scopes)
    }
}

impl FromStr for Scopes {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        typed
            .split(|c: char| c == ',' || c.is_whitespace())
            .filter(|word| !word.is_empty())
            .map(str::parse)
            .collect()
    }
}

impl fmt::Display for Scopes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.iter().map(|scope| scope.to_string()).collect();
        f.write_str(&names.join(" "))
    }
}

record! {
    /// A token without its secret, so it is safe in a list or an audit entry.
    #[derive(Clone, Debug, Serialize)]
    pub struct Token {
        pub id: TokenId,
        /// The name of the program that holds it, which prompts show.
        pub name: String,
        pub member_id: MemberId,
        pub member: String,
        pub scopes: Scopes,
        pub tools: ToolLimit,
        /// The only address that accepts it, if OAuth issued it.
        pub audience: Option<String>,
        pub created_at: Timestamp,
        pub expires_at: Timestamp,
    }
}

/// What a member asks of a token that they [`create`].
pub struct NewToken<'a> {
    pub name: &'a str,
    pub scopes: Scopes,
    pub tools: ToolLimit,
    pub lifetime: Duration,
}

/// Whoever presented a valid token.
#[derive(Clone, Debug)]
pub struct Bearer {
    pub member: Member,
    pub id: TokenId,
    pub name: String,
    pub scopes: Scopes,
    pub tools: ToolLimit,
}

impl Record for Bearer {
    fn read(row: &Row) -> Result<Self> {
        let id = row.get("token_id")?;
        let name = row.get("token_name")?;
        Ok(Self {
            member: Member::read(row)?,
            id,
            name,
            scopes: row.get("scopes")?,
            tools: row.get("tools")?,
        })
    }
}

/// Makes a token, and returns it with its secret, which cannot be read again. The caller records
/// `token.created` in the audit log.
pub async fn create(
    tx: &mut Tx,
    member: &Member,
    new: NewToken<'_>,
) -> Result<(Token, SecretString)> {
    let NewToken {
        name,
        scopes,
        tools,
        lifetime,
    } = new;
    if scopes.has(Scope::AskRoom) && scopes.iter().count() > 1 {
        return Err(Error::invalid(
            "a token with the scope ask can do nothing else, so it takes no other scope",
        ));
    }
    let needs_a_member = [Scope::Ask, Scope::DirectWrite, Scope::AskRoom];
    if member.role < Role::Member && scopes.iter().any(|scope| needs_a_member.contains(&scope)) {
        return Err(Error::invalid(format!(
            "{} is a viewer, so their token can only read",
            member.name
        )));
    }
    if lifetime > MAX_LIFETIME {
        return Err(Error::invalid(format!(
            "a token lasts {} at most",
            spell_duration(MAX_LIFETIME)
        )));
    }
    if list(tx, member.org.id, Some(member.id)).await?.len() >= MAX_PER_MEMBER {
        return Err(Error::invalid(format!(
            "a member has at most {MAX_PER_MEMBER} tokens; revoke one first"
        )));
    }
    let created_at = tx.now();
    let secret = new_secret();
    let token = Token {
        id: TokenId::generate(),
        name: clean_name(name)?,
        member_id: member.id,
        member: member.name.clone(),
        scopes,
        tools,
        audience: None,
        created_at,
        expires_at: created_at + lifetime,
    };
    let hash = hash(tx.store(), secret.expose_secret());
    let insert = tx.sql(
        "INSERT INTO tokens (id, org_id, member_id, name, scopes, hash, created_at, expires_at,
           secret_expires_at, tools)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8, $9)",
    );
    insert
        .bind(token.id)
        .bind(member.org.id)
        .bind(member.id)
        .bind(&token.name)
        .bind(&token.scopes)
        .bind(hash)
        .bind(created_at)
        .bind(token.expires_at)
        .bind(&token.tools)
        .run()
        .await?;
    Ok((token, secret))
}

/// Gives a token a new secret in place of its last, which only `audience` takes and which lasts for
/// `lifetime`.
pub async fn reissue(
    tx: &mut Tx,
    org: OrgId,
    id: TokenId,
    audience: &str,
    lifetime: Duration,
) -> Result<SecretString> {
    let secret = new_secret();
    let expires_at = tx.now() + lifetime;
    let hash = hash(tx.store(), secret.expose_secret());
    let update = tx.sql(
        "UPDATE tokens
         SET audience = $3, hash = $4, secret_expires_at = $5
         WHERE org_id = $1 AND id = $2",
    );
    update
        .bind(org)
        .bind(id)
        .bind(audience)
        .bind(hash)
        .bind(expires_at)
        .run()
        .await?;
    Ok(secret)
}

/// The tokens that have not expired: the whole org's, or one member's.
pub async fn list(
    db: &mut impl Reader,
    org: OrgId,
    member: Option<MemberId>,
) -> Result<Vec<Token>> {
    let now = db.store().clock().now();
    let select = db.sql(
        "SELECT t.*, m.name AS member
         FROM tokens t
         JOIN members m ON m.id = t.member_id
         WHERE t.org_id = $1 AND t.member_id = COALESCE($2, t.member_id) AND t.expires_at > $3
         ORDER BY t.created_at",
    );
    select.bind(org).bind(member).bind(now).all().await
}

/// Deletes a token. If `member` is given, it must be theirs. The caller records `token.revoked` in
/// the audit log.
pub async fn revoke(
    tx: &mut Tx,
    org: OrgId,
    member: Option<MemberId>,
    id: TokenId,
) -> Result<Token> {
    let found = list(tx, org, member)
        .await?
        .into_iter()
        .find(|token| token.id == id);
    let token = found.ok_or_else(|| Error::not_found(format!("there is no token {id}")))?;
    tx.sql("DELETE FROM tokens WHERE org_id = $1 AND id = $2")
        .bind(org)
        .bind(id)
        .run()
        .await?;
    Ok(token)
}

/// Returns `None` if the secret is unknown, revoked or expired, or OAuth issued it for one address.
pub async fn authenticate(store: &Store, secret: &str) -> Result<Option<Bearer>> {
    authenticate_at(store, secret, None).await
}

/// The token in the value of an `Authorization` header, if its scheme is `Bearer`.
pub fn in_bearer_header(value: &[u8]) -> Option<&str> {
    let (scheme, token) = str::from_utf8(value).ok()?.trim_start().split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// Like [`authenticate`], and also accepts a token that OAuth issued for `audience`.
pub async fn authenticate_at(
    store: &Store,
    secret: &str,
    audience: Option<&str>,
) -> Result<Option<Bearer>> {
    let select = store.read(AssertSqlSafe(format!(
        "SELECT {}, t.id AS token_id, t.name AS token_name, t.scopes, t.tools
         FROM tokens t
         JOIN members m ON m.id = t.member_id
         JOIN orgs o ON o.id = m.org_id
         WHERE t.hash = $1 AND t.expires_at > $2 AND t.secret_expires_at > $2
           AND (t.audience IS NULL OR t.audience = $3)",
        members::COLUMNS
    )));
    select
        .bind(hash(store, secret.trim()))
        .bind(store.clock().now())
        .bind(audience)
        .optional()
        .await
}

/// Whether a token is neither revoked nor expired.
pub async fn is_live(store: &Store, org: OrgId, id: TokenId) -> Result<bool> {
    let select = store.read(
        "SELECT EXISTS (SELECT 1 FROM tokens WHERE org_id = $1 AND id = $2 AND expires_at > $3)",
    );
    select
        .bind(org)
        .bind(id)
        .bind(store.clock().now())
        .one()
        .await
}

fn new_secret() -> SecretString {
    format!("{PREFIX}{}", random_token()).into()
}

fn hash(store: &Store, secret: &str) -> String {
    store.vault().hash("token", secret)
}
