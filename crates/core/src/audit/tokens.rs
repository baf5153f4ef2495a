//! Making and revoking tokens, each with its entry in the log.

use assent_base::error::Result;
use assent_store::Store;
use secrecy::SecretString;
use serde_json::json;

use super::{Actor, record};
use crate::tenancy::{
    Member, MemberId, OrgId, tokens,
    tokens::{NewToken, Token, TokenId},
};

/// Makes a token, and returns it with its secret, which cannot be read again.
pub async fn create(
    store: &Store,
    member: &Member,
    by: Actor<'_>,
    new: NewToken<'_>,
) -> Result<(Token, SecretString)> {
    let mut tx = store.begin().await?;
    let (token, secret) = tokens::create(&mut tx, member, new).await?;
    record(&mut tx, member.org.id, by, "token.created", json!(token)).await?;
    tx.commit().await?;
    Ok((token, secret))
}

/// Deletes a token. If `owner` is given, it must be theirs.
pub async fn revoke(
    store: &Store,
    org: OrgId,
    by: Actor<'_>,
    owner: Option<MemberId>,
    id: TokenId,
) -> Result<Token> {
    let mut tx = store.begin().await?;
    let token = tokens::revoke(&mut tx, org, owner, id).await?;
    record(&mut tx, org, by, "token.revoked", json!(token)).await?;
    tx.commit().await?;
    Ok(token)
}
