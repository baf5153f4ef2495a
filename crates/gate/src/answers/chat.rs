//! Acting on a YES or NO from chat, once it is judged. Each outcome commits together with the end
//! of the job that carried the message, so a message is acted on once.

use std::collections::BTreeSet;

use assent_adapter::{MessageId, Verdict};
use assent_base::{error::Result, language::Localized};
use assent_core::{
    delivery::{Conversation, Outbox, Outgoing},
    jobs::Lease,
    say, spell,
    tenancy::{identity, members, orgs},
};
use assent_store::{Store, Tx};

use super::{
    card::{self, CardJudge},
    chat_answer::ChatAnswer,
    counted::CountedAnswer,
    eligibility,
    judge::{Judge, Judgement, too_late},
    sent_prompts::SentPrompts,
};
use crate::{
    action::{Action, Person, ReminderKind, RoomCard, State, Tally, state_machine::Event},
    caller::{Caller, Mode},
    checks::RuleReader,
    expiry,
    ledger::{
        actions,
        waiting::{self, Waiting},
    },
    standing,
    transitions::{Transitions, Trigger},
    wording::cards,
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

    pub async fn is_on_card(
        &self,
        here: &Conversation,
        quoted: Option<&MessageId>,
    ) -> Result<bool> {
        let mut store = &self.store;
        let with_cards = waiting::with_cards_in(&mut store, here).await?;
        if with_cards.is_empty() {
            return Ok(false);
        }
        if let Some(quoted) = quoted {
            let found = card::shown_as(&self.sent, &with_cards, here, quoted).await?;
            return Ok(found.is_some());
        }
        let mut near: Vec<_> = with_cards
            .iter()
            .filter(|it| it.has_card_at(here))
            .collect();
        if let Some(root) = here.thread_root() {
            near.extend(card::shown_as(&self.sent, &with_cards, here, &root).await?);
        }
        let identity = identity::identify(&mut store, &here.account, None).await?;
        Ok(near.iter().any(|action| action.card_asks(&identity)))
    }

    /// Returns `false`, having done nothing, if the message answers nothing here.
    pub async fn take(
        &self,
        answer: &ChatAnswer<'_>,
        waiting: &Waiting,
        lease: &mut Lease,
    ) -> Result<bool> {
        let with_cards = waiting::with_cards_in(&mut &self.store, answer.conversation).await?;
        let card_judge = CardJudge {
            store: &self.store,
            sent: &self.sent,
            answer,
            waiting,
            with_cards: &with_cards,
        };
        let judge = Judge {
            store: &self.store,
            sent: &self.sent,
            answer,
            waiting,
        };
        let judgement = match card_judge.judge().await? {
            None => judge.judge().await?,
            on_card => on_card,
        };
        let Some(judgement) = judgement else {
            return Ok(false);
        };
        match judgement {
            Judgement::Counts(action) => self.decide(answer, waiting, action, None, lease).await?,
            Judgement::CountsOnCard(action, card) => {
                self.decide(answer, waiting, action, Some(card), lease)
                    .await?;
            }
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
        card: Option<&RoomCard>,
        lease: &mut Lease,
    ) -> Result<()> {
        let transitions = &self.transitions;
        let reply = &answer.reply;
        let rules = self.rules.current(seen.org).await?;
        let mut tx = self.store.begin().await?;
        for org in BTreeSet::from_iter(waiting.orgs().chain([seen.org])) {
            orgs::defer_lock(&mut tx, org).await?;
        }
        let mut action = actions::lock(&mut tx, seen).await?;
        let Some(by) = giver(answer, &action, card) else {
            drop(tx);
            let why = say::gate_answers::not_yours().into();
            return self.refuse(answer, waiting, why, lease).await;
        };
        let objection = if action.is_open_at(tx.now()) {
            let objection = eligibility::objection(&mut tx, &rules, &action, &by, reply).await?;
            objection.map(Localized::from)
        } else {
            Some(too_late(&action, action.ask_in(&waiting.thread)))
        };
        if let Some(why) = objection {
            drop(tx);
            return self.refuse(answer, waiting, why, lease).await;
        }

        expiry::forget_ended(transitions, &mut tx, waiting).await?;
        if reply.verdict == Verdict::Yes && action.open_proposal().is_some() {
            action.take_up(&by);
        }
        if let Some(time) = reply.standing {
            standing::grant(&mut tx, &mut action, &by.member, answer.conversation, time).await?;
        }
        // What follows from an answer on a card is said where the card is.
        let thread = card.map_or(waiting.thread.clone(), |card| card.conversation.thread());
        let counted = CountedAnswer {
            person: Person::of(&by.member),
            verdict: reply.verdict,
            steps: &reply.steps,
            reason: reply.reason.as_deref(),
            via: answer.via,
            account: Some(&answer.conversation.account.id),
            thread: Some(&thread),
            reply_token: answer.reply_token,
            on_card: card.is_some(),
        };
        let event = counted.record(&mut tx, &mut action, &rules).await?;
        let trigger = counted.trigger();
        let Event::Approved(Tally::Short(others)) = &event else {
            return transitions
                .apply_and_finish(tx, &mut action, event, trigger, lease)
                .await;
        };
        let names: Vec<_> = others.iter().map(|other| &*other.member.name).collect();
        let mut notice = say::gate_answers::needs_approval(spell::list(&names), &action.id);
        transitions
            .apply(&mut tx, &mut action, event, trigger)
            .await?;
        if !action.cards.is_empty() {
            let members = members::all(&mut tx, action.org).await?;
            let needed = Localized::from_fn(|| cards::still_needed(&action, &members));
            notice = say::gate_cards::needs_approval_on_card(&action.id, &needed);
        }
        self.finish_with_notice(tx, answer, notice.into(), lease)
            .await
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
            let status = Localized::from_fn(|| action.status_line());
            return self.refuse(answer, waiting, status, lease).await;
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
            let status = Localized::from_fn(|| action.status_line());
            return self.refuse(answer, waiting, status, lease).await;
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
        why: Localized,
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
        words: Localized,
        lease: &mut Lease,
    ) -> Result<()> {
        let language = answer.identity.language().unwrap_or_default();
        let notice = Outgoing::Notice(language.show(words));
        self.outbox
            .reply(&mut tx, answer.conversation, answer.reply_token, notice)
            .await?;
        lease.finish(tx).await
    }
}

/// Who gave an answer, in the place where the action was shown to them. `None` if they are not in
/// its org, or their account has been linked to someone else since it was asked.
fn giver(answer: &ChatAnswer<'_>, action: &Action, card: Option<&RoomCard>) -> Option<Caller> {
    let member = answer.identity.in_org(action.org)?;
    let mut shown_in = answer.conversation.clone();
    match card {
        Some(card) => shown_in.place.clone_from(&card.conversation.place),
        None if action.ask_in(&shown_in.thread())?.person.id != member.id => return None,
        None => {}
    }
    Some(Caller {
        member: member.clone(),
        mode: Mode::Comms(shown_in),
    })
}
