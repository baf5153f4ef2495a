//! Changes to an org's settings that wait for somebody's YES. Each is an action like any other,
//! whose tool is in no list, and which no model, command or client can call.

use std::{sync::Arc, time::Duration};

use assent_adapter::Verdict;
use assent_base::error::Result;
use assent_core::tenancy::{Member, OrgId};
use assent_store::{Reader, Tx};

use super::{
    Action, Caller, Gate, Mode, Prepared, Step, Tool, ToolError, ToolResult,
    decide::Answer,
    outside_chat::{ask_owner, limit_requests},
    policy::{self, Quorum, SECONDING_WAIT, Who},
    rules::Rules,
    seconding,
};

/// Starts the name of each such tool. No other tool's name can hold a colon.
const PREFIX: &str = "assent:";

pub(super) fn is_settings_tool(name: &str) -> bool {
    name.starts_with(PREFIX)
}

/// Everyone whom the org's policies name as a second person. `None`: no policy needs one.
pub async fn seconders(db: &mut impl Reader, org: OrgId) -> Result<Option<Who>> {
    let policies = policy::list(db, org).await?;
    let named: Vec<_> = policies
        .iter()
        .filter_map(|policy| policy.rule.quorum())
        .map(|quorum| quorum.of)
        .collect();
    Ok((!named.is_empty()).then_some(Who::AnyOf(named)))
}

/// A change, as one of the settings tools has prepared it.
pub struct HeldChange<'a> {
    pub tool: &'static str,
    pub prepared: Prepared,
    /// The platform that it was asked on.
    pub via: &'a str,
}

impl Gate {
    /// Gives the gate the tools that make such changes. Their names start with `assent:`.
    #[must_use]
    pub fn with_settings_tools(self, tools: Vec<Tool>) -> Self {
        Self {
            settings_tools: tools.into_iter().map(Arc::new).collect(),
            ..self
        }
    }

    /// Puts an admin's change to those who can second. Asking for it was the admin's own YES. `tx`
    /// holds the org's lock.
    pub async fn ask_for_second(
        &self,
        tx: &mut Tx,
        caller: &Caller,
        change: HeldChange<'_>,
        seconders: Who,
    ) -> ToolResult<Action> {
        let quorum = Quorum {
            size: 1,
            of: seconders,
            wait: SECONDING_WAIT,
        };
        if !seconding::can_be_met(tx, &caller.member, &quorum).await? {
            return Err(ToolError::forbidden(
                "policy needs a second person, so this change needs one too, and nobody else can \
                 second; only the command line can make it",
            ));
        }
        let via = change.via;
        let mut action = parked(tx, caller, change, SECONDING_WAIT);
        action.require(vec![quorum]);
        self.enter(tx, &action, None).await?;
        let own_yes = Answer::outside_chat(action.requester.clone(), Verdict::Yes, None, via);
        self.advance(tx, &mut action, &Rules::default(), own_yes)
            .await?;
        limit_requests(tx, &caller.member).await?;
        Ok(action)
    }

    /// Puts a change that was asked for in a member's name to each of their accounts. `tx` holds
    /// the org's lock.
    pub async fn ask_member(
        &self,
        tx: &mut Tx,
        member: &Member,
        change: HeldChange<'_>,
    ) -> ToolResult<Action> {
        let caller = Caller {
            member: member.clone(),
            mode: Mode::ConnectCode,
        };
        let mut action = parked(tx, &caller, change, self.config.ttl);
        action.asks = ask_owner(tx, member).await?;
        self.enter(tx, &action, None).await?;
        limit_requests(tx, member).await?;
        Ok(action)
    }
}

/// It takes no thread's slot, so it displaces nothing.
fn parked(tx: &Tx, caller: &Caller, change: HeldChange<'_>, wait: Duration) -> Action {
    Action::parked(
        caller,
        change.via,
        vec![Step::new(change.tool, change.prepared)],
        tx.store().clock(),
        wait,
    )
}
