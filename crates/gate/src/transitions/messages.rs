//! Puts an action's prompts, reminders and receipts into the outbox.

use assent_adapter::ReplyToken;
use assent_base::{error::Result, language::Localized};
use assent_core::{
    audit::{self, Actor},
    delivery::{Card, Conversation, Outbox, Outgoing, sent_prompts::PromptId},
    say,
    tenancy::{Account, Member, identity, links},
};
use assent_store::Tx;
use serde_json::json;

use super::trigger::Trigger;
use crate::{
    action::{Action, Ask, Candidate, ReminderKind, StandingNote, State},
    ledger::{group_activity, waiting},
    wording::{prompts, receipts, summary::standing_note},
};

/// Whether an ending has receipts.
#[derive(Clone, Copy, PartialEq)]
pub enum Receipts {
    Sent,
    Omitted,
}

#[derive(Clone)]
pub struct Messages {
    outbox: Outbox,
}

/// A question for a member, in the direct chat of one of their accounts.
pub async fn direct_ask(tx: &mut Tx, member: &Member, account: &Account) -> Result<Ask> {
    let identity = identity::identify(tx, account, None).await?;
    let is_in_several_orgs = identity.members.len() > 1;
    let conversation = Conversation::direct_with(account.clone());
    Ok(Ask::new(member, conversation, is_in_several_orgs, tx.now()))
}

impl Messages {
    pub fn new(outbox: &Outbox) -> Self {
        Self {
            outbox: outbox.clone(),
        }
    }

    /// Sends a new action's prompt to each conversation where its first YES may be given.
    pub async fn ask_requester(
        &self,
        tx: &mut Tx,
        action: &Action,
        reply_token: Option<&ReplyToken>,
    ) -> Result<()> {
        for ask in &action.asks {
            waiting::add(tx, &ask.conversation.thread(), action.id).await?;
            if matches!(action.standing, Some(StandingNote::Used { .. })) {
                continue;
            }
            let card = prompts::prompt(action, Some(ask), &action.notes);
            self.send_question(tx, action, ask, ask.prompt, card, reply_token)
                .await?;
        }
        Ok(())
    }

    /// Sends the prompt to the direct chat of each of the candidates' accounts that has not had it.
    pub async fn ask_seconders(
        &self,
        tx: &mut Tx,
        action: &mut Action,
        candidates: &[Candidate],
    ) -> Result<()> {
        for Candidate { member, accounts } in candidates {
            for account in accounts {
                let thread = Conversation::direct_with(account.clone()).thread();
                if action.ask_in(&thread).is_some() {
                    continue;
                }
                let ask = direct_ask(tx, member, account).await?;
                let card = prompts::prompt(action, Some(&ask), &[]);
                let detail =
                    json!({ "action": action.id, "member": member.name, "prompt": card.full });
                audit::record(tx, action.org, Actor::Gateway, "action.asked", detail).await?;
                waiting::add(tx, &thread, action.id).await?;
                self.send_question(tx, action, &ask, ask.prompt, card, None)
                    .await?;
                action.asks.push(ask);
            }
        }
        Ok(())
    }

    pub async fn tell_if_seconding(
        &self,
        tx: &mut Tx,
        action: &Action,
        reply_token: Option<&ReplyToken>,
    ) -> Result<()> {
        let here = action.origin.conversation();
        let Some(here) = here.filter(|_| action.state() == State::Seconding) else {
            return Ok(());
        };
        let language = action
            .requesters_ask()
            .map_or(action.language, |ask| ask.language);
        let words =
            say::gate_answers::confirmed_and_waiting(Localized::from_fn(|| action.summary()));
        let notice = Outgoing::Notice(language.show(words));
        self.outbox.reply(tx, here, reply_token, notice).await
    }

    /// Sends the prompt's short form to the trigger's thread, if the prompt went there.
    pub async fn remind(
        &self,
        tx: &mut Tx,
        action: &mut Action,
        kind: ReminderKind,
        trigger: Trigger<'_>,
    ) -> Result<()> {
        let Some(ask) = trigger.thread.and_then(|thread| action.ask_in_mut(thread)) else {
            return Ok(());
        };
        let id = ask.add_reminder(kind, tx.now());
        let ask = ask.clone();
        let card = prompts::reminder(action, &ask, kind);
        self.send_question(tx, action, &ask, id, card, trigger.reply_token)
            .await
    }

    /// Sends the one reminder that people who have not answered get.
    pub async fn remind_seconders(&self, tx: &mut Tx, action: &mut Action) -> Result<()> {
        action.remind_at = None;
        let asks = action.asks.iter();
        let unanswered = asks.filter(|ask| !action.has_answered(ask.person.id));
        let threads: Vec<_> = unanswered.map(|ask| ask.conversation.thread()).collect();
        for thread in &threads {
            let trigger = Trigger::GATEWAY.in_thread(thread, None);
            self.remind(tx, action, ReminderKind::Unanswered, trigger)
                .await?;
        }
        Ok(())
    }

    /// Shows the ending in every prompt. A receipt goes to the trigger's thread and to each person
    /// who answered: someone who never did is not sent one.
    pub async fn tell_ending(
        &self,
        tx: &mut Tx,
        action: &Action,
        receipts: Receipts,
        trigger: Trigger<'_>,
    ) -> Result<()> {
        for ask in &action.asks {
            let is_here = trigger.thread == Some(&ask.conversation.thread());
            let decision = action.decision_of(ask.person.id);
            let answered_it = decision.is_some_and(|it| !it.on_card || action.is_expected(ask));
            let gets_receipt = receipts == Receipts::Sent && (is_here || answered_it);
            if gets_receipt {
                let mut words = ask.language.scope(|| receipts::receipt(action, Some(ask)));
                if let Some(note) = standing_note(action).filter(|_| action.is_requester(ask)) {
                    words = format!("{words}\n{}", ask.language.show(note));
                }
                let receipt = Outgoing::Receipt(words);
                let reply_token = trigger.reply_token.filter(|_| is_here);
                self.outbox
                    .reply(tx, &ask.conversation, reply_token, receipt)
                    .await?;
            }
            let must_be_told = !gets_receipt && !action.is_expected(ask);
            self.rewrite_prompts(tx, action, ask, must_be_told).await?;
        }
        Ok(())
    }

    /// Someone who asked outside chat may have stopped looking by the time that others have
    /// answered, or that the outcome is lost.
    pub async fn tell_absent_requester(&self, tx: &mut Tx, action: &Action) -> Result<()> {
        let asked_others = !action.asks.is_empty() || !action.cards.is_empty();
        let may_have_left = asked_others || action.state() == State::Unknown;
        let is_absent = action.requesters_ask().is_none() && action.origin.conversation().is_none();
        let Some(requester) = action.requester().filter(|_| is_absent && may_have_left) else {
            return Ok(());
        };
        let receipt = Localized::from_fn(|| receipts::receipt(action, None));
        self.outbox
            .tell_member(tx, action.org, requester, &receipt)
            .await?;
        for file in action.attachments() {
            for link in links::list(tx, action.org, Some(requester)).await? {
                let to = Conversation::direct_with(link.account());
                self.outbox.send(tx, &to, file.clone()).await?;
            }
        }
        Ok(())
    }

    /// Sends a prompt or its short form, with its buttons.
    async fn send_question(
        &self,
        tx: &mut Tx,
        action: &Action,
        ask: &Ask,
        id: PromptId,
        card: Card,
        reply_token: Option<&ReplyToken>,
    ) -> Result<()> {
        group_activity::watch(tx, &ask.conversation, action.id).await?;
        let prompt = Outgoing::Prompt {
            id,
            action: action.id.to_string(),
            card,
            expires_at: action.expires_at,
        };
        self.outbox
            .reply(tx, &ask.conversation, reply_token, prompt)
            .await
    }

    /// Where the platform cannot edit a message, a person who `must_be_told` gets a new one.
    async fn rewrite_prompts(
        &self,
        tx: &mut Tx,
        action: &Action,
        ask: &Ask,
        must_be_told: bool,
    ) -> Result<()> {
        let too_late = || ask.language.scope(|| receipts::too_late(action, Some(ask)));
        let rewrite = Outgoing::Decided {
            prompt: ask.prompt,
            card: prompts::decided(action, ask),
            otherwise: must_be_told.then(too_late),
        };
        self.outbox.send(tx, &ask.conversation, rewrite).await?;
        for &reminder in &ask.reminders {
            let rewrite = Outgoing::Decided {
                prompt: reminder,
                card: prompts::decided_reminder(action, ask),
                otherwise: None,
            };
            self.outbox.send(tx, &ask.conversation, rewrite).await?;
        }
        Ok(())
    }
}
