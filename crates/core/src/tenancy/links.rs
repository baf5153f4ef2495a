//! The links from chat accounts to members, and the rooms that are pinned to an org.

use assent_adapter::{AccountId, RoomId};
use assent_base::error::Result;
use assent_store::{Reader, Tx, id, record};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::AssertSqlSafe;

use super::{Member, MemberId, OrgId, sign_in};

id!(BotId);

impl BotId {
    pub(crate) fn for_new_bot() -> Self {
        Self::generate()
    }
}

/// One person's account, as one bot knows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub bot: BotId,
    pub id: AccountId,
}

record! {
    #[derive(Clone, Debug)]
    pub struct AccountLink {
        pub bot_id: BotId,
        pub bot_name: String,
        pub account: AccountId,
        pub account_name: Option<String>,
        pub member_id: MemberId,
        pub linked_at: Timestamp,
    }
}

impl AccountLink {
    pub fn account(&self) -> Account {
        Account {
            bot: self.bot_id,
            id: self.account.clone(),
        }
    }
}

/// Links an account to a member, in place of any other member that it was in that org.
pub async fn link(
    tx: &mut Tx,
    account: &Account,
    account_name: Option<&str>,
    member: &Member,
) -> Result<()> {
    let sessions = tx.sql(
        "DELETE FROM sign_ins WHERE bot_id = $1 AND account = $2 AND org_id = $3 AND member_id <> \
         $4",
    );
    sessions
        .bind(account.bot)
        .bind(&account.id)
        .bind(member.org.id)
        .bind(member.id)
        .run()
        .await?;
    let mark = tx.sql("UPDATE members SET was_linked = TRUE WHERE org_id = $1 AND id = $2");
    mark.bind(member.org.id).bind(member.id).run().await?;
    let now = tx.now();
    tx.sql(
        "INSERT INTO links (bot_id, account, org_id, member_id, account_name, linked_at, \
         precedence) VALUES ($1, $2, $3, $4, $5, $6, 0) ON CONFLICT (bot_id, account, org_id) DO \
         UPDATE SET member_id = $4, account_name = $5, linked_at = $6",
    )
    .bind(account.bot)
    .bind(&account.id)
    .bind(member.org.id)
    .bind(member.id)
    .bind(account_name)
    .bind(now)
    .run()
    .await
    .map(drop)
}

/// Whether the member has ever had an account.
pub async fn was_linked(db: &mut impl Reader, member: &Member) -> Result<bool> {
    let select = db.sql("SELECT was_linked FROM members WHERE org_id = $1 AND id = $2");
    Ok(select
        .bind(member.org.id)
        .bind(member.id)
        .optional()
        .await?
        .unwrap_or(false))
}

/// The org's links, or one member's.
pub async fn list(
    db: &mut impl Reader,
    org: OrgId,
    member: Option<MemberId>,
) -> Result<Vec<AccountLink>> {
    let sql = "SELECT l.*, b.name AS bot_name FROM links l JOIN bots b ON b.id = l.bot_id WHERE \
               l.org_id = $1 AND l.member_id = COALESCE($2, l.member_id) ORDER BY l.linked_at";
    db.sql(sql).bind(org).bind(member).all().await
}

pub async fn unlink(tx: &mut Tx, account: &Account, org: OrgId) -> Result<()> {
    let delete = tx.sql("DELETE FROM links WHERE bot_id = $1 AND account = $2 AND org_id = $3");
    delete
        .bind(account.bot)
        .bind(&account.id)
        .bind(org)
        .run()
        .await
        .map(drop)
}

/// Revokes all of a member's links, and whatever one of them could have made: codes, console
/// sessions and tokens. Returns how many links there were.
pub async fn unlink_member(tx: &mut Tx, member: &Member) -> Result<u64> {
    sign_in::end_all(
        tx,
        &sign_in::Principal {
            member: Some(member.clone()),
            operator: false,
        },
    )
    .await?;
    for table in ["connect_codes", "oauth_codes", "tokens"] {
        let delete = format!("DELETE FROM {table} WHERE org_id = $1 AND member_id = $2");
        tx.sql(AssertSqlSafe(delete))
            .bind(member.org.id)
            .bind(member.id)
            .run()
            .await?;
    }
    tx.sql("DELETE FROM links WHERE org_id = $1 AND member_id = $2")
        .bind(member.org.id)
        .bind(member.id)
        .run()
        .await
}

/// Returns whether the room is now `org`'s: one that another org has pinned stays that org's.
pub async fn pin(tx: &mut Tx, bot: BotId, room: &RoomId, org: OrgId) -> Result<bool> {
    let sql = "INSERT INTO pinned_rooms (bot_id, room, org_id) VALUES ($1, $2, $3) ON CONFLICT \
               (bot_id, room) DO UPDATE SET room = $2 RETURNING org_id";
    Ok(tx
        .sql(sql)
        .bind(bot)
        .bind(room)
        .bind(org)
        .one::<OrgId>()
        .await?
        == org)
}

pub async fn unpin(tx: &mut Tx, bot: BotId, room: &RoomId, org: OrgId) -> Result<bool> {
    let delete = tx.sql("DELETE FROM pinned_rooms WHERE bot_id = $1 AND room = $2 AND org_id = $3");
    Ok(delete.bind(bot).bind(room).bind(org).run().await? == 1)
}

/// Keeps a room's pin when the platform gives the room a new id.
pub async fn move_pin(tx: &mut Tx, bot: BotId, from: &RoomId, to: &RoomId) -> Result<()> {
    let sql = "UPDATE pinned_rooms SET room = $3 WHERE bot_id = $1 AND room = $2 AND NOT EXISTS \
               (SELECT 1 FROM pinned_rooms WHERE bot_id = $1 AND room = $3)";
    tx.sql(sql)
        .bind(bot)
        .bind(from)
        .bind(to)
        .run()
        .await
        .map(drop)
}
