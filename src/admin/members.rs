//! Which new members, roles and connect codes let a further account second.

use assent_base::{
    clock::spell_duration,
    error::{Error, Result},
};
use assent_core::{
    audit,
    tenancy::{Member, MemberId, Role, clean_name, codes, codes::Code, links, members, name_key},
};
use assent_gate::{Preview, policy, seconders};
use assent_store::{Reader, Tx};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Review;

/// A connect code for a member, who is added first if they are new.
#[derive(Serialize, Deserialize)]
pub struct Invitation {
    pub name: String,
    /// For a new member. `member`, if it is left out.
    pub role: Option<Role>,
    /// It is made in the operator's console session.
    pub by_operator: bool,
}

impl Invitation {
    pub(super) fn is_for(&self, member: &Member) -> bool {
        name_key(&self.name) == name_key(&member.name)
    }

    pub(super) async fn review(&self, db: &mut impl Reader, by: &Member) -> Result<Review> {
        let review = match existing(db, by, &self.name).await? {
            Some(member) => self.review_for(db, by, &member).await?,
            None => {
                let review =
                    review_addition(db, by, &self.name, self.role.unwrap_or(Role::Member)).await?;
                let headline = format!(
                    "{}, and give {} their connect code",
                    review.preview.headline, by.name
                );
                Review {
                    preview: Preview::new(headline),
                    ..review
                }
            }
        };
        let must_wait = review.loosens && seconders(db, by.org.id).await?.is_some();
        if must_wait && links::list(db, by.org.id, Some(by.id)).await?.is_empty() {
            return Err(Error::invalid(
                "this code needs a second person, and would then be sent to your chat account, \
                 but you have none; `assent code` makes one on the command line",
            ));
        }
        Ok(review)
    }

    async fn review_for(
        &self,
        db: &mut impl Reader,
        by: &Member,
        member: &Member,
    ) -> Result<Review> {
        let Member { name, role, .. } = member;
        if self.role.is_some_and(|wanted| wanted != *role) {
            return Err(Error::invalid(format!(
                "{name} is already here as {role}; leave the role out for a new code"
            )));
        }
        let kind = self.kind(db, member).await?;
        let can_second = seconders(db, by.org.id)
            .await?
            .is_some_and(|seconders| seconders.may_second(member));
        // The colleague is asked when the code is used, and is then the other person.
        let colleague_is_asked = kind == codes::CodeKind::FurtherAccount && member.id != by.id;
        // With no account left to ask, whoever holds the code could ask for anything in a name that
        // others trust.
        let replaces_account =
            kind == codes::CodeKind::FirstAccount && links::was_linked(db, member).await?;
        Ok(Review {
            preview: Preview::new(format!(
                "Give {} a connect code for {name} ({role})",
                by.name
            )),
            version: json!([member.id, role]),
            loosens: (can_second || *role == Role::Admin || replaces_account)
                && !colleague_is_asked,
        })
    }

    pub(super) async fn apply(&self, tx: &mut Tx, by: &Member) -> Result<(Member, Code)> {
        let member = match existing(tx, by, &self.name).await? {
            Some(member) => member,
            None => {
                let role = self.role.unwrap_or(Role::Member);
                audit::members::add_in(tx, &by.org, by.into(), &self.name, role).await?
            }
        };
        let kind = self.kind(tx, &member).await?;
        let (code, _) = audit::members::invite(tx, &member, by.into(), kind).await?;
        Ok((member, code))
    }

    async fn kind(&self, db: &mut impl Reader, member: &Member) -> Result<codes::CodeKind> {
        if self.by_operator {
            return Ok(codes::CodeKind::Operator);
        }
        let has_account = !links::list(db, member.org.id, Some(member.id))
            .await?
            .is_empty();
        Ok(if has_account {
            codes::CodeKind::FurtherAccount
        } else {
            codes::CodeKind::FirstAccount
        })
    }
}

/// The words that go with a code.
pub fn how_to_hand_over(member: &Member) -> String {
    let name = &member.name;
    let org = &member.org.name;
    let role = member.role;
    let lifetime = spell_duration(codes::LIFETIME);
    format!(
        "Give this to {name} alone. It links one account to {org} as {role}, within {lifetime}."
    )
}

pub(super) async fn review_addition(
    db: &mut impl Reader,
    by: &Member,
    name: &str,
    role: Role,
) -> Result<Review> {
    let name = clean_name(name)?;
    if existing(db, by, &name).await?.is_some() {
        return Err(Error::invalid(format!(
            "{} already has a member named {name}",
            by.org.name
        )));
    }
    let can_second = seconders(db, by.org.id)
        .await?
        .is_some_and(|seconders| seconders.includes_role(role));
    Ok(Review {
        preview: Preview::new(format!("Add {name} to {} as {role}", by.org.name)),
        version: json!(null),
        loosens: role == Role::Admin || (role == Role::Member && can_second),
    })
}

pub(super) async fn review_role(
    db: &mut impl Reader,
    by: &Member,
    id: MemberId,
    role: Role,
) -> Result<Review> {
    let before = find(db, by, id).await?;
    let after = Member {
        role,
        ..before.clone()
    };
    let policies = policy::list(db, by.org.id).await?;
    let mut quorums = policies.iter().filter_map(|policy| policy.rule.quorum());
    let seconds_more =
        quorums.any(|quorum| quorum.of.may_second(&after) && !quorum.of.may_second(&before));
    Ok(Review {
        preview: Preview::new(format!(
            "Change {}'s role from {} to {role}",
            before.name, before.role
        )),
        version: json!(before.role),
        loosens: seconds_more || (role == Role::Admin && before.role != Role::Admin),
    })
}

pub(super) async fn set_role(tx: &mut Tx, by: &Member, id: MemberId, role: Role) -> Result<()> {
    let member = find(tx, by, id).await?;
    audit::members::set_role_in(tx, &member, by.into(), role)
        .await
        .map(drop)
}

async fn find(db: &mut impl Reader, by: &Member, id: MemberId) -> Result<Member> {
    members::get(db, by.org.id, id)
        .await?
        .ok_or_else(|| Error::not_found("there is no such member"))
}

async fn existing(db: &mut impl Reader, by: &Member, name: &str) -> Result<Option<Member>> {
    match members::named(db, &by.org, name).await {
        Ok(member) => Ok(Some(member)),
        Err(Error::NotFound(_)) => Ok(None),
        Err(error) => Err(error),
    }
}
