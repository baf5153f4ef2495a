//! A stranger's request to join an org, which the first YES of an admin grants.
//!
//! The stranger may be that admin under another account. So if a new member could second, another
//! person must say YES too.

use std::time::Duration;

use assent_base::error::Result;
use assent_core::{
    audit,
    delivery::{Conversation, Outbox, Outgoing, bots},
    say,
    tenancy::{Member, Org, OrgId, Role, identity, known_accounts, links, orgs},
};
use assent_gate::{
    Action, Audience, Caller, Done, Gate, HeldChange, LocalWrite, Permit, Prepare, Prepared,
    Preview, Proposal, ToolError, ToolResult, parse_args, policy::Who, seconders,
};
use assent_store::{Reader, Store, Tx};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    accounts::NewAccount,
    context::require_admin,
    invitations::require_unlinked,
    names::{TakenNames, own_name},
};

pub(super) const TOOL: &str = "assent:let-join";
/// How long a request waits for an admin.
pub const WAIT: Duration = Duration::from_hours(24);
const ROLE: Role = Role::Member;

/// Puts a stranger's request to the org's admins. The stranger is told how it ends, in `asked_in`.
pub async fn ask(
    tx: &mut Tx,
    gate: &Gate,
    org: OrgId,
    account: NewAccount,
    asked_in: &Conversation,
) -> ToolResult<()> {
    orgs::lock(tx, org).await?;
    let org = orgs::get(tx, org).await?;
    require_unlinked(tx, &account.account, org.id).await?;
    let seconders = second_person(tx, org.id).await?;
    let locale = bots::locale(tx, account.account.bot, org.language).await?;
    let declined = say::people::join_declined(&own_name(&account)).text(locale);
    let request = JoinRequest {
        name: TakenNames::read(tx, org.id).await?.free_name_for(&account),
        was_here_before: known_accounts::contains(tx, org.id, &account.account.id).await?,
        has_second_person: seconders.is_some(),
        asked_in: asked_in.clone(),
        account,
    };
    let via = &request.account.platform;
    let change = HeldChange {
        tool: TOOL,
        prepared: request.prepared(&org),
        via,
    };
    let proposal = Proposal {
        org: org.id,
        by: say::people::asks_to_join().into(),
        words: None,
        steps: vec![change.into()],
        by_model: false,
        open_to: Who::Role(Role::Admin),
        audience: Audience::DirectChats,
        wait: WAIT,
        via,
        seconders,
        tell: Some((asked_in.clone(), declined)),
    };
    gate.propose(tx, proposal).await.map(drop)
}

/// The requests that wait for an answer, oldest first. They are for admins' eyes.
pub async fn waiting(mut store: &Store, gate: &Gate, org: OrgId) -> Result<Vec<Action>> {
    let mut actions = gate.unfinished(&mut store, org).await?;
    let now = store.clock().now();
    let tools = [TOOL.to_owned()];
    actions.retain(|it| it.calls_any(&tools) && it.state().is_waiting() && now < it.expires_at);
    Ok(actions)
}

/// Who must agree besides the admin, if a new member could second.
async fn second_person(db: &mut impl Reader, org: OrgId) -> Result<Option<Who>> {
    Ok(seconders(db, org)
        .await?
        .filter(|who| who.includes_role(ROLE)))
}

#[derive(Serialize, Deserialize)]
struct JoinRequest {
    account: NewAccount,
    /// The name that was free for them when they asked.
    name: String,
    was_here_before: bool,
    has_second_person: bool,
    asked_in: Conversation,
}

impl JoinRequest {
    fn prepared(&self, org: &Org) -> Prepared {
        let mut preview = Preview::new(say::people::let_join(&self.name, &org.name, &ROLE))
            .field(say::admin_changes::label_account(), self.account.title())
            .field(
                say::admin_changes::label_careful(),
                say::people::let_join_warning(),
            );
        if self.was_here_before {
            preview = preview.field(say::people::label_before(), say::people::was_here_before());
        }
        Prepared {
            args: json!(self),
            preview,
            version: None,
            undoable: false,
        }
    }

    /// Fails unless this member can grant it as things stand.
    async fn check(&self, db: &mut impl Reader, by: &Member) -> ToolResult<()> {
        require_admin(by)?;
        require_unlinked(db, &self.account.account, by.org.id).await?;
        if !self.has_second_person && second_person(db, by.org.id).await?.is_some() {
            return Err(ToolError::forbidden(say::people::join_now_needs_second()));
        }
        Ok(())
    }
}

/// Adds and links the stranger, once the request has its YES.
pub(super) struct LetJoin {
    pub store: Store,
    pub outbox: Outbox,
}

#[async_trait]
impl Prepare for LetJoin {
    async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        let request: JoinRequest = parse_args(&args)?;
        request.check(&mut &self.store, &caller.member).await?;
        Ok(request.prepared(&caller.member.org))
    }
}

#[async_trait]
impl LocalWrite for LetJoin {
    async fn run(&self, permit: Permit<'_>, tx: &mut Tx) -> ToolResult<Done> {
        let request: JoinRequest = permit.args()?;
        let admin = &permit.caller().member;
        let org = &admin.org;
        request.check(tx, admin).await?;
        let JoinRequest {
            account: new,
            mut name,
            asked_in,
            ..
        } = request;
        let mut done = Done::default();
        let taken = TakenNames::read(tx, org.id).await?;
        if taken.contains(&name) {
            name = taken.free_name_for(&new);
            done.note = say::people::joined_as(&name).into();
        }
        let member = audit::members::add_in(tx, org, admin.into(), &name, ROLE).await?;
        links::link(tx, &new.account, new.name.as_deref(), &member).await?;
        new.record(tx, &member).await?;
        identity::choose(tx, &new.account, asked_in.group(), org.id).await?;

        let locale = bots::locale(tx, new.account.bot, member.language()).await?;
        let welcome = say::chat::connected(&org.name, &member.name, &member.role).text(locale);
        self.outbox
            .send(tx, &asked_in, Outgoing::Receipt(welcome))
            .await?;
        Ok(done)
    }
}
