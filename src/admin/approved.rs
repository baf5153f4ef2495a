//! The tools with which the gate makes a parked change once it has its YES. No model sees them.

use assent_base::{error::Result, language::Localized};
use assent_core::{delivery::Outbox, say, tenancy::Member};
use assent_gate::{
    Caller, Done, Effect, LocalWrite, Owner, Permit, Prepare, Prepared, Spec, Tool, ToolResult,
    parse_args,
};
use assent_store::{Store, Tx};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    accounts,
    codes::{Invite, IssuedCode},
    custom_tools::AddTool,
    firewall::SetFirewallRule,
    groups::SetGroup,
    invitations::InviteAccounts,
    join_requests,
    members::{AddMember, SetRole},
    policies::{RemovePolicy, SetPolicy},
    rooms::SetRoom,
    second_person::{self, ApplyContext, SettingsChange},
    servers::{AddServer, RuleOnTool},
};

/// Every change that the ledger may hold. Each tag is the change's [`SettingsChange::NAME`].
#[derive(Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
enum ParkedChange {
    SetPolicy(SetPolicy),
    RemovePolicy(RemovePolicy),
    SetFirewallRule(SetFirewallRule),
    SetRoom(SetRoom),
    AddMember(AddMember),
    SetRole(SetRole),
    SetGroup(SetGroup),
    Invite(Invite),
    InviteAccounts(InviteAccounts),
    AddServer(AddServer),
    AddTool(AddTool),
    RuleOnTool(RuleOnTool),
}

/// The tools to hand to the gate, so that it can make the changes that it parks.
pub fn tools(store: &Store, outbox: &Outbox) -> Result<Vec<Tool>> {
    let change = ChangeSettings {
        store: store.clone(),
        outbox: outbox.clone(),
    };
    let link = accounts::LinkAccount {
        outbox: outbox.clone(),
    };
    let join = join_requests::LetJoin {
        store: store.clone(),
        outbox: outbox.clone(),
    };
    Ok(vec![
        tool(second_person::TOOL, change)?,
        tool(accounts::TOOL, link)?,
        assent_gate::question_tool()?,
        tool(join_requests::TOOL, join)?,
    ])
}

fn tool(name: &str, write: impl LocalWrite + 'static) -> Result<Tool> {
    let spec = Spec {
        name: name.to_owned(),
        owner: Owner::OPS,
        description: String::new(),
        schema: json!({ "type": "object" }),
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
        let by = &caller.member;
        match parse_args(&args)? {
            ParkedChange::SetPolicy(change) => self.review(change, by).await,
            ParkedChange::RemovePolicy(change) => self.review(change, by).await,
            ParkedChange::SetFirewallRule(change) => self.review(change, by).await,
            ParkedChange::SetRoom(change) => self.review(change, by).await,
            ParkedChange::AddMember(change) => self.review(change, by).await,
            ParkedChange::SetRole(change) => self.review(change, by).await,
            ParkedChange::SetGroup(change) => self.review(change, by).await,
            ParkedChange::Invite(change) => self.review(change, by).await,
            ParkedChange::InviteAccounts(change) => self.review(change, by).await,
            ParkedChange::AddServer(change) => self.review(change, by).await,
            ParkedChange::AddTool(change) => self.review(change, by).await,
            ParkedChange::RuleOnTool(change) => self.review(change, by).await,
        }
    }
}

#[async_trait]
impl LocalWrite for ChangeSettings {
    async fn run(&self, permit: Permit<'_>, tx: &mut Tx) -> ToolResult<Done> {
        let permit = &permit;
        match permit.args()? {
            ParkedChange::SetPolicy(change) => _ = self.make(change, permit, tx).await?,
            ParkedChange::RemovePolicy(change) => self.make(change, permit, tx).await?,
            ParkedChange::SetFirewallRule(change) => self.make(change, permit, tx).await?,
            ParkedChange::SetRoom(change) => _ = self.make(change, permit, tx).await?,
            ParkedChange::AddMember(change) => _ = self.make(change, permit, tx).await?,
            ParkedChange::SetRole(change) => _ = self.make(change, permit, tx).await?,
            ParkedChange::AddServer(change) => _ = self.make(change, permit, tx).await?,
            ParkedChange::AddTool(change) => _ = self.make(change, permit, tx).await?,
            ParkedChange::RuleOnTool(change) => self.make(change, permit, tx).await?,
            ParkedChange::SetGroup(change) => _ = self.make(change, permit, tx).await?,
            ParkedChange::InviteAccounts(change) => _ = self.make(change, permit, tx).await?,
            ParkedChange::Invite(change) => {
                let issued = self.make(change, permit, tx).await?;
                return self.send_code(tx, &permit.caller().member, issued).await;
            }
        }
        Ok(Done::default())
    }
}

impl ChangeSettings {
    async fn review(&self, change: impl SettingsChange, by: &Member) -> ToolResult<Prepared> {
        let review = second_person::review(&change, &mut &self.store, by).await?;
        Ok(second_person::prepared(&change, review))
    }

    /// Reviews the change once more inside the transaction, and makes it if nothing has moved.
    async fn make<C: SettingsChange>(
        &self,
        change: C,
        permit: &Permit<'_>,
        tx: &mut Tx,
    ) -> ToolResult<C::Made> {
        let member = &permit.caller().member;
        let review = second_person::review(&change, tx, member).await?;
        permit.require_version(Some(review.version.to_string()))?;
        let context = ApplyContext {
            org: &member.org,
            by: member.into(),
            outbox: &self.outbox,
        };
        Ok(change.apply(tx, context).await?)
    }

    /// The code stays out of the receipt, which also goes to whoever seconded the change.
    async fn send_code(&self, tx: &mut Tx, to: &Member, issued: IssuedCode) -> ToolResult<Done> {
        let words = Localized::from_fn(|| format!("{}\n\n{}", issued.instructions(), issued.code));
        self.outbox
            .tell_member(tx, to.org.id, to.id, &words)
            .await?;
        Ok(Done {
            note: say::admin_changes::code_goes_to_direct_chat(&to.name).into(),
            ..Done::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use assent_core::tenancy::Role;
    use assent_gate::Preview;

    use super::*;
    use crate::admin::second_person::Review;

    #[test]
    fn a_parked_change_is_stored_under_its_name_and_read_back() {
        let change = AddMember {
            name: "ana".to_owned(),
            role: Role::Admin,
        };
        let review = Review {
            preview: Preview::new("Add ana"),
            version: Value::Null,
            loosens: true,
        };
        let stored = second_person::prepared(&change, review).args;
        assert_eq!(
            stored.to_string(),
            r#"{"change":"add_member","name":"ana","role":"admin"}"#
        );
        let read = serde_json::from_value(stored);
        assert!(matches!(read, Ok(ParkedChange::AddMember(_))));
    }

    #[test]
    fn every_change_has_a_tag_that_can_be_read() {
        for name in [
            SetPolicy::NAME,
            RemovePolicy::NAME,
            SetFirewallRule::NAME,
            AddMember::NAME,
            SetRole::NAME,
            SetGroup::NAME,
            Invite::NAME,
            InviteAccounts::NAME,
            AddServer::NAME,
            RuleOnTool::NAME,
        ] {
            let read = serde_json::from_value::<ParkedChange>(json!({ "change": name }));
            let cause = read.err().map(|error| error.to_string());
            assert!(
                cause.is_some_and(|cause| cause.starts_with("missing field")),
                "{name}"
            );
        }
    }
}
