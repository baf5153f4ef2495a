//! Ending an action that has no answer: its requester left or said `stop`, its prompt could not be
//! shown, something that it needs was removed, or it came from a backup.

use assent_adapter::{ReplyToken, Verdict};
use assent_base::error::Result;
use assent_core::{
    audit::Actor,
    delivery::{Conversation, sent_prompts::PromptLost},
    jobs::{Lease, Worker},
    tenancy::{OrgId, orgs},
};
use assent_store::{Store, Tx};
use async_trait::async_trait;

use crate::{
    action::{Action, ActionId, State, Tally, state_machine::Event},
    answers::CountedAnswer,
    checks::{OrgRules, seconders},
    ledger::{
        actions, standing,
        stop_marks::Stopped,
        waiting::{self, Waiting},
    },
    transitions::{Transitions, Trigger},
};

/// Ends actions for causes other than an answer, a deadline or their own run.
#[derive(Clone)]
pub struct Cancellation {
    store: Store,
    transitions: Transitions,
}

impl Cancellation {
    pub fn new(store: &Store, transitions: &Transitions) -> Self {
        Self {
            store: store.clone(),
            transitions: transitions.clone(),
        }
    }

    pub async fn withdraw(&self, tx: &mut Tx, waiting: &Waiting) -> Result<()> {
        standing::end_in_thread(tx, &waiting.thread).await?;
        let Some(own) = waiting.own() else {
            return Ok(());
        };
        let mut action = actions::lock(tx, own).await?;
        let requester = Actor::Member(own.requester_name());
        let trigger = Trigger::by(requester).in_thread(&waiting.thread, None);
        self.transitions
            .apply(tx, &mut action, Event::Withdrawn, trigger)
            .await
    }

    pub async fn abandon(&self, org: OrgId, id: ActionId) -> Result<Action> {
        let seen = actions::require(&self.store, org, id).await?;
        let mut tx = self.store.begin().await?;
        let mut action = actions::lock(&mut tx, &seen).await?;
        if action.state().is_waiting() {
            self.transitions
                .apply(&mut tx, &mut action, Event::Abandoned, Trigger::GATEWAY)
                .await?;
            tx.commit().await?;
        }
        Ok(action)
    }

    /// For an action that still waits, a `stop` is its requester's NO.
    pub async fn cancel_stopped(
        &self,
        stopped: Stopped,
        said_in: &Conversation,
        via: &str,
        reply_token: Option<&ReplyToken>,
    ) -> Result<Option<Action>> {
        let thread = said_in.thread();
        let mut tx = self.store.begin().await?;
        orgs::lock(&mut tx, stopped.org).await?;
        let Some(mut action) = actions::load(&mut tx, stopped.org, stopped.action).await? else {
            return Ok(None);
        };
        if let Some(requester) = action.requester.clone()
            && action.state().is_waiting()
        {
            let no = CountedAnswer {
                account: Some(&said_in.account.id),
                thread: Some(&thread),
                reply_token,
                ..CountedAnswer::plain(requester, Verdict::No, via)
            };
            // No rule bears on a NO.
            let rules = OrgRules::default();
            no.apply(&self.transitions, &mut tx, &mut action, &rules)
                .await?;
            tx.commit().await?;
        }
        Ok(Some(action))
    }

    pub async fn cancel_if_short_of_approvers(
        &self,
        tx: &mut Tx,
        seen: &Action,
        by: Actor<'_>,
    ) -> Result<bool> {
        let action = actions::lock(tx, seen).await?;
        match seconders::tally(tx, &action).await? {
            Tally::Impossible(cause) if action.state().is_waiting() => {
                let event = Event::Blocked { cause: &cause };
                self.end_and_tell_requester(tx, &action, event, by).await?;
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    /// Applies an ending so that the requester gets a receipt even if they have not answered yet.
    pub async fn end_and_tell_requester(
        &self,
        tx: &mut Tx,
        seen: &Action,
        event: Event<'_>,
        by: Actor<'_>,
    ) -> Result<()> {
        let mut action = actions::lock(tx, seen).await?;
        let thread = action.requesters_ask().map(|ask| ask.conversation.thread());
        let trigger = Trigger {
            thread: thread.as_ref(),
            ..Trigger::by(by)
        };
        self.transitions
            .apply(tx, &mut action, event, trigger)
            .await
    }
}

/// Deals with a prompt that its platform would not take.
#[async_trait]
impl Worker<PromptLost> for Cancellation {
    async fn work(&self, lost: PromptLost, lease: &mut Lease) -> Result<()> {
        let in_thread = actions::in_thread(&mut &self.store, &lost.thread).await?;
        let has_prompt = |action: &&Action| {
            action.asks.iter().any(|ask| ask.prompt == lost.prompt)
                || action.cards.iter().any(|card| card.prompt == lost.prompt)
        };
        // A short form that is lost changes nothing: the person has seen the prompt.
        let Some(seen) = in_thread.iter().find(has_prompt) else {
            return Ok(());
        };
        let mut tx = self.store.begin().await?;
        let mut action = actions::lock(&mut tx, seen).await?;
        waiting::remove(&mut tx, &lost.thread, action.id).await?;
        if !action.state().is_waiting() {
            return lease.finish(tx).await;
        }
        let tally;
        let is_the_only = action.asks.len() + action.cards.len() == 1;
        let event = if action.state() == State::Parked && is_the_only {
            Event::OnlyPromptLost
        } else {
            let unasked = action.asks.extract_if(.., |ask| ask.prompt == lost.prompt);
            let accounts = unasked.map(|ask| ask.conversation.account);
            action.unreachable.extend(accounts);
            let position = action.cards.iter().position(|it| it.prompt == lost.prompt);
            if let Some(position) = position {
                let card = action.cards.remove(position);
                waiting::remove_card(&mut tx, &card, action.id).await?;
                action.ask_in_rooms.clear();
            }
            tally = seconders::tally(&mut tx, &action).await?;
            match &tally {
                Tally::Impossible(cause) => Event::Blocked { cause },
                Tally::Short(people) if position.is_some() => Event::CardLost(people),
                Tally::Enough | Tally::Short(_) => Event::PromptLost,
            }
        };
        let trigger = Trigger::GATEWAY.in_thread(&lost.thread, None);
        self.transitions
            .apply_and_finish(tx, &mut action, event, trigger, lease)
            .await
    }

    /// No YES counts for a prompt that was not shown, and the action expires in its time.
    async fn give_up(&self, _: PromptLost, _: &mut Lease) -> Result<()> {
        Ok(())
    }
}
