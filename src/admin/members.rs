//! Adding and removing members, and changing their roles.
//!
//! No member can take away an org's last admin. [`audit::members`] checks that under the org's
//! lock, both for a change of role and for a removal.

use assent_base::{
    error::{Error, Result},
    language::Language,
};
use assent_core::{
    audit, say,
    tenancy::{Member, MemberId, Org, OrgId, Role, clean_member_name, invitations, members},
};
use assent_gate::{Preview, policy, policy::Policy, seconders};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    context::Admin,
    error::AdminResult,
    second_person::{self, ApplyContext, Outcome, Review, SettingsChange},
};
use crate::removal::Removals;

pub async fn add(admin: &Admin<'_>, name: &str, role: Role) -> AdminResult<Outcome<Member>> {
    let name = name.to_owned();
    second_person::submit(admin, AddMember { name, role }).await
}

pub async fn add_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    name: &str,
    role: Role,
) -> AdminResult<Outcome<Member>> {
    let name = name.to_owned();
    second_person::submit_in(admin, tx, AddMember { name, role }).await
}

pub async fn set_role(
    admin: &Admin<'_>,
    member: MemberId,
    role: Role,
) -> AdminResult<Outcome<Member>> {
    second_person::submit(admin, SetRole { member, role }).await
}

pub async fn set_role_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    member: MemberId,
    role: Role,
) -> AdminResult<Outcome<Member>> {
    second_person::submit_in(admin, tx, SetRole { member, role }).await
}

/// Sets the language of the member who asks. `None` gives them their org's.
pub async fn set_own_language_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    language: Option<Language>,
) -> AdminResult<()> {
    let Some(member) = admin.acting_member() else {
        return Err(Error::invalid("only a member has a language of their own").into());
    };
    let detail = json!({ "member": member.name, "language": language });
    audit::record(tx, member.org.id, admin.actor(), "member.language", detail).await?;
    Ok(members::set_language(tx, member, language).await?)
}

/// Returns a line for each piece of work that waited on the member, and has now ended.
pub async fn remove(
    admin: &Admin<'_>,
    removals: &Removals,
    member: &Member,
) -> AdminResult<Vec<String>> {
    Ok(removals.member(admin.authorize()?, member).await?)
}

#[derive(Serialize, Deserialize)]
pub(super) struct AddMember {
    pub name: String,
    pub role: Role,
}

#[async_trait]
impl SettingsChange for AddMember {
    const NAME: &'static str = "add_member";
    type Made = Member;

    async fn review(&self, db: &mut impl Reader, by: &Member) -> Result<Review> {
        let org = &by.org;
        let name = clean_member_name(&self.name)?;
        let role = self.role;
        if find_by_name(db, org, &name).await?.is_some() {
            let refusal = say::admin_changes::member_exists(&org.name, &name);
            return Err(Error::invalid(refusal));
        }
        let seconders = seconders(db, org.id).await?;
        let role_may_second = seconders.is_some_and(|seconders| seconders.includes_role(role));
        Ok(Review {
            preview: Preview::new(say::admin_changes::add_member(&name, &org.name, &role)),
            version: Value::Null,
            loosens: role == Role::Admin || (role == Role::Member && role_may_second),
        })
    }

    async fn apply(&self, tx: &mut Tx, context: ApplyContext<'_>) -> Result<Member> {
        audit::members::add_in(tx, context.org, context.by, &self.name, self.role).await
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct SetRole {
    member: MemberId,
    role: Role,
}

#[async_trait]
impl SettingsChange for SetRole {
    const NAME: &'static str = "set_role";
    type Made = Member;

    async fn review(&self, db: &mut impl Reader, by: &Member) -> Result<Review> {
        let before = get(db, by.org.id, self.member).await?;
        let after = Member {
            role: self.role,
            is_confirmed: true,
            ..before.clone()
        };
        let policies = policy::list(db, by.org.id).await?;
        let becomes_admin = after.role == Role::Admin && before.role != Role::Admin;
        let headline = say::admin_changes::set_role(&before.name, &before.role, &after.role);
        let mut preview = Preview::new(headline);
        if !before.is_confirmed {
            let warning = say::people::confirms_member();
            preview = preview.field(say::admin_changes::label_careful(), warning);
        }
        Ok(Review {
            preview: with_invitations(db, preview, std::slice::from_ref(&before)).await?,
            version: json!(before.role),
            loosens: seconds_more(&policies, &before, &after) || becomes_admin,
        })
    }

    async fn apply(&self, tx: &mut Tx, context: ApplyContext<'_>) -> Result<Member> {
        let member = get(tx, context.org.id, self.member).await?;
        assent_gate::ask_new_seconders(tx, context.org.id).await?;
        audit::members::set_role_in(tx, &member, context.by, self.role).await
    }
}

/// Adds to a preview each account that is invited to be one of these members, since that account
/// gains whatever they gain.
pub(super) async fn with_invitations(
    db: &mut impl Reader,
    mut preview: Preview,
    members: &[Member],
) -> Result<Preview> {
    let Some(first) = members.first() else {
        return Ok(preview);
    };
    let invited = invitations::list(db, first.org.id).await?;
    for member in members {
        if let Some(account) = invited.get(&member.id) {
            let words = say::people::invitation_of(account, &member.name);
            preview = preview.field(say::people::label_invited(), words);
        }
    }
    Ok(preview)
}

/// Whether a change to a member lets them second under a policy under which they could not.
pub(super) fn seconds_more(policies: &[Policy], before: &Member, after: &Member) -> bool {
    policies
        .iter()
        .filter_map(|policy| policy.rule.quorum())
        .any(|quorum| quorum.of.may_second(after) && !quorum.of.may_second(before))
}

async fn get(db: &mut impl Reader, org: OrgId, id: MemberId) -> Result<Member> {
    let member = members::get(db, org, id).await?;
    member.ok_or_else(|| Error::not_found(say::admin_changes::no_such_member()))
}

pub(super) async fn find_by_name(
    db: &mut impl Reader,
    org: &Org,
    name: &str,
) -> Result<Option<Member>> {
    match members::named(db, org, name).await {
        Ok(member) => Ok(Some(member)),
        Err(Error::NotFound(_)) => Ok(None),
        Err(error) => Err(error),
    }
}
