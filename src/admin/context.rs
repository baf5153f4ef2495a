//! Who changes a setting, and in which org.

use assent_base::egress::GivenBy;
use assent_core::{
    audit::Actor,
    delivery::Outbox,
    jobs::Queue,
    say,
    tenancy::{Member, Org, Role},
};
use assent_gate::{Caller, Gate, Mode, ToolError};
use assent_store::Store;

use super::error::AdminResult;

/// Whoever asks for changes to one org's settings: the operator, or one of its members.
///
/// Making one grants nothing. Each change checks the member's role for itself.
pub struct Admin<'a> {
    pub(super) store: &'a Store,
    pub(super) outbox: Outbox,
    pub(super) org: Org,
    /// `None` is the operator, acting in no member's name.
    pub(super) requester: Option<Requester<'a>>,
}

/// A member who asks for a change.
pub struct Requester<'a> {
    /// Where the change is parked if it needs a second person.
    pub gate: &'a Gate,
    pub caller: Caller,
    /// The chat platform that they ask on, or `console`.
    pub via: &'a str,
    /// They are also signed in as the operator. That lets them name private addresses and change
    /// shared bots, but they still wait for a second person.
    pub is_operator: bool,
}

impl<'a> Requester<'a> {
    /// A member who asks in the console or through the API.
    pub fn over_http(gate: &'a Gate, member: &Member) -> Self {
        let caller = Caller {
            member: member.clone(),
            mode: Mode::User(None),
        };
        Self {
            gate,
            caller,
            via: "console",
            is_operator: false,
        }
    }
}

impl<'a> Admin<'a> {
    /// The operator, acting in no member's name. Any node sends the notices that a change causes.
    pub fn operator(store: &'a Store, org: &Org) -> Self {
        let (queue, _) = Queue::new(store);
        Self {
            store,
            outbox: Outbox::new(&queue),
            org: org.clone(),
            requester: None,
        }
    }

    /// A member, acting in their own org.
    pub fn member(store: &'a Store, outbox: &Outbox, requester: Requester<'a>) -> Self {
        Self {
            store,
            outbox: outbox.clone(),
            org: requester.caller.member.org.clone(),
            requester: Some(requester),
        }
    }

    pub fn org(&self) -> &Org {
        &self.org
    }

    /// The member in whose name changes are made, if there is one.
    pub(super) fn acting_member(&self) -> Option<&Member> {
        let requester = self.requester.as_ref()?;
        Some(&requester.caller.member)
    }

    /// Whether this is the operator, alone or signed in as a member.
    pub(super) fn is_operator(&self) -> bool {
        self.requester
            .as_ref()
            .is_none_or(|requester| requester.is_operator)
    }

    /// Decides whether the addresses in a change must pass the egress guard.
    pub(super) fn given_by(&self) -> GivenBy {
        if self.is_operator() {
            GivenBy::Operator
        } else {
            GivenBy::Tenant
        }
    }

    /// The name for the audit log. It checks nothing, so it is for what any member may do.
    pub(super) fn actor(&self) -> Actor<'_> {
        self.acting_member().map_or(Actor::Operator, Actor::from)
    }

    /// Refuses a member who is not an admin, and otherwise returns the name for the audit log.
    pub(super) fn authorize(&self) -> AdminResult<Actor<'_>> {
        if let Some(member) = self.acting_member() {
            require_admin(member)?;
        }
        Ok(self.actor())
    }

    /// Refuses every member. It is for changes that skip the second person.
    pub(super) fn authorize_operator(&self) -> AdminResult<Actor<'static>> {
        if self.requester.is_some() {
            let refusal = say::admin_changes::command_line_only();
            return Err(ToolError::forbidden(refusal).into());
        }
        Ok(Actor::Operator)
    }
}

pub(super) fn require_admin(member: &Member) -> Result<(), ToolError> {
    if member.role == Role::Admin {
        return Ok(());
    }
    let refusal = say::admin_changes::not_an_admin(&member.name);
    Err(ToolError::forbidden(refusal))
}
