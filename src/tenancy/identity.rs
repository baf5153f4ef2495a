//! Which member a chat account is, and in which org it is speaking.

use assent_adapter::RoomId;
use sqlx::AssertSqlSafe;

use super::{Account, Member, OrgId, members};
use crate::{
    error::Result,
    store::{Query, Reader, Reads, Record, Row, Tx},
};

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

/// Makes `org` the one that the account speaks in.
pub async fn choose(tx: &mut Tx, account: &Account, org: OrgId) -> Result<()> {
    let now = tx.now();
    let update = tx.sql("UPDATE links SET chosen_at = $4 WHERE bot_id = $1 AND account = $2 AND org_id = $3");
    update.bind(account.bot).bind(&account.id).bind(org).bind(now).run().await.map(drop)
}
