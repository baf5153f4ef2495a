//! What waits in a thread.

use assent_adapter::ReplyToken;
use assent_base::error::Result;
use assent_core::{
    audit::Actor,
    delivery::{Outgoing, ThreadId, sent_prompts::PromptId},
    tenancy::{Member, OrgId},
};
use assent_store::{Reader, Tx};
use jiff::Timestamp;

use super::{Action, Gate, State, action::Ask, ledger, room_talk, wording};

/// How many of a prompt's short forms are remembered, to be answered by a reply and rewritten once
/// it is decided.
const REMINDERS_KEPT: usize = 3;

/// The actions that a thread has been asked about. One that expired, or that someone else decided,
/// stays until the person's next message, so that a YES meant for it is told so and is never taken
/// for another's.
pub struct Waiting {
    pub(super) thread: ThreadId,
    pub(super) actions: Vec<Action>,
    pub(super) now: Timestamp,
}

impl Waiting {
    pub async fn read(db: &mut impl Reader, thread: ThreadId) -> Result<Self> {
        let actions = ledger::in_thread(db, &thread).await?;
        Ok(Self {
            thread,
            actions,
            now: db.store().clock().now(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.actions.is_empty()
    }

    pub fn orgs(&self) -> impl Iterator<Item = OrgId> {
        self.actions.iter().map(|action| action.org)
    }

    /// The person's own unanswered request: the slot.
    pub fn own(&self) -> Option<&Action> {
        self.actions
            .iter()
            .find(|action| self.is_own(action) && self.is_live(action))
    }

    /// Whether a bare answer here could be meant for the model instead, which only the history can
    /// tell.
    pub fn has_other_than_own(&self) -> bool {
        self.actions
            .iter()
            .any(|action| action.state.is_waiting() && !self.is_own(action))
    }

    fn is_own(&self, action: &Action) -> bool {
        action.state == State::Parked && action.origin.thread().as_ref() == Some(&self.thread)
    }

    pub(super) fn is_live(&self, action: &Action) -> bool {
        action.state.is_waiting() && self.now < action.expires_at
    }

    pub(super) fn asks(&self) -> impl Iterator<Item = (&Action, &Ask)> {
        self.actions
            .iter()
            .filter_map(|action| Some((action, action.ask_in(&self.thread)?)))
    }
}

impl Gate {
    pub async fn waiting(&self, thread: ThreadId) -> Result<Waiting> {
        Waiting::read(&mut &self.store, thread).await
    }

    /// What waits for a member's answer, anywhere, and what of theirs waits for others'.
    pub async fn pending(&self, member: &Member) -> Result<(Vec<Action>, Vec<Action>)> {
        let mut actions = self.open_actions(member.org.id).await?;
        let now = self.store.clock().now();
        let unanswered = |action: &Action| action.decision_of(member.id).is_none();
        let is_asked = |action: &Action| action.asks.iter().any(|ask| ask.person.id == member.id);
        actions.retain(|action| now < action.expires_at);
        actions.retain(|action| {
            action.requester.id == member.id || (is_asked(action) && unanswered(action))
        });
        Ok(actions.into_iter().partition(unanswered))
    }

    /// Lets go of what is over, now that the person has said something else. Call it before
    /// anything is enqueued.
    pub async fn forget_ended(&self, tx: &mut Tx, waiting: &Waiting) -> Result<()> {
        for action in waiting
            .actions
            .iter()
            .filter(|action| !waiting.is_live(action))
        {
            if action.state.is_waiting() {
                self.expire(tx, action).await?;
            }
            ledger::leave(tx, &waiting.thread, action.id).await?;
        }
        Ok(())
    }

    /// Follows a reply with the short form of the person's own prompt, so that the last question is
    /// the gate's.
    pub async fn ask_again(
        &self,
        tx: &mut Tx,
        waiting: &Waiting,
        reply_token: Option<&ReplyToken>,
    ) -> Result<()> {
        let Some(own) = waiting.own() else {
            return Ok(());
        };
        let mut action = ledger::lock(tx, own).await?;
        if action.state != State::Parked {
            return Ok(());
        }
        self.remind(
            tx,
            &mut action,
            &waiting.thread,
            Reminder {
                lead: "Still waiting:",
                renews: true,
                reply_token,
            },
        )
        .await?;
        ledger::save(tx, &mut action).await
    }

    /// Cancels the person's own unanswered request.
    pub async fn withdraw(&self, tx: &mut Tx, waiting: &Waiting) -> Result<()> {
        let Some(own) = waiting.own() else {
            return Ok(());
        };
        let mut action = ledger::lock(tx, own).await?;
        if action.state == State::Parked {
            let name = action.requester_name().to_owned();
            let ending = super::ending::Ending::new(
                State::Cancelled,
                Actor::Member(&name),
                "You left it unanswered.",
            );
            // The conversation that the agent would resume is being left too.
            self.end(tx, &mut action, ending.heard_in(&waiting.thread, None))
                .await?;
        }
        Ok(())
    }

    /// Sends the short form of the prompt. The caller saves the action.
    pub(super) async fn remind(
        &self,
        tx: &mut Tx,
        action: &mut Action,
        thread: &ThreadId,
        reminder: Reminder<'_>,
    ) -> Result<()> {
        let id = PromptId::for_new_prompt();
        let Some(ask) = action.ask_in_mut(thread) else {
            return Ok(());
        };
        ask.reminders.push(id);
        ask.reminders
            .drain(..ask.reminders.len().saturating_sub(REMINDERS_KEPT));
        if reminder.renews {
            ask.renewed = Some((id, tx.now()));
        }
        let ask = ask.clone();
        room_talk::watch(tx, &ask.conversation, action.id).await?;
        let card = wording::reminder(action, &ask, reminder.lead);
        let prompt = Outgoing::Prompt {
            id,
            action: action.id.to_string(),
            card,
            expires_at: action.expires_at,
        };
        self.outbox
            .answer(tx, &ask.conversation, reminder.reply_token, prompt)
            .await
    }
}

#[derive(Clone, Copy)]
pub(super) struct Reminder<'a> {
    pub lead: &'a str,
    /// From now on a bare YES must follow this reminder.
    pub renews: bool,
    pub reply_token: Option<&'a ReplyToken>,
}
