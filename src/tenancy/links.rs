//! Which member a chat account is, and in which org it is speaking.

use std::time::Duration;

use assent_adapter::{AccountId, RoomId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::AssertSqlSafe;

use super::{Member, MemberId, OrgId, members, sign_in};
use crate::{
    error::Result,
    store::{Json, Query, Reader, Reads, Record, Row, Tx, id, record},
};

const NEW_FOR: Duration = Duration::from_hours(24);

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
    pub struct Link {
        pub bot_id: BotId,
        pub bot_name: String,
        pub account: AccountId,
        pub account_name: Option<String>,
        pub member_id: MemberId,
        vouched_by: Json<Vec<MemberId>>,
        pub linked_at: Timestamp,
    }
}

impl Link {
    /// The members who may be behind this account, because it is new and they made its code, or the code of the new
    /// account that did.
    pub fn vouchers(&self, now: Timestamp) -> &[MemberId] {
        if now < self.linked_at + NEW_FOR { &self.vouched_by.0 } else { &[] }
    }

    pub fn account(&self) -> Account {
        Account { bot: self.bot_id, id: self.account.clone() }
    }
}

/// Everyone that an account is, the org it chose last coming first.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    pub members: Vec<Member>,
    /// The org that the room is pinned to.
    pub pinned: Option<OrgId>,
}

impl Identity {
    /// Who is speaking. `None` for a stranger, and in a room pinned to an org that they are not in.
    pub fn speaker(&self) -> Option<&Member> {
        self.pinned.map_or(self.members.first(), |org| self.in_org(org))
    }

    pub fn in_org(&self, org: OrgId) -> Option<&Member> {
        self.members.iter().find(|member| member.org.id == org)
    }
}

struct Seat(Member, Option<OrgId>);

impl Record for Seat {
    fn read(row: &Row) -> Result<Self> {
        Ok(Self(Member::read(row)?, row.get("pinned")?))
    }
}

/// Never cached, so that a revoked link or role counts at once.
pub async fn identify(db: &mut impl Reader, account: &Account, room: Option<&RoomId>) -> Result<Identity> {
    seats(db, account, room).all().await.map(identity)
}

/// The same, for after the next of `reads`.
pub async fn identify_later(
    reads: &mut Reads<'_>,
    account: &Account,
    room: Option<&RoomId>,
) -> Result<impl FnOnce() -> Result<Identity> + use<>> {
    let seats = seats(reads, account, room).defer_all().await?;
    Ok(|| seats.all().map(identity))
}

fn seats<'a>(db: &'a mut impl Reader, account: &Account, room: Option<&RoomId>) -> Query<'a> {
    let sql = format!(
        "SELECT {}, (SELECT org_id FROM pinned_rooms WHERE bot_id = $1 AND room = $3) AS pinned \
         FROM links l JOIN members m ON m.id = l.member_id JOIN orgs o ON o.id = l.org_id \
         WHERE l.bot_id = $1 AND l.account = $2 ORDER BY l.chosen_at DESC",
        members::COLUMNS
    );
    db.sql(AssertSqlSafe(sql)).bind(account.bot).bind(&account.id).bind(room)
}

fn identity(seats: Vec<Seat>) -> Identity {
    let pinned = seats.first().and_then(|seat| seat.1);
    Identity { members: seats.into_iter().map(|seat| seat.0).collect(), pinned }
}

/// Links an account to a member, in place of any other member that it was in that org.
pub async fn link(
    tx: &mut Tx,
    account: &Account,
    account_name: Option<&str>,
    member: &Member,
    vouched_by: &[MemberId],
) -> Result<()> {
    let sessions =
        tx.sql("DELETE FROM sign_ins WHERE bot_id = $1 AND account = $2 AND org_id = $3 AND member_id <> $4");
    sessions.bind(account.bot).bind(&account.id).bind(member.org.id).bind(member.id).run().await?;
    let now = tx.now();
    tx.sql(
        "INSERT INTO links (bot_id, account, org_id, member_id, account_name, vouched_by, linked_at, chosen_at) \
         VALUES ($1, $2, $3, $4, $5, $6, $7, $7) ON CONFLICT (bot_id, account, org_id) DO UPDATE \
         SET member_id = $4, account_name = $5, vouched_by = $6, linked_at = $7, chosen_at = $7",
    )
    .bind(account.bot)
    .bind(&account.id)
    .bind(member.org.id)
    .bind(member.id)
    .bind(account_name)
    .bind(Json(vouched_by))
    .bind(now)
    .run()
    .await
    .map(drop)
}

/// Makes `org` the one that the account speaks in.
pub async fn choose(tx: &mut Tx, account: &Account, org: OrgId) -> Result<()> {
    let now = tx.now();
    let update = tx.sql("UPDATE links SET chosen_at = $4 WHERE bot_id = $1 AND account = $2 AND org_id = $3");
    update.bind(account.bot).bind(&account.id).bind(org).bind(now).run().await.map(drop)
}

/// The org's links, or one member's.
pub async fn list(db: &mut impl Reader, org: OrgId, member: Option<MemberId>) -> Result<Vec<Link>> {
    let sql = "SELECT l.*, b.name AS bot_name FROM links l JOIN bots b ON b.id = l.bot_id \
               WHERE l.org_id = $1 AND l.member_id = COALESCE($2, l.member_id) ORDER BY l.linked_at";
    db.sql(sql).bind(org).bind(member).all().await
}

pub async fn unlink(tx: &mut Tx, account: &Account, org: OrgId) -> Result<()> {
    let delete = tx.sql("DELETE FROM links WHERE bot_id = $1 AND account = $2 AND org_id = $3");
    delete.bind(account.bot).bind(&account.id).bind(org).run().await.map(drop)
}

/// Revokes all of a member's links, and whatever one of them could have made: codes, console sessions and tokens.
/// Returns how many links there were.
pub async fn unlink_member(tx: &mut Tx, member: &Member) -> Result<u64> {
    sign_in::end_all(tx, &sign_in::Who { member: Some(member.clone()), operator: false }).await?;
    for table in ["connect_codes", "oauth_codes", "tokens"] {
        let delete = format!("DELETE FROM {table} WHERE org_id = $1 AND member_id = $2");
        tx.sql(AssertSqlSafe(delete)).bind(member.org.id).bind(member.id).run().await?;
    }
    tx.sql("DELETE FROM links WHERE org_id = $1 AND member_id = $2").bind(member.org.id).bind(member.id).run().await
}

/// Returns whether the room is now `org`'s: one that another org has pinned stays that org's.
pub async fn pin(tx: &mut Tx, bot: BotId, room: &RoomId, org: OrgId) -> Result<bool> {
    let sql = "INSERT INTO pinned_rooms (bot_id, room, org_id) VALUES ($1, $2, $3) \
               ON CONFLICT (bot_id, room) DO UPDATE SET room = $2 RETURNING org_id";
    Ok(tx.sql(sql).bind(bot).bind(room).bind(org).one::<OrgId>().await? == org)
}

pub async fn unpin(tx: &mut Tx, bot: BotId, room: &RoomId, org: OrgId) -> Result<bool> {
    let delete = tx.sql("DELETE FROM pinned_rooms WHERE bot_id = $1 AND room = $2 AND org_id = $3");
    Ok(delete.bind(bot).bind(room).bind(org).run().await? == 1)
}

/// Keeps a room's pin when the platform gives the room a new id.
pub async fn move_pin(tx: &mut Tx, bot: BotId, from: &RoomId, to: &RoomId) -> Result<()> {
    let sql = "UPDATE pinned_rooms SET room = $3 WHERE bot_id = $1 AND room = $2 \
               AND NOT EXISTS (SELECT 1 FROM pinned_rooms WHERE bot_id = $1 AND room = $3)";
    tx.sql(sql).bind(bot).bind(from).bind(to).run().await.map(drop)
}
