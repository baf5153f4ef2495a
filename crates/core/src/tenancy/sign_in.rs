//! Signing in to the console. A link works once and opens a session; both are stored only as keyed
//! hashes.
//!
//! A session names its member and nothing more, so a change of role, or a removal, counts at the
//! next request.

use std::time::Duration;

use assent_adapter::AccountId;
use assent_base::error::{Error, Result};
use assent_store::{Reader, Tx, random_token, record};
use jiff::Timestamp;
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::{Account, BotId, Member, MemberId, OrgId, members};

pub const LINK_LIFETIME: Duration = Duration::from_mins(15);
const MEMBER_SESSION: Duration = Duration::from_hours(14 * 24);
const OPERATOR_SESSION: Duration = Duration::from_hours(12);

/// Links and sessions are hashed apart, so neither can be used as the other.
const LINK: &str = "sign-in link";
const SESSION: &str = "session";

/// Whom a link or a session stands for: a member, the instance's operator, or both.
#[derive(Clone, Debug)]
pub struct Principal {
    pub member: Option<Member>,
    pub operator: bool,
}

/// A session that has just been opened. Its secret goes into a cookie, and cannot be read again.
pub struct NewSession {
    pub secret: SecretString,
    pub who: Principal,
    pub lifetime: Duration,
}

record! {
    struct SignInRow {
        operator: bool,
        org_id: Option<OrgId>,
        member_id: Option<MemberId>,
        bot_id: Option<BotId>,
        account: Option<AccountId>,
    }
}

record! {
    struct OpenSessionRow {
        operator: bool,
        bot_id: Option<BotId>,
        account: Option<AccountId>,
        expires_at: Timestamp,
    }
}

impl SignInRow {
    async fn principal(&self, db: &mut impl Reader) -> Result<Principal> {
        let member = match self.org_id.zip(self.member_id) {
            Some((org, member)) => members::get(db, org, member).await?,
            None => None,
        };
        Ok(Principal {
            member,
            operator: self.operator,
        })
    }

    async fn insert(&self, tx: &mut Tx, purpose: &str, expires_at: Timestamp) -> Result<String> {
        let secret = random_token();
        let hash = tx.store().vault().hash(purpose, &secret);
        let insert = tx.sql(
            "INSERT INTO sign_ins (hash, operator, org_id, member_id, bot_id, account, expires_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7)",
        );
        let insert = insert
            .bind(hash)
            .bind(self.operator)
            .bind(self.org_id)
            .bind(self.member_id);
        insert
            .bind(self.bot_id)
            .bind(&self.account)
            .bind(expires_at)
            .run()
            .await?;
        Ok(secret)
    }
}

/// Makes a link, and says when it expires. Its session ends if `asked_from`, a chat account, is
/// unlinked.
pub async fn link(
    tx: &mut Tx,
    base: &Url,
    who: &Principal,
    asked_from: Option<&Account>,
) -> Result<(Url, Timestamp)> {
    let stored = SignInRow {
        operator: who.operator,
        org_id: who.member.as_ref().map(|member| member.org.id),
        member_id: who.member.as_ref().map(|member| member.id),
        bot_id: asked_from.map(|account| account.bot),
        account: asked_from.map(|account| account.id.clone()),
    };
    let expires_at = tx.now() + LINK_LIFETIME;
    let secret = stored.insert(tx, LINK, expires_at).await?;
    let url = base
        .join(&format!("sign-in/{secret}"))
        .map_err(Error::invalid)?;
    Ok((url, expires_at))
}

/// Whom a link would sign in. This does not use it up, because chat apps and mail scanners open
/// links.
pub async fn peek(db: &mut impl Reader, link: &str) -> Result<Option<Principal>> {
    look_up(db, LINK, link).await
}

/// Uses a link up, and opens a session. Returns `None` if the link is wrong, used or expired.
pub async fn open(tx: &mut Tx, link: &str) -> Result<Option<NewSession>> {
    let hash = tx.store().vault().hash(LINK, link);
    let now = tx.now();
    let take = tx
        .sql("DELETE FROM sign_ins WHERE hash = $1 AND expires_at > $2 RETURNING *")
        .bind(hash)
        .bind(now);
    let Some(stored) = take.optional::<SignInRow>().await? else {
        return Ok(None);
    };
    let lifetime = if stored.operator {
        OPERATOR_SESSION
    } else {
        MEMBER_SESSION
    };
    let secret = stored.insert(tx, SESSION, now + lifetime).await?.into();
    Ok(Some(NewSession {
        secret,
        who: stored.principal(tx).await?,
        lifetime,
    }))
}

/// Whom a session stands for, if it is still open. Nothing is cached.
pub async fn authenticate(
    db: &mut impl Reader,
    session: &SecretString,
) -> Result<Option<Principal>> {
    look_up(db, SESSION, session.expose_secret()).await
}

async fn look_up(db: &mut impl Reader, purpose: &str, secret: &str) -> Result<Option<Principal>> {
    let hash = db.store().vault().hash(purpose, secret);
    let now = db.store().clock().now();
    let select = db
        .sql("SELECT * FROM sign_ins WHERE hash = $1 AND expires_at > $2")
        .bind(hash)
        .bind(now);
    match select.optional::<SignInRow>().await? {
        Some(stored) => stored.principal(db).await.map(Some),
        None => Ok(None),
    }
}

/// Makes the operator's session that member's too. Any other session stays as it is.
pub async fn act_as(tx: &mut Tx, session: &SecretString, member: &Member) -> Result<()> {
    let hash = tx.store().vault().hash(SESSION, session.expose_secret());
    let update =
        tx.sql("UPDATE sign_ins SET org_id = $2, member_id = $3 WHERE hash = $1 AND operator");
    update
        .bind(hash)
        .bind(member.org.id)
        .bind(member.id)
        .run()
        .await?;
    Ok(())
}

/// The chat account that asked for a session's link, if one did.
pub async fn account_of(db: &mut impl Reader, session: &SecretString) -> Result<Option<Account>> {
    let hash = db.store().vault().hash(SESSION, session.expose_secret());
    let select = db.sql("SELECT * FROM sign_ins WHERE hash = $1").bind(hash);
    let stored = select.optional::<SignInRow>().await?;
    let account = stored.and_then(|stored| stored.bot_id.zip(stored.account));
    Ok(account.map(|(bot, id)| Account { bot, id }))
}

/// Ends a session, and opens one for `member` that lasts as long as it would have. The caller must
/// know that both are the same person's. The secret changes so that a page which is still open on
/// the old org cannot write to the new one.
pub async fn switch(tx: &mut Tx, session: &SecretString, member: &Member) -> Result<NewSession> {
    let hash = tx.store().vault().hash(SESSION, session.expose_secret());
    let take = tx.sql("DELETE FROM sign_ins WHERE hash = $1 RETURNING *");
    let old = take.bind(hash).optional::<OpenSessionRow>().await?;
    let old = old.ok_or_else(|| Error::not_found("you have been signed out"))?;
    let stored = SignInRow {
        operator: old.operator,
        org_id: Some(member.org.id),
        member_id: Some(member.id),
        bot_id: old.bot_id,
        account: old.account,
    };
    let lifetime = old.expires_at.duration_since(tx.now()).unsigned_abs();
    Ok(NewSession {
        secret: stored.insert(tx, SESSION, old.expires_at).await?.into(),
        who: stored.principal(tx).await?,
        lifetime,
    })
}

/// Signs one session out.
pub async fn end(tx: &mut Tx, session: &SecretString) -> Result<()> {
    let hash = tx.store().vault().hash(SESSION, session.expose_secret());
    tx.sql("DELETE FROM sign_ins WHERE hash = $1")
        .bind(hash)
        .run()
        .await?;
    Ok(())
}

/// Ends every session and unused link of this member, and of the operator if that is who it is.
pub async fn end_all(tx: &mut Tx, who: &Principal) -> Result<()> {
    let delete = tx.sql("DELETE FROM sign_ins WHERE member_id = $1 OR (operator AND $2)");
    delete
        .bind(who.member.as_ref().map(|member| member.id))
        .bind(who.operator)
        .run()
        .await?;
    Ok(())
}
