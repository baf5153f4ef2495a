//! An org's members and their roles. [`audit::members`](crate::audit::members) makes these changes
//! together with their audit entries.

use assent_base::{
    error::{Error, Result},
    language::Language,
};
use assent_store::{Reader, Record, Row, Tx, id, stored_as_text};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use sqlx::AssertSqlSafe;

use super::{GroupName, Org, OrgId, clean_member_name, name_key, orgs};
use crate::{jobs::timers, say};

id! {
    /// Identifies a member.
    MemberId
}

/// Each role can do all that the one before it can.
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
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = Error, parse_err_fn = not_a_role)]
pub enum Role {
    /// Reads.
    Viewer,
    /// Also writes.
    Member,
    /// Also manages the org.
    Admin,
}

stored_as_text!(Role);

fn not_a_role(typed: &str) -> Error {
    Error::invalid(say::tenancy::not_a_role(&format!("{typed:?}")))
}

/// A person in one org. Someone who is in two orgs is two members.
#[derive(Clone, Debug)]
pub struct Member {
    pub id: MemberId,
    pub org: Org,
    pub name: String,
    pub role: Role,
    /// Their own time zone, if they chose one.
    pub timezone: Option<TimeZone>,
    /// Their own language, if they chose one.
    pub chosen_language: Option<Language>,
    /// The groups that they are in, sorted.
    pub groups: Vec<GroupName>,
    /// False for someone who joined with their workspace, until an admin gives them a role or a
    /// group. Until then they cannot second.
    pub is_confirmed: bool,
}

/// The columns of a [`Member`], from `members m JOIN orgs o`. They must come first, and are read by
/// position because the two tables share names.
pub(super) const COLUMNS: &str =
    "m.id, m.name, m.role, m.timezone, o.id, o.name, o.timezone, o.frozen, m.is_confirmed,
     (SELECT string_agg(group_name, ',') FROM group_members WHERE member_id = m.id),
     m.language, o.language";

impl Record for Member {
    fn read(row: &Row) -> Result<Self> {
        let org = Org {
            id: row.get(4)?,
            name: row.get(5)?,
            timezone: row.get(6)?,
            language: row.get(11)?,
            frozen: row.get(7)?,
        };
        let listed: Option<String> = row.get(9)?;
        let names = listed.iter().flat_map(|list| list.split(','));
        let mut groups = names.map(str::parse).collect::<Result<Vec<GroupName>>>()?;
        groups.sort();
        Ok(Self {
            id: row.get(0)?,
            name: row.get(1)?,
            role: row.get(2)?,
            timezone: row.get(3)?,
            chosen_language: row.get(10)?,
            groups,
            is_confirmed: row.get(8)?,
            org,
        })
    }
}

impl Member {
    /// The zone that this person's times are read and shown in.
    pub fn zone(&self) -> &TimeZone {
        self.timezone.as_ref().unwrap_or(&self.org.timezone)
    }

    /// The language of what is said to this person.
    pub fn language(&self) -> Language {
        self.chosen_language.unwrap_or(self.org.language)
    }
}

fn select(condition: &str) -> AssertSqlSafe<String> {
    AssertSqlSafe(format!(
        "SELECT {COLUMNS}
         FROM members m
         JOIN orgs o ON o.id = m.org_id
         WHERE m.org_id = $1 {condition}"
    ))
}

pub async fn add(tx: &mut Tx, org: &Org, name: &str, role: Role) -> Result<Member> {
    let member = Member {
        id: MemberId::generate(),
        org: org.clone(),
        name: clean_member_name(name)?,
        role,
        timezone: None,
        chosen_language: None,
        groups: Vec::new(),
        is_confirmed: true,
    };
    let now = tx.now();
    let insert = tx.sql(
        "INSERT INTO members (id, org_id, name, name_key, role, created_at)
         VALUES ($1, $2, $3, $4, $5, $6)
         ON CONFLICT (org_id, name_key) DO NOTHING",
    );
    let inserted = insert
        .bind(member.id)
        .bind(org.id)
        .bind(&member.name)
        .bind(name_key(name))
        .bind(role)
        .bind(now)
        .run()
        .await?;
    if inserted == 0 {
        return Err(Error::invalid(say::tenancy::member_exists(
            &org.name,
            &member.name,
        )));
    }
    Ok(member)
}

pub async fn get(db: &mut impl Reader, org: OrgId, id: MemberId) -> Result<Option<Member>> {
    db.sql(select("AND m.id = $2"))
        .bind(org)
        .bind(id)
        .optional()
        .await
}

pub async fn named(db: &mut impl Reader, org: &Org, name: &str) -> Result<Member> {
    let found = db
        .sql(select("AND m.name_key = $2"))
        .bind(org.id)
        .bind(name_key(name))
        .optional()
        .await?;
    found.ok_or_else(|| Error::not_found(say::tenancy::no_such_member(&org.name, name)))
}

pub async fn all(db: &mut impl Reader, org: OrgId) -> Result<Vec<Member>> {
    db.sql(select("ORDER BY m.name_key")).bind(org).all().await
}

/// Gives a member a role, which also confirms them.
pub async fn set_role(tx: &mut Tx, member: &Member, role: Role) -> Result<()> {
    let update =
        tx.sql("UPDATE members SET role = $3, is_confirmed = TRUE WHERE org_id = $1 AND id = $2");
    update
        .bind(member.org.id)
        .bind(member.id)
        .bind(role)
        .run()
        .await?;
    Ok(())
}

/// See [`Member::is_confirmed`].
pub async fn set_confirmed(tx: &mut Tx, member: &Member, is_confirmed: bool) -> Result<()> {
    let update = tx.sql("UPDATE members SET is_confirmed = $3 WHERE org_id = $1 AND id = $2");
    update
        .bind(member.org.id)
        .bind(member.id)
        .bind(is_confirmed)
        .run()
        .await?;
    Ok(())
}

pub async fn set_timezone(tx: &mut Tx, member: &Member, timezone: Option<&TimeZone>) -> Result<()> {
    orgs::lock(tx, member.org.id).await?;
    let update = tx.sql("UPDATE members SET timezone = $3 WHERE org_id = $1 AND id = $2");
    update
        .bind(member.org.id)
        .bind(member.id)
        .bind(timezone)
        .run()
        .await?;
    timers::recheck(tx, &format!("{}:{}", member.org.id, member.id)).await
}

/// `None` gives them their org's.
pub async fn set_language(tx: &mut Tx, member: &Member, language: Option<Language>) -> Result<()> {
    let update = tx.sql("UPDATE members SET language = $3 WHERE org_id = $1 AND id = $2");
    update
        .bind(member.org.id)
        .bind(member.id)
        .bind(language)
        .run()
        .await?;
    Ok(())
}

/// Deletes a member, with their links and codes.
pub async fn remove(tx: &mut Tx, member: &Member) -> Result<()> {
    tx.sql("DELETE FROM members WHERE org_id = $1 AND id = $2")
        .bind(member.org.id)
        .bind(member.id)
        .run()
        .await?;
    Ok(())
}
