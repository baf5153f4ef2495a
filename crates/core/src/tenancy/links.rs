//! The links from chat accounts to members, and the rooms that are pinned to an org.

use assent_adapter::{AccountId, RoomId};
use assent_base::{error::Result, language::Language};
use assent_store::{Reader, Tx, record};
use jiff::Timestamp;
use sqlx::AssertSqlSafe;

use super::{Account, BotId, Member, MemberId, OrgId, invitations, known_accounts, sign_in};

record! {
    /// Says that a chat account is a member. An account has at most one link in each org.
    #[derive(Clone, Debug)]
    pub struct AccountLink {
        pub bot_id: BotId,
        pub bot_name: String,
        /// What a command starts with on that bot.
        pub command_prefix: char,
        pub account: AccountId,
        pub account_name: Option<String>,
        pub member_id: MemberId,
        /// That member's language.
        pub language: Language,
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

/// Links an account to a member. If it was another member of that org, that link and its console
/// sessions end.
pub async fn link(
    tx: &mut Tx,
    account: &Account,
    account_name: Option<&str>,
    member: &Member,
) -> Result<()> {
    let sessions = tx.sql(
        "DELETE
         FROM sign_ins
         WHERE bot_id = $1 AND account = $2 AND org_id = $3 AND member_id <> $4",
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
    invitations::end(tx, member, Some(account)).await?;
    known_accounts::add(tx, member.org.id, &account.id).await?;
    let now = tx.now();
    tx.sql(
        "INSERT INTO links (bot_id, account, org_id, member_id, account_name, linked_at,
           precedence)
         VALUES ($1, $2, $3, $4, $5, $6, 0)
         ON CONFLICT (bot_id, account, org_id)
         DO UPDATE SET member_id = $4, account_name = $5, linked_at = $6",
    )
    .bind(account.bot)
    .bind(&account.id)
    .bind(member.org.id)
    .bind(member.id)
    .bind(account_name)
    .bind(now)
    .run()
    .await?;
    Ok(())
}

/// Whether the member has ever had an account.
pub async fn was_linked(db: &mut impl Reader, member: &Member) -> Result<bool> {
    let select = db.sql("SELECT was_linked FROM members WHERE org_id = $1 AND id = $2");
    let found = select
        .bind(member.org.id)
        .bind(member.id)
        .optional()
        .await?;
    Ok(found.unwrap_or(false))
}

/// The org's links, or one member's.
pub async fn list(
    db: &mut impl Reader,
    org: OrgId,
    member: Option<MemberId>,
) -> Result<Vec<AccountLink>> {
    let sql = "SELECT l.*, b.name AS bot_name, b.command_prefix,
                 COALESCE(m.language, o.language) AS language
               FROM links l
               JOIN bots b ON b.id = l.bot_id
               JOIN members m ON m.id = l.member_id
               JOIN orgs o ON o.id = l.org_id
               WHERE l.org_id = $1 AND l.member_id = COALESCE($2, l.member_id)
               ORDER BY l.linked_at";
    db.sql(sql).bind(org).bind(member).all().await
}

pub async fn unlink(tx: &mut Tx, account: &Account, org: OrgId) -> Result<()> {
    let delete = tx.sql("DELETE FROM links WHERE bot_id = $1 AND account = $2 AND org_id = $3");
    delete
        .bind(account.bot)
        .bind(&account.id)
        .bind(org)
        .run()
        .await?;
    Ok(())
}

/// Revokes all of a member's links, and whatever one of them could have made: codes, console
/// sessions and tokens. Returns how many links there were.
pub async fn unlink_member(tx: &mut Tx, member: &Member) -> Result<u64> {
    let principal = sign_in::Principal {
        member: Some(member.clone()),
        operator: false,
    };
    sign_in::end_all(tx, &principal).await?;
    invitations::end(tx, member, None).await?;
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

/// Pins a room to an org, so that everyone there speaks in that org. Returns `false` if another org
/// has pinned it already.
pub async fn pin(tx: &mut Tx, bot: BotId, room: &RoomId, org: OrgId) -> Result<bool> {
    let sql = "INSERT INTO pinned_rooms (bot_id, room, org_id)
               VALUES ($1, $2, $3)
               ON CONFLICT (bot_id, room)
               DO UPDATE SET room = $2
               RETURNING org_id";
    let owner: OrgId = tx.sql(sql).bind(bot).bind(room).bind(org).one().await?;
    Ok(owner == org)
}

/// Returns whether the room was pinned to `org`.
pub async fn unpin(tx: &mut Tx, bot: BotId, room: &RoomId, org: OrgId) -> Result<bool> {
    let delete = tx.sql("DELETE FROM pinned_rooms WHERE bot_id = $1 AND room = $2 AND org_id = $3");
    Ok(delete.bind(bot).bind(room).bind(org).run().await? == 1)
}

/// The org that a room is pinned to.
pub async fn pinned_org(db: &mut impl Reader, bot: BotId, room: &RoomId) -> Result<Option<OrgId>> {
    let select = db.sql("SELECT org_id FROM pinned_rooms WHERE bot_id = $1 AND room = $2");
    select.bind(bot).bind(room).optional().await
}

/// Every room that is pinned to the org, named or not.
pub async fn pinned_rooms(db: &mut impl Reader, org: OrgId) -> Result<Vec<(BotId, RoomId)>> {
    let select = db.sql("SELECT bot_id, room FROM pinned_rooms WHERE org_id = $1 ORDER BY room");
    select.bind(org).all().await
}

/// Every account of a bot that is linked to a member.
pub async fn accounts_of_bot(tx: &mut Tx, bot: BotId) -> Result<Vec<AccountId>> {
    let sql = "SELECT DISTINCT account FROM links WHERE bot_id = $1";
    let accounts: Vec<String> = tx.sql(sql).bind(bot).all().await?;
    Ok(accounts.into_iter().map(AccountId::new).collect())
}

/// Keeps a room's pin when the platform gives the room a new id.
pub async fn move_pin(tx: &mut Tx, bot: BotId, from: &RoomId, to: &RoomId) -> Result<()> {
    let sql = "UPDATE pinned_rooms
               SET room = $3
               WHERE bot_id = $1 AND room = $2
                 AND NOT EXISTS (SELECT 1 FROM pinned_rooms WHERE bot_id = $1 AND room = $3)";
    tx.sql(sql).bind(bot).bind(from).bind(to).run().await?;
    Ok(())
}
