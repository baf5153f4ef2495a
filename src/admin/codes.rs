//! Making connect codes, each of which links one chat account to a member.

use assent_base::error::{Error, Result};
use assent_core::{
    audit,
    catalogue::Phrase,
    say, spell,
    tenancy::{Member, Role, codes, codes::Code, links, name_key},
};
use assent_gate::{Preview, seconders};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    context::Admin,
    error::AdminResult,
    members::{AddMember, find_by_name},
    second_person::{self, ApplyContext, Outcome, Review, SettingsChange},
};

/// A new connect code. Only its hash is stored, so it cannot be shown again.
pub struct IssuedCode {
    pub member: Member,
    pub code: Code,
    pub expires_at: Timestamp,
}

impl IssuedCode {
    /// The words that go with the code in chat.
    pub fn instructions(&self) -> Phrase {
        let member = &self.member;
        let lifetime = spell::duration(codes::LIFETIME);
        say::admin_changes::hand_over_code(&member.name, &member.org.name, &member.role, &lifetime)
    }
}

/// Makes a code for a member of the org. Any member may ask for their own.
pub async fn issue(admin: &Admin<'_>, member: &Member) -> AdminResult<Outcome<IssuedCode>> {
    let invite = Invite::new(admin, &member.name, Some(member.role));
    second_person::submit(admin, invite).await
}

/// Makes a code for the member of this name, who is added first if they are new. A new member gets
/// `role`, or else the role `member`.
pub async fn invite_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    name: &str,
    role: Option<Role>,
) -> AdminResult<Outcome<IssuedCode>> {
    second_person::submit_in(admin, tx, Invite::new(admin, name, role)).await
}

#[derive(Serialize, Deserialize)]
pub(super) struct Invite {
    pub name: String,
    role: Option<Role>,
    /// The operator's code links a further account without asking the member's other accounts.
    by_operator: bool,
}

#[async_trait]
impl SettingsChange for Invite {
    const NAME: &'static str = "invite";
    type Made = IssuedCode;

    fn is_open_to(&self, member: &Member) -> bool {
        name_key(&self.name) == name_key(&member.name)
    }

    async fn review(&self, db: &mut impl Reader, by: &Member) -> Result<Review> {
        let review = match find_by_name(db, &by.org, &self.name).await? {
            Some(member) => self.review_for_existing(db, by, &member).await?,
            None => {
                let mut review = self.addition().review(db, by).await?;
                let addition = &review.preview.headline;
                let headline = say::admin_changes::add_member_with_code(addition, &by.name);
                review.preview = Preview::new(headline);
                review
            }
        };
        let must_wait = review.loosens && seconders(db, by.org.id).await?.is_some();
        if must_wait && !has_account(db, by).await? {
            return Err(Error::invalid(say::admin_changes::no_account_for_code()));
        }
        Ok(review)
    }

    async fn apply(&self, tx: &mut Tx, context: ApplyContext<'_>) -> Result<IssuedCode> {
        let member = match find_by_name(tx, context.org, &self.name).await? {
            Some(member) => member,
            None => self.addition().apply(tx, context).await?,
        };
        let kind = self.kind(tx, &member).await?;
        let (code, expires_at) = audit::members::invite(tx, &member, context.by, kind).await?;
        Ok(IssuedCode {
            member,
            code,
            expires_at,
        })
    }
}

impl Invite {
    pub fn new(admin: &Admin<'_>, name: &str, role: Option<Role>) -> Self {
        Self {
            name: name.to_owned(),
            role,
            by_operator: admin.is_operator(),
        }
    }

    pub fn addition(&self) -> AddMember {
        AddMember {
            name: self.name.clone(),
            role: self.role.unwrap_or(Role::Member),
        }
    }

    async fn review_for_existing(
        &self,
        db: &mut impl Reader,
        by: &Member,
        member: &Member,
    ) -> Result<Review> {
        let Member { name, role, .. } = member;
        if self.role.is_some_and(|wanted| wanted != *role) {
            let refusal = say::admin_changes::member_has_other_role(name, role);
            return Err(Error::invalid(refusal));
        }
        let kind = self.kind(db, member).await?;
        let seconders = seconders(db, by.org.id).await?;
        let can_second = seconders.is_some_and(|seconders| seconders.may_second(member));
        // The colleague is asked when the code is used, and so is the second person.
        let colleague_is_asked = kind == codes::CodeKind::FurtherAccount && member.id != by.id;
        // With no account left to ask, whoever holds the code could ask for anything in a name that
        // others trust.
        let replaces_account =
            kind == codes::CodeKind::FirstAccount && links::was_linked(db, member).await?;
        Ok(Review {
            preview: Preview::new(say::admin_changes::give_code(&by.name, name, role)),
            version: json!([member.id, role]),
            loosens: (can_second || *role == Role::Admin || replaces_account)
                && !colleague_is_asked,
        })
    }

    async fn kind(&self, db: &mut impl Reader, member: &Member) -> Result<codes::CodeKind> {
        if self.by_operator {
            Ok(codes::CodeKind::Operator)
        } else if has_account(db, member).await? {
            Ok(codes::CodeKind::FurtherAccount)
        } else {
            Ok(codes::CodeKind::FirstAccount)
        }
    }
}

pub(super) async fn has_account(db: &mut impl Reader, member: &Member) -> Result<bool> {
    let links = links::list(db, member.org.id, Some(member.id)).await?;
    Ok(!links.is_empty())
}
