//! Linking a chat account to a member. Whoever holds a further account speaks as that member, so
//! the accounts that the member has are asked first, or are told where the operator vouches for it.

use assent_base::{error::Result, language::Localized, text::one_line};
use assent_core::{
    audit,
    delivery::{Conversation, Outbox, Outgoing},
    say,
    tenancy::{Account, Member, links, orgs},
};
use assent_gate::{
    Caller, Done, Gate, HeldChange, LocalWrite, Permit, Prepare, Prepared, Preview, ToolResult,
    parse_args,
};
use assent_store::Tx;
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(super) const TOOL: &str = "assent:link-account";

/// An account that is about to become a member's.
#[derive(Serialize, Deserialize)]
pub struct NewAccount {
    pub account: Account,
    /// What its owner calls themselves, which proves nothing.
    pub name: Option<String>,
    pub bot_name: String,
    pub platform: String,
}

impl NewAccount {
    pub(super) fn title(&self) -> Localized {
        let id = &self.account.id;
        let title = match &self.name {
            Some(name) => say::admin_changes::named_account(name, id, &self.platform),
            None => say::admin_changes::account(id, &self.platform),
        };
        Localized::from_fn(|| one_line(&title.to_string()))
    }

    fn prepared(&self, member: &Member) -> Prepared {
        let warning = say::admin_changes::link_account_warning();
        let preview = Preview::new(say::admin_changes::link_account(&member.name))
            .field(say::admin_changes::label_account(), self.title())
            .field(say::admin_changes::label_careful(), warning);
        Prepared {
            args: json!(self),
            preview,
            version: None,
            undoable: false,
        }
    }

    /// Asks the member's accounts whether it is theirs.
    pub async fn ask(&self, tx: &mut Tx, gate: &Gate, member: &Member) -> ToolResult<()> {
        orgs::lock(tx, member.org.id).await?;
        let held = HeldChange {
            tool: TOOL,
            prepared: self.prepared(member),
            via: &self.platform,
        };
        gate.ask_member(tx, member, held).await.map(drop)
    }

    /// Tells the member's other accounts that it has been linked without asking them.
    pub async fn announce(&self, tx: &mut Tx, outbox: &Outbox, member: &Member) -> Result<()> {
        let news = say::admin_changes::account_was_linked(&member.org.name, self.title());
        for link in links::list(tx, member.org.id, Some(member.id)).await? {
            if link.account() != self.account {
                outbox
                    .send(
                        tx,
                        &Conversation::direct_with(link.account()),
                        Outgoing::Receipt(link.language.show(&news)),
                    )
                    .await?;
            }
        }
        Ok(())
    }

    /// Enters the new link in the audit log, and has the account asked about what it may second.
    pub async fn record(&self, tx: &mut Tx, member: &Member) -> Result<()> {
        let detail = json!({ "bot": self.bot_name, "account": self.account.id });
        audit::record(tx, member.org.id, member.into(), "link.added", detail).await?;
        assent_gate::ask_new_seconders(tx, member.org.id).await
    }
}

/// Links the account once its member has said YES.
pub(super) struct LinkAccount {
    pub outbox: Outbox,
}

#[async_trait]
impl Prepare for LinkAccount {
    async fn prepare(&self, caller: &Caller, args: Value) -> ToolResult<Prepared> {
        Ok(parse_args::<NewAccount>(&args)?.prepared(&caller.member))
    }
}

#[async_trait]
impl LocalWrite for LinkAccount {
    async fn run(&self, permit: Permit<'_>, tx: &mut Tx) -> ToolResult<Done> {
        let new: NewAccount = permit.args()?;
        let member = &permit.caller().member;
        links::link(tx, &new.account, new.name.as_deref(), member).await?;
        new.record(tx, member).await?;
        let welcome =
            say::admin_changes::account_connected(&member.org.name, &member.name, &member.role);
        self.outbox
            .send(
                tx,
                &Conversation::direct_with(new.account),
                Outgoing::Receipt(member.language().show(welcome)),
            )
            .await?;
        Ok(Done::default())
    }
}
