//! Connect codes: each links one account to one member, once, and is stored only as a keyed hash.

use std::{fmt, time::Duration};

use assent_base::error::Result;
use assent_store::{Reader, Tx, record, stored_as_text};
use jiff::Timestamp;
use rand::Rng;
use unicode_normalization::UnicodeNormalization;

use super::{
    Account, Member, MemberId, OrgId,
    account_counters::{self, Counter},
    links, members, orgs,
};

/// How long a code works.
pub const LIFETIME: Duration = Duration::from_mins(15);
/// How long an account is refused after too many wrong codes.
pub const LOCKOUT: Duration = Duration::from_mins(15);
const MAX_WRONG: u32 = 5;
/// Five bits a symbol, so 40 a code. It leaves out 0, 1, I and O.
const ALPHABET: &[u8; 32] = b"ABCDEFGHJKLMNPQRSTUVWXYZ23456789";

/// A code in the clear. It has no `Debug`, so that it cannot end up in a log.
pub struct Code([u8; 8]);

impl Code {
    /// Reads a code in any case or width, with or without its dash.
    pub fn parse(typed: &str) -> Option<Self> {
        let symbols = typed
            .nfkc()
            .filter(|c| !c.is_whitespace() && !matches!(c, '-' | '\u{2010}'..='\u{2015}' | '`'));
        let symbols: String = symbols.take(9).collect();
        let code: [u8; 8] = symbols.to_ascii_uppercase().as_bytes().try_into().ok()?;
        let is_code = code.iter().all(|symbol| ALPHABET.contains(symbol));
        is_code.then_some(Self(code))
    }

    fn hash(&self, db: &impl Reader) -> String {
        db.store().vault().hash("connect code", self.0)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (left, right) = self.0.split_at(4);
        write!(
            f,
            "{}-{}",
            String::from_utf8_lossy(left),
            String::from_utf8_lossy(right)
        )
    }
}

/// Who made a code, and for whom. If the member has an account already, only the operator's code
/// links another without a YES from that account.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum CodeKind {
    Operator,
    /// A member made it, for somebody who had no account then.
    FirstAccount,
    /// A member made it, for somebody who had one. It is void once none is left to ask.
    FurtherAccount,
}

stored_as_text!(CodeKind);

/// Makes a code for `member`, and says when it expires.
pub async fn issue(tx: &mut Tx, member: &Member, kind: CodeKind) -> Result<(Code, Timestamp)> {
    let code = Code(std::array::from_fn(|_| {
        ALPHABET[rand::rng().random_range(..ALPHABET.len())]
    }));
    let hash = code.hash(tx);
    let expires_at = tx.now() + LIFETIME;
    let insert = tx.sql(
        "INSERT INTO connect_codes (hash, org_id, member_id, kind, expires_at)
         VALUES ($1, $2, $3, $4, $5)",
    );
    insert
        .bind(hash)
        .bind(member.org.id)
        .bind(member.id)
        .bind(kind)
        .bind(expires_at)
        .run()
        .await?;
    Ok((code, expires_at))
}

/// Makes every code for this member void.
pub async fn revoke(tx: &mut Tx, member: &Member) -> Result<()> {
    let delete = tx.sql("DELETE FROM connect_codes WHERE org_id = $1 AND member_id = $2");
    delete.bind(member.org.id).bind(member.id).run().await?;
    Ok(())
}

/// The outcome of trying a code.
pub enum Redemption {
    Linked(Member),
    /// The code is used up, and nothing is linked until one of this member's accounts says YES.
    NeedsYes(Member),
    /// Unknown, used, expired, or for an org that this bot does not serve: the sender is not told
    /// which.
    Wrong,
    /// The account has tried too many wrong codes, so this one was not looked at.
    LockedOut,
}

record! {
    struct UsedCode {
        org_id: OrgId,
        member_id: MemberId,
        kind: CodeKind,
    }
}

/// Tries a code for an account. `only` is the org that the account's bot is confined to.
pub async fn redeem(
    tx: &mut Tx,
    code: &Code,
    account: &Account,
    account_name: Option<&str>,
    only: Option<OrgId>,
) -> Result<Redemption> {
    // One account can write in many rooms at once, and must not get five tries in each.
    tx.lock(&format!("codes:{}:{}", account.bot, account.id))
        .await?;
    if account_counters::count(tx, account, Counter::WrongCode).await? >= MAX_WRONG {
        return Ok(Redemption::LockedOut);
    }
    let hash = code.hash(tx);
    let now = tx.now();
    let take = tx.sql(
        "DELETE
         FROM connect_codes
         WHERE hash = $1 AND expires_at > $2 AND org_id = COALESCE($3, org_id)
         RETURNING org_id, member_id, kind",
    );
    let used: Option<UsedCode> = take.bind(hash).bind(now).bind(only).optional().await?;
    if let Some(UsedCode {
        org_id: org,
        member_id,
        kind,
    }) = used
        && let Some(member) = members::get(tx, org, member_id).await?
    {
        // Held from here, so that two codes that are used at once cannot both link a first account.
        orgs::lock(tx, org).await?;
        let theirs = links::list(tx, org, Some(member.id)).await?;
        let is_theirs = theirs.iter().any(|link| link.account() == *account);
        let is_first = kind == CodeKind::FirstAccount && theirs.is_empty();
        if is_theirs || is_first || kind == CodeKind::Operator {
            links::link(tx, account, account_name, &member).await?;
            return Ok(Redemption::Linked(member));
        }
        if !theirs.is_empty() {
            return Ok(Redemption::NeedsYes(member));
        }
    }
    account_counters::add(tx, account, Counter::WrongCode, LOCKOUT).await?;
    Ok(Redemption::Wrong)
}
