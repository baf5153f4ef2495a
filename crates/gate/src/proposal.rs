//! Proposals: writes that no member asked for, such as a routine's.
//!
//! A proposal displaces nothing, and nothing of it runs until somebody whom it is open to says YES.
//! That person becomes its requester. From then on it is an action like any other: it runs with
//! their rights, in the place where they answered, under the usual policy.

use std::time::Duration;

use assent_base::{error::Result, language::Localized};
use assent_core::{
    delivery::{Conversation, sent_prompts::PromptId},
    say,
    tenancy::{OrgId, links, members, orgs},
};
use assent_store::{Reader, Tx};

use crate::{
    action::{Action, Ask, MAX_STEPS, Proposed, ProposedKind, RoomCard, Step},
    parking::quotable,
    rules::policy::{Quorum, SECONDING_WAIT, Who},
    tool_error::{ToolError, ToolResult},
    transitions::{Transitions, direct_ask},
};

/// Steps to put to people, one of whom may make them their own request.
pub struct Proposal<'a> {
    pub org: OrgId,
    /// Who proposes it, as the start of a sentence: `The routine triage`. It must be safe to show.
    pub by: Localized,
    /// The proposer's own words, which are shown as a quote.
    pub words: Option<&'a str>,
    pub steps: Vec<Step>,
    /// A model asked for them, so the agent goes on once they have run, for their requester.
    pub by_model: bool,
    /// Who may take it up or turn it down, if they may also call its tools. Never a viewer.
    pub open_to: Who,
    pub audience: Audience,
    /// How long it waits for its first YES.
    pub wait: Duration,
    /// The platform that it is made on.
    pub via: &'a str,
    /// One of these must approve too, after its requester and besides what policy needs.
    pub seconders: Option<Who>,
    /// An outsider who is told these words, if it ends in anything but success and they are still
    /// no member.
    pub tell: Option<(Conversation, String)>,
}

/// Where a proposal is shown.
pub enum Audience {
    /// On one card, in a conversation [with a room](Conversation::with_room). Its receipt goes
    /// there too.
    Room(Conversation),
    /// In a direct chat with each account of everyone whom it is open to.
    DirectChats,
}

impl Proposal<'_> {
    /// Parks it, and sends its prompts. It takes the org's lock.
    pub(crate) async fn enter(self, transitions: &Transitions, tx: &mut Tx) -> ToolResult<Action> {
        let action = self.into_action(tx, ProposedKind::Writes).await?;
        transitions.enter(tx, &action, None).await?;
        Ok(action)
    }

    /// The action that it is, which is not in the ledger yet. It takes the org's lock.
    pub(crate) async fn into_action(self, tx: &mut Tx, kind: ProposedKind) -> ToolResult<Action> {
        if !(1..=MAX_STEPS).contains(&self.steps.len()) {
            let refusal = say::gate_rules::too_many_steps(MAX_STEPS);
            return Err(ToolError::invalid(refusal));
        }
        orgs::lock(tx, self.org).await?;
        let clock = tx.store().clock().clone();
        let mut action =
            Action::without_requester(self.org, self.via, self.steps, &clock, self.wait);
        action.language = orgs::get(tx, self.org).await?.language;
        action.by_model = self.by_model;
        action.words = self.words.and_then(quotable);
        action.quorums.extend(self.seconders.map(|of| Quorum {
            size: 1,
            of,
            wait: SECONDING_WAIT,
        }));
        match self.audience {
            Audience::Room(conversation) => action.cards.push(RoomCard {
                conversation,
                prompt: PromptId::for_new_prompt(),
            }),
            Audience::DirectChats => {
                action.asks = ask_each(tx, self.org, &self.open_to).await?;
                if action.asks.is_empty() {
                    return Err(ToolError::forbidden(say::gate_cards::nobody_to_ask()));
                }
            }
        }
        action.proposed = Some(Proposed {
            by: self.by,
            open_to: self.open_to,
            kind,
            tell: self.tell,
        });
        Ok(action)
    }
}

async fn ask_each(tx: &mut Tx, org: OrgId, who: &Who) -> Result<Vec<Ask>> {
    let links = links::list(tx, org, None).await?;
    let mut people = members::all(tx, org).await?;
    people.retain(|member| who.may_second(member));
    let mut asks = Vec::new();
    for member in &people {
        for link in links.iter().filter(|link| link.member_id == member.id) {
            asks.push(direct_ask(tx, member, &link.account()).await?);
        }
    }
    Ok(asks)
}
