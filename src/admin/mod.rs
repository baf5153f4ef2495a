//! Changes of settings that could let one person act as two, written once for chat, the console and
//! the API.
//!
//! - While no policy needs a second person, a change is made at once. So is one that only takes
//!   rights away.
//! - Otherwise it waits in the ledger for another person who can already second. If there is none,
//!   it is refused.
//! - After that YES it is made only if its requester is still an admin and its target is as shown.
//! - A further account of a member's is linked only after a YES from one that they have: see
//!   [`accounts`].
//!
//! The command line is the operator's, and waits for nobody.

pub mod accounts;
mod members;
mod policies;
pub mod servers;

use assent_base::error::Result;
use assent_core::{
    audit,
    delivery::Outbox,
    tenancy::{Member, MemberId, Role, codes::Code, orgs},
};
use assent_gate::{
    Action, Caller, Done, Effect, Gate, HeldChange, LocalWrite, Owner, Permit, Prepare, Prepared,
    Preview, Spec, Tool, ToolError, ToolResult, firewall, parse_args, policy, policy::Policy,
    seconders,
};
use assent_store::{Reader, Store, Tx};
use async_trait::async_trait;
pub use members::{Invitation, how_to_hand_over};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const TOOL: &str = "assent:change-settings";

#[derive(Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum Change {
    SetPolicy {
        policy: Policy,
    },
    RemovePolicy {
        policy: Policy,
    },
    /// With no `allow`, the rule is removed.
    SetFirewallRule {
        pattern: String,
        allow: Option<bool>,
    },
    AddMember {
        name: String,
        role: Role,
    },
    SetRole {
        member: MemberId,
        role: Role,
    },
    Invite(Invitation),
    AddServer {
        proposal: servers::ProposalId,
    },
    RuleOnTool(servers::ToolRuling),
}

pub enum Outcome {
    Made,
    /// An invitation was made, and this is its code.
    Invited(Member, Code),
    /// Nothing has changed yet.
    Waiting(Box<Action>),
}

/// What a change would do, as things stand.
struct Review {
    preview: Preview,
    /// The state of what it acts on.
    version: Value,
    /// It gives somebody or something more rights.
    loosens: bool,
}

/// The parts that making a change needs.
#[derive(Clone, Copy)]
pub struct Admin<'a> {
    pub gate: &'a Gate,
    pub outbox: &'a Outbox,
    pub caller: &'a Caller,
    /// The platform that it is asked on.
    pub via: &'a str,
}

impl Admin<'_> {
    /// Makes the change in `tx`, or parks it there.
    pub async fn submit(self, tx: &mut Tx, change: Change) -> ToolResult<Outcome> {
        let member = &self.caller.member;
        orgs::lock(tx, member.org.id).await?;
        let review = change.review(tx, member).await?;
        match seconders(tx, member.org.id)
            .await?
            .filter(|_| review.loosens)
        {
            None => change.apply(tx, self.outbox, member).await,
            Some(seconders) => {
                let held = HeldChange {
                    tool: TOOL,
                    prepared: review.into_prepared(&change),
                    via: self.via,
                };
                let action = self
                    .gate
                    .ask_for_second(tx, self.caller, held, seconders)
                    .await?;
                Ok(Outcome::Waiting(Box::new(action)))
            }
        }
    }
}

impl Change {
    /// Refuses now whatever would be refused after the YES.
    async fn review(&self, db: &mut impl Reader, by: &Member) -> ToolResult<Review> {
        let is_own_account = matches!(self, Self::Invite(invitation) if invitation.is_for(by));
        if by.role != Role::Admin && !is_own_account {
            return Err(ToolError::forbidden(format!("{} is not an admin", by.name)));
        }
        Ok(match self {
            Self::SetPolicy { policy } => policies::review_setting(db, by, policy).await?,
            Self::RemovePolicy { policy } => policies::review_removal(db, by, policy).await?,
            Self::SetFirewallRule { pattern, allow } => {
                policies::review_firewall(db, by, pattern, *allow).await?
            }
            Self::AddMember { name, role } => members::review_addition(db, by, name, *role).await?,
            Self::SetRole { member, role } => members::review_role(db, by, *member, *role).await?,
            Self::Invite(invitation) => invitation.review(db, by).await?,
            Self::AddServer { proposal } => servers::review_addition(db, by, *proposal).await?,
            Self::RuleOnTool(ruling) => ruling.review(db, by).await?,
        })
    }

    async fn apply(&self, tx: &mut Tx, outbox: &Outbox, by: &Member) -> ToolResult<Outcome> {
        let org = by.org.id;
        match self {
            Self::SetPolicy { policy } => policy::set(tx, outbox, org, by.into(), policy).await?,
            Self::RemovePolicy { policy } => {
                policy::remove(tx, outbox, org, by.into(), policy).await?
            }
            Self::SetFirewallRule {
                pattern,
                allow: None,
            } => firewall::remove(tx, org, by.into(), pattern).await?,
            Self::SetFirewallRule {
                pattern,
                allow: Some(allow),
            } => {
                firewall::set(tx, org, by.into(), pattern, *allow).await?;
            }
            Self::AddMember { name, role } => {
                audit::members::add_in(tx, &by.org, by.into(), name, *role).await?;
            }
            Self::SetRole { member, role } => members::set_role(tx, by, *member, *role).await?,
            Self::Invite(invitation) => {
                let (member, code) = invitation.apply(tx, by).await?;
                return Ok(Outcome::Invited(member, code));
            }
            Self::AddServer { proposal } => servers::add(tx, by, *proposal).await?,
            Self::RuleOnTool(ruling) => ruling.apply(tx, outbox, by).await?,
        }
        Ok(Outcome::Made)
    }
}

impl Review {
    fn into_prepared(self, change: &Change) -> Prepared {
        let version = Some(self.version.to_string());
        Prepared {
            args: json!(change),
            preview: self.preview,
            version,
            undoable: false,
        }
    }
}

/// The tools with which the gate makes a change once it has its YES.
pub fn tools(store: &Store, outbox: &Outbox) -> Result<Vec<Tool>> {
    let change = ChangeSettings {
        store: store.clone(),
        outbox: outbox.clone(),
    };
    let link = accounts::LinkAccount {
        outbox: outbox.clone(),
    };
    Ok(vec![tool(TOOL, change)?, tool(accounts::TOOL, link)?])
}

fn tool(name: &str, write: impl LocalWrite + 'static) -> Result<Tool> {
    let schema = json!({ "type": "object" });
    let spec = Spec {
        name: name.to_owned(),
        owner: Owner::OPS,
        description: String::new(),
        schema,
    };
    Tool::new(spec, Effect::Local(Box::new(write)))
}

struct ChangeSettings {
    store: Store,
    outbox: Outbox,
}

#[async_trait]
impl Prepare for ChangeSettings {
    async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        let change: Change = parse_args(&args)?;
        Ok(change
            .review(&mut &self.store, &caller.member)
            .await?
            .into_prepared(&change))
    }
}

#[async_trait]
impl LocalWrite for ChangeSettings {
    async fn run(&self, permit: Permit<'_>, tx: &mut Tx) -> ToolResult<Done> {
        let change: Change = permit.args()?;
        let by = &permit.caller().member;
        permit.require_version(Some(change.review(tx, by).await?.version.to_string()))?;
        let Outcome::Invited(member, code) = change.apply(tx, &self.outbox, by).await? else {
            return Ok(Done::default());
        };
        // Not in the receipt, which also goes to whoever seconded it.
        let words = format!("{}\n\n{code}", how_to_hand_over(&member));
        self.outbox
            .tell_member(tx, by.org.id, by.id, &words)
            .await?;
        Ok(Done {
            note: format!("The code goes to {} in a direct chat", by.name),
            ..Done::default()
        })
    }
}
