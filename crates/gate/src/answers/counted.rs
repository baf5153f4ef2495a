//! An answer that counts: it is audited, added to the action's decisions, and made into an event.

use assent_adapter::{AccountId, ReplyToken, Verdict};
use assent_base::{error::Result, metrics};
use assent_core::{
    audit::{self, Actor},
    delivery::ThreadId,
};
use assent_store::Tx;
use serde_json::json;

use crate::{
    action::{Action, Decision, Person, state_machine::Event},
    checks::{OrgRules, ask_in, seconders},
    transitions::{Transitions, Trigger},
};

/// A YES or NO that has been found to count.
pub struct CountedAnswer<'a> {
    pub person: Person,
    pub verdict: Verdict,
    /// The numbers of the steps that it names. It covers them all if it names none.
    pub steps: &'a [usize],
    pub reason: Option<&'a str>,
    /// The platform, or the other way in, that it came by.
    pub via: &'a str,
    /// This and the fields below are set for an answer from chat.
    pub account: Option<&'a AccountId>,
    pub thread: Option<&'a ThreadId>,
    pub reply_token: Option<&'a ReplyToken>,
    pub on_card: bool,
}

impl<'a> CountedAnswer<'a> {
    /// An answer to every step, with no reason, from outside chat.
    pub fn plain(person: Person, verdict: Verdict, via: &'a str) -> Self {
        Self {
            person,
            verdict,
            steps: &[],
            reason: None,
            via,
            account: None,
            thread: None,
            reply_token: None,
            on_card: false,
        }
    }

    /// Records the answer, and moves the action on: to its end, its seconders or its run.
    pub async fn apply(
        &self,
        transitions: &Transitions,
        tx: &mut Tx,
        action: &mut Action,
        rules: &OrgRules,
    ) -> Result<()> {
        let event = self.record(tx, action, rules).await?;
        transitions.apply(tx, action, event, self.trigger()).await
    }

    /// Records the answer in the audit log and in the action. The caller must apply the event,
    /// which saves the action.
    pub(super) async fn record(
        &self,
        tx: &mut Tx,
        action: &mut Action,
        rules: &OrgRules,
    ) -> Result<Event<'_>> {
        let mut detail = json!({
            "action": action.id,
            "verdict": self.verdict,
            "via": self.via,
            "account": self.account,
            "steps": self.steps,
            "reason": self.reason,
        });
        let is_requester = action.is_requested_by(self.person.id);
        if let Some(standing) = action.standing.as_ref().filter(|_| is_requester) {
            detail["standing"] = json!(standing.in_english());
        }
        let by = Actor::Member(&self.person.name);
        audit::record(tx, action.org, by, "action.decided", detail).await?;
        let via = self.via.to_owned();
        let word = match self.verdict {
            Verdict::Yes => "yes",
            Verdict::No => "no",
        };
        tx.after_commit(move || metrics::DECISIONS.add([&via, word]));
        action.decisions.push(Decision {
            person: self.person.clone(),
            verdict: self.verdict,
            at: tx.now(),
            reason: self.reason.map(str::to_owned),
            on_card: self.on_card,
        });

        if self.verdict == Verdict::No {
            return Ok(Event::Declined {
                by: &self.person.name,
                reason: self.reason,
            });
        }
        action.choose_steps(self.steps);
        action.require(rules.quorums(action.chosen_steps()));
        if is_requester {
            // A requester's own words go only to the rooms that their prompt named.
            let was_told_of = std::mem::take(&mut action.ask_in_rooms);
            let mut rooms = ask_in::rooms_for(rules, action);
            rooms.retain(|room| action.proposed.is_some() || was_told_of.contains(room));
            action.ask_in_rooms = rooms;
        }
        Ok(Event::Approved(seconders::tally(tx, action).await?))
    }

    pub(super) fn trigger(&self) -> Trigger<'_> {
        Trigger {
            by: Actor::Member(&self.person.name),
            thread: self.thread,
            reply_token: self.reply_token,
        }
    }
}
