//! Groups of members, such as `@sre`. Who is in one is read with each [`Member`], so a change
//! counts at once.

use assent_base::error::Result;
use assent_store::{Reader, Tx};

use super::{GroupName, Member, OrgId, members};

/// The org's groups, sorted. A group stays when its last member is removed.
pub async fn all(db: &mut impl Reader, org: OrgId) -> Result<Vec<GroupName>> {
    let select = db.sql("SELECT name FROM member_groups WHERE org_id = $1");
    let mut names: Vec<GroupName> = select.bind(org).all().await?;
    names.sort();
    Ok(names)
}

/// Makes the group, unless it is there.
pub async fn create(tx: &mut Tx, org: OrgId, group: &GroupName) -> Result<()> {
    let insert =
        tx.sql("INSERT INTO member_groups (org_id, name) VALUES ($1, $2) ON CONFLICT DO NOTHING");
    insert.bind(org).bind(group).run().await?;
    Ok(())
}

/// Puts a member into a group that exists, which also confirms them.
pub async fn add_member(tx: &mut Tx, group: &GroupName, member: &Member) -> Result<()> {
    let insert = tx.sql(
        "INSERT INTO group_members (member_id, org_id, group_name)
         VALUES ($1, $2, $3)
         ON CONFLICT DO NOTHING",
    );
    insert
        .bind(member.id)
        .bind(member.org.id)
        .bind(group)
        .run()
        .await?;
    if !member.is_confirmed {
        members::set_confirmed(tx, member, true).await?;
    }
    Ok(())
}

/// Deletes a group, and nothing else of its members. Returns whether there was one.
pub async fn remove(tx: &mut Tx, org: OrgId, group: &GroupName) -> Result<bool> {
    let delete = tx.sql("DELETE FROM member_groups WHERE org_id = $1 AND name = $2");
    Ok(delete.bind(org).bind(group).run().await? == 1)
}
