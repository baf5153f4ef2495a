//! Making and revoking the tokens with which programs act for a member.

use assent_core::{
    audit,
    tenancy::{
        Member, Role,
        tokens::{NewToken, Token, TokenId},
    },
};
use secrecy::SecretString;

use super::{context::Admin, error::AdminResult};

/// Returns the token and its secret, which is not stored.
///
/// A member makes tokens only for themselves, so that nobody can answer in another's name with one.
pub async fn create(
    admin: &Admin<'_>,
    owner: &Member,
    new: NewToken<'_>,
) -> AdminResult<(Token, SecretString)> {
    let by = match admin.acting_member() {
        Some(member) if member.id == owner.id => admin.actor(),
        _ => admin.authorize_operator()?,
    };
    Ok(audit::tokens::create(admin.store, owner, by, new).await?)
}

/// An admin may revoke anyone's token. Any other member finds only their own.
pub async fn revoke(admin: &Admin<'_>, id: TokenId) -> AdminResult<Token> {
    let only_of = admin
        .acting_member()
        .filter(|member| member.role != Role::Admin)
        .map(|member| member.id);
    Ok(audit::tokens::revoke(admin.store, admin.org.id, admin.actor(), only_of, id).await?)
}
