//! Inviting one chat account, whose connect code goes to that account alone.
//!
//! An admin can mention an account of their own, so this waits for a second person wherever a code
//! that the admin hands over would.

use assent_base::error::{Error, Result};
use assent_core::{
    audit::{self, Actor},
    catalogue::Phrase,
    delivery::{Conversation, bots},
    say, spell,
    tenancy::{
        Account, Member, OrgId, Role, codes,
        codes::{Code, CodeKind},
        identity, invitations, orgs,
    },
};
use assent_gate::Preview;
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    accounts::NewAccount,
    codes::{Invite, IssuedCode, has_account},
    context::Admin,
    error::AdminResult,
    members::find_by_name,
    second_person::{self, ApplyContext, Outcome, Review, SettingsChange},
};

/// Whom to invite, and as whom.
pub struct Invitation {
    pub to: NewAccount,
    /// The member's name. They are added if they are new.
    pub name: String,
    /// A new member gets this, or else the role `member`.
    pub role: Option<Role>,
}

/// Sends each account a connect code in a direct chat, and returns the members that they are for.
/// If one of them needs a second person, all wait as one request. `asked_in` is told of an account
/// that cannot be reached.
pub async fn invite_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    invitations: Vec<Invitation>,
    asked_in: &Conversation,
) -> AdminResult<Outcome<Vec<Member>>> {
    let invitee = |invitation: Invitation| Invitee {
        invite: Invite::new(admin, &invitation.name, invitation.role),
        to: invitation.to,
    };
    let change = InviteAccounts {
        invitees: invitations.into_iter().map(invitee).collect(),
        asked_in: asked_in.clone(),
    };
    second_person::submit_in(admin, tx, change).await
}

/// Makes a new code for an account that has an open invitation, and returns the words that give it.
/// They are for that account's direct chat alone.
pub async fn renew_code(tx: &mut Tx, account: &Account, org: OrgId) -> Result<Option<Phrase>> {
    orgs::lock(tx, org).await?;
    let invited_as = invitations::open_for(tx, account).await?;
    let Some(member) = invited_as.iter().find(|member| member.org.id == org) else {
        return Ok(None);
    };
    let (code, _) =
        audit::members::invite(tx, member, Actor::Gateway, CodeKind::FirstAccount).await?;
    Ok(Some(words_for_invitee(member, &code)))
}

/// What the inviter is told of someone who cannot be reached.
pub fn not_reached(name: &str) -> Phrase {
    say::people::not_reached(name, spell::duration(invitations::LIFETIME))
}

fn words_for_invitee(member: &Member, code: &Code) -> Phrase {
    let lifetime = spell::duration(codes::LIFETIME);
    say::people::you_are_invited(
        &member.org.name,
        &member.name,
        &member.role,
        &lifetime,
        code,
    )
}

#[derive(Serialize, Deserialize)]
pub(super) struct InviteAccounts {
    invitees: Vec<Invitee>,
    asked_in: Conversation,
}

#[async_trait]
impl SettingsChange for InviteAccounts {
    const NAME: &'static str = "invite_accounts";
    type Made = Vec<Member>;

    async fn review(&self, db: &mut impl Reader, by: &Member) -> Result<Review> {
        let mut reviews = Vec::new();
        for invitee in &self.invitees {
            reviews.push(invitee.review(db, by).await?);
        }
        if reviews.len() == 1 {
            return Ok(reviews.remove(0));
        }
        let mut preview = Preview::new(say::people::invite_several(reviews.len()));
        for (number, review) in (1_usize..).zip(&reviews) {
            preview = preview.field(number, &review.preview.headline);
        }
        Ok(Review {
            preview,
            loosens: reviews.iter().any(|review| review.loosens),
            version: reviews.into_iter().map(|review| review.version).collect(),
        })
    }

    async fn apply(&self, tx: &mut Tx, context: ApplyContext<'_>) -> Result<Vec<Member>> {
        let mut members = Vec::new();
        for invitee in &self.invitees {
            members.push(invitee.apply(tx, context, &self.asked_in).await?);
        }
        Ok(members)
    }
}

#[derive(Serialize, Deserialize)]
struct Invitee {
    invite: Invite,
    to: NewAccount,
}

impl Invitee {
    async fn review(&self, db: &mut impl Reader, by: &Member) -> Result<Review> {
        require_unlinked(db, &self.to.account, by.org.id).await?;
        let review = self.invite.review(db, by).await?;
        let account = self.to.title();
        let headline = match find_by_name(db, &by.org, &self.invite.name).await? {
            Some(member) => say::people::invite_account(&account, &member.name, &member.role),
            None => {
                let addition = self.invite.addition().review(db, by).await?.preview;
                say::people::add_member_and_invite(&addition.headline, &account)
            }
        };
        Ok(Review {
            preview: Preview::new(headline),
            ..review
        })
    }

    async fn apply(
        &self,
        tx: &mut Tx,
        context: ApplyContext<'_>,
        asked_in: &Conversation,
    ) -> Result<Member> {
        // An earlier code may have gone to the wrong person.
        if let Some(member) = find_by_name(tx, context.org, &self.invite.name).await?
            && !has_account(tx, &member).await?
        {
            codes::revoke(tx, &member).await?;
        }
        let IssuedCode { member, code, .. } = self.invite.apply(tx, context).await?;
        let account = &self.to.account;
        if !has_account(tx, &member).await? {
            record_in(tx, context.by, &member, account, &self.to.bot_name).await?;
        }
        let locale = bots::locale(tx, account.bot, member.language()).await?;
        let words = words_for_invitee(&member, &code).text(locale);
        let for_inviter = not_reached(&member.name).with_prefix(locale.command_prefix);
        let if_refused = (asked_in.clone(), member.org.language.show(for_inviter));
        let direct = Conversation::direct_with(account.clone());
        context
            .outbox
            .send_or_report(tx, &direct, words, if_refused)
            .await?;
        Ok(member)
    }
}

/// Stores an invitation for a member who has no account, with its audit entry.
pub(super) async fn record_in(
    tx: &mut Tx,
    by: Actor<'_>,
    member: &Member,
    account: &Account,
    bot_name: &str,
) -> Result<()> {
    let detail = json!({ "member": member.name, "bot": bot_name, "account": account.id });
    audit::record(tx, member.org.id, by, "account.invited", detail).await?;
    invitations::add(tx, member, account).await
}

/// Refuses an account that already is a member of the org, who would then be two.
pub(super) async fn require_unlinked(
    db: &mut impl Reader,
    account: &Account,
    org: OrgId,
) -> Result<()> {
    match identity::identify(db, account, None).await?.in_org(org) {
        Some(_) => Err(Error::invalid(say::people::account_is_linked())),
        None => Ok(()),
    }
}
