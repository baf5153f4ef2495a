//! Acting on a YES or NO from chat, once it is judged. Each outcome commits together with the end
//! of the job that carried the message, so a message is acted on once.

use assent_adapter::MessageId;
use assent_base::error::Result;
use assent_core::{
    delivery::{Outbox, Outgoing},
    jobs::Lease,
    say,
};
use assent_store::{Store, Tx};

use super::{
    chat_answer::ChatAnswer,
    counted::CountedAnswer,
    judge::{self, Judge, Judgement},
    sent_prompts::SentPrompts,
};
use crate::{
    action::{Action, ReminderKind, State, Tally, state_machine::Event},
    checks::RuleReader,
    expiry,
    ledger::{actions, waiting::Waiting},
    transitions::{Transitions, Trigger},
};

/// Takes answers that are given in chat.
pub struct ChatAnswers {
    store: Store,
    outbox: Outbox,
    sent: SentPrompts,
    rules: RuleReader,
    transitions: Transitions,
}

impl ChatAnswers {
    pub fn new(
        store: &Store,
        outbox: &Outbox,
        rules: &RuleReader,
        transitions: &Transitions,
    ) -> Self {
        Self {
            store: store.clone(),
            outbox: outbox.clone(),
            sent: SentPrompts::new(store, outbox),
            rules: rules.clone(),
            transitions: transitions.clone(),
        }
    }

    pub async fn is_prompt(&self, waiting: &Waiting, message: &MessageId) -> Result<bool> {
        Ok(self.sent.action_of(waiting, message).await?.is_some())
    }

    /// Returns `false`, having done nothing, if the message answers nothing here.
    pub async fn take(
        &self,
        answer: &ChatAnswer<'_>,
        waiting: &Waiting,
        lease: &mut Lease,
    ) -> Result<bool> {
        let judge = Judge {
            store: &self.store,
            sent: &self.sent,
            answer,
            waiting,
        };
        let Some(judgement) = judge.judge().await? else {
            return Ok(false);
        };
        match judgement {
            Judgement::Counts(action) => self.decide(answer, waiting, action, lease).await?,
            Judgement::InDoubt(action) => {
                let kind = ReminderKind::AnswerInDoubt;
                self.ask_again(answer, waiting, action, kind, lease).await?;
            }
            Judgement::TooEarly(action) => {
                let kind = ReminderKind::AnswerTooEarly;
                self.ask_again(answer, waiting, action, kind, lease).await?;
            }
            Judgement::SlotLost(action) => self.expire(answer, waiting, action, lease).await?,
            Judgement::Refused(why) => self.refuse(answer, waiting, why, lease).await?,
        }
        Ok(true)
    }

    async fn decide(
        &self,
        answer: &ChatAnswer<'_>,
        waiting: &Waiting,
        seen: &Action,
        lease: &mut Lease,
    ) -> Result<()> {
        let transitions = &self.transitions;
        let rules = self.rules.current(seen.org).await?;
        let mut tx = self.store.begin().await?;
        let mut action = actions::lock(&mut tx, seen).await?;
        let person = match judge::decider(&mut tx, answer, waiting, &action).await? {
            Ok(person) => person,
            Err(why) => {
                drop(tx);
                return self.refuse(answer, waiting, why, lease).await;
            }
        };
        expiry::forget_ended(transitions, &mut tx, waiting).await?;
        let counted = CountedAnswer {
            person,
            verdict: answer.reply.verdict,
            steps: &answer.reply.steps,
            reason: answer.reply.reason.as_deref(),
            via: answer.via,
            account: Some(&answer.conversation.account.id),
            thread: Some(&waiting.thread),
            reply_token: answer.reply_token,
        };
        let event = counted.record(&mut tx, &mut action, &rules).await?;
        let trigger = counted.trigger();
        let Event::Approved(Tally::Short(others)) = &event else {
            return transitions
                .apply_and_finish(tx, &mut action, event, trigger, lease)
                .await;
        };
        let names: Vec<_> = others.iter().map(|other| &*other.member.name).collect();
        let notice = say::gate_answers::needs_approval(&names.join(", "), &action.id).into();
        transitions
            .apply(&mut tx, &mut action, event, trigger)
            .await?;
        self.finish_with_notice(tx, answer, notice, lease).await
    }

    async fn ask_again(
        &self,
        answer: &ChatAnswer<'_>,
        waiting: &Waiting,
        seen: &Action,
        kind: ReminderKind,
        lease: &mut Lease,
    ) -> Result<()> {
        let transitions = &self.transitions;
        let mut tx = self.store.begin().await?;
        let mut action = actions::lock(&mut tx, seen).await?;
        if !action.state().is_waiting() {
            drop(tx);
            return self
                .refuse(answer, waiting, action.status_line(), lease)
                .await;
        }
        expiry::forget_ended(transitions, &mut tx, waiting).await?;
        let trigger = Trigger::GATEWAY.in_thread(&waiting.thread, answer.reply_token);
        let event = Event::AskAgain(kind);
        transitions
            .apply_and_finish(tx, &mut action, event, trigger, lease)
            .await
    }

    /// Ends an action that has lost its slot.
    async fn expire(
        &self,
        answer: &ChatAnswer<'_>,
        waiting: &Waiting,
        seen: &Action,
        lease: &mut Lease,
    ) -> Result<()> {
        let transitions = &self.transitions;
        let mut tx = self.store.begin().await?;
        let mut action = actions::lock(&mut tx, seen).await?;
        if action.state() != State::Parked {
            drop(tx);
            return self
                .refuse(answer, waiting, action.status_line(), lease)
                .await;
        }
        let trigger = Trigger::GATEWAY.in_thread(&waiting.thread, answer.reply_token);
        transitions
            .apply_and_finish(tx, &mut action, Event::SlotLost, trigger, lease)
            .await
    }

    /// Answers in words, and changes nothing that still waits.
    async fn refuse(
        &self,
        answer: &ChatAnswer<'_>,
        waiting: &Waiting,
        why: String,
        lease: &mut Lease,
    ) -> Result<()> {
        let mut tx = self.store.begin().await?;
        expiry::forget_ended(&self.transitions, &mut tx, waiting).await?;
        self.finish_with_notice(tx, answer, why, lease).await
    }

    async fn finish_with_notice(
        &self,
        mut tx: Tx,
        answer: &ChatAnswer<'_>,
        words: String,
        lease: &mut Lease,
    ) -> Result<()> {
        let notice = Outgoing::Notice(words);
        self.outbox
            .reply(&mut tx, answer.conversation, answer.reply_token, notice)
            .await?;
        lease.finish(tx).await
    }
}
