//! Which member a chat account is, and in which org it is speaking.

use assent_adapter::RoomId;
use assent_base::{error::Result, language::Language};
use assent_store::{Query, Reader, Reads, Record, Row, Tx};
use sqlx::AssertSqlSafe;

use super::{Account, BotId, Member, OrgId, members};

/// The members that one chat account is linked to, as seen from one room.
#[derive(Clone, Debug, Default)]
pub struct Identity {
    /// One for each of its orgs. First comes the org that it last spoke in here. In a room that is
    /// new to it, that is the org that most others there speak in, or else the first that it was
    /// linked to.
    pub members: Vec<Member>,
    /// The org that the room is pinned to.
    pub pinned: Option<OrgId>,
    /// The org that it last spoke in here, which it may have left since.
    pub last_spoken: Option<OrgId>,
}

impl Identity {
    /// Who is speaking. `None` for a stranger, and in a room pinned to an org that they are not in.
    pub fn speaker(&self) -> Option<&Member> {
        self.pinned
            .map_or(self.members.first(), |org| self.in_org(org))
    }

    /// The language of what is said to this account, or `None` for a stranger.
    pub fn language(&self) -> Option<Language> {
        let member = self.speaker().or(self.members.first());
        member.map(Member::language)
    }

    pub fn in_org(&self, org: OrgId) -> Option<&Member> {
        self.members.iter().find(|member| member.org.id == org)
    }
}

struct IdentityRow {
    member: Member,
    pinned: Option<OrgId>,
    last_spoken: Option<OrgId>,
}

impl Record for IdentityRow {
    fn read(row: &Row) -> Result<Self> {
        Ok(Self {
            member: Member::read(row)?,
            pinned: row.get("pinned")?,
            last_spoken: row.get("last_spoken")?,
        })
    }
}

/// Looks up an account. `room` is `None` for its direct chat. Nothing is cached, so a revoked link
/// or role counts at once.
pub async fn identify(
    db: &mut impl Reader,
    account: &Account,
    room: Option<&RoomId>,
) -> Result<Identity> {
    select(db, account, room).all().await.map(identity)
}

/// Like [`identify`], but shares a round trip with the next of `reads`. Call the returned function
/// after that has run.
pub async fn identify_later(
    reads: &mut Reads<'_>,
    account: &Account,
    room: Option<&RoomId>,
) -> Result<impl FnOnce() -> Result<Identity> + use<>> {
    let rows = select(reads, account, room).defer_all().await?;
    Ok(move || rows.all().map(identity))
}

fn select<'a>(db: &'a mut impl Reader, account: &Account, room: Option<&RoomId>) -> Query<'a> {
    let sql = format!(
        "SELECT {}, s.org_id AS last_spoken,
           (SELECT org_id FROM pinned_rooms WHERE bot_id = $1 AND room = $3) AS pinned
         FROM links l
         JOIN members m ON m.id = l.member_id
         JOIN orgs o ON o.id = l.org_id
         LEFT JOIN spoken_orgs s ON s.bot_id = $1 AND s.room = COALESCE($3, '') AND s.account = $2
         WHERE l.bot_id = $1 AND l.account = $2
         ORDER BY CASE WHEN s.org_id = l.org_id THEN NULL
           ELSE (SELECT -COUNT(*) FROM spoken_orgs WHERE bot_id = $1 AND room = $3
           AND org_id = l.org_id) END NULLS FIRST,
           l.precedence DESC, l.linked_at",
        members::COLUMNS
    );
    db.sql(AssertSqlSafe(sql))
        .bind(account.bot)
        .bind(&account.id)
        .bind(room)
}

fn identity(rows: Vec<IdentityRow>) -> Identity {
    Identity {
        pinned: rows.first().and_then(|row| row.pinned),
        last_spoken: rows.first().and_then(|row| row.last_spoken),
        members: rows.into_iter().map(|row| row.member).collect(),
    }
}

/// Makes `org` the one that the account speaks in, in one room or in its direct chat.
pub async fn choose(
    tx: &mut Tx,
    account: &Account,
    room: Option<&RoomId>,
    org: OrgId,
) -> Result<()> {
    let upsert = tx.sql(
        "INSERT INTO spoken_orgs (bot_id, room, account, org_id)
         VALUES ($1, COALESCE($2, ''), $3, $4)
         ON CONFLICT (bot_id, room, account)
         DO UPDATE SET org_id = $4",
    );
    upsert
        .bind(account.bot)
        .bind(room)
        .bind(&account.id)
        .bind(org)
        .run()
        .await?;
    Ok(())
}

/// Keeps everyone's org when the platform gives a room a new id.
pub async fn move_room(tx: &mut Tx, bot: BotId, from: &RoomId, to: &RoomId) -> Result<()> {
    let sql = "UPDATE spoken_orgs
               SET room = $3
               WHERE bot_id = $1 AND room = $2
                 AND account NOT IN (SELECT account FROM spoken_orgs
                                     WHERE bot_id = $1 AND room = $3)";
    tx.sql(sql).bind(bot).bind(from).bind(to).run().await?;
    Ok(())
}
