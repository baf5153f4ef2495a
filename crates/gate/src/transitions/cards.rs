//! Puts an action's cards into the outbox, and keeps them current.

use assent_adapter::Place;
use assent_base::error::Result;
use assent_core::{
    audit::{self, Actor},
    delivery::{Conversation, Outbox, Outgoing, sent_prompts::PromptId},
    tenancy::{identity, members},
};
use assent_store::Tx;
use serde_json::json;

use super::trigger::Trigger;
use crate::{
    action::{Action, RoomCard, StandingNote, State},
    checks::ask_in,
    ledger::waiting,
    wording::{cards, receipts},
};

#[derive(Clone)]
pub struct Cards {
    outbox: Outbox,
}

impl Cards {
    pub fn new(outbox: &Outbox) -> Self {
        Self {
            outbox: outbox.clone(),
        }
    }

    /// Sends the card of a new proposal.
    pub async fn post_all(&self, tx: &mut Tx, action: &Action) -> Result<()> {
        for card in &action.cards {
            self.post(tx, action, card).await?;
        }
        Ok(())
    }

    /// Opens the requester's prompt in a group to the seconders, shows who is still needed, and
    /// sends a card to each room that policy names. Returns whether policy's rooms have it.
    pub async fn ask_seconders(&self, tx: &mut Tx, action: &mut Action) -> Result<bool> {
        let mut wanted_in = Vec::new();
        for room in ask_in::open_rooms(tx, action).await? {
            let place = Place::room(&room.room);
            wanted_in.push(Conversation::with_room(room.bot_id, place));
        }
        let is_in_policys_rooms = !wanted_in.is_empty();
        wanted_in.splice(0..0, open_own_prompt(tx, action).await?);
        self.revise(tx, action).await?;
        for conversation in wanted_in {
            if action.card_in_room_of(&conversation).is_none() {
                let prompt = PromptId::for_new_prompt();
                let card = RoomCard {
                    conversation,
                    prompt,
                };
                self.post(tx, action, &card).await?;
                action.cards.push(card);
            }
        }
        Ok(is_in_policys_rooms)
    }

    /// Takes the buttons off the cards of an action that has started.
    pub async fn close(&self, tx: &mut Tx, action: &Action) -> Result<()> {
        for card in &action.cards {
            self.rewrite(tx, action, card, None).await?;
        }
        Ok(())
    }

    /// Shows the ending on the cards that are nobody's own prompt. The room in which a proposal was
    /// made gets its receipt. A room that policy asked in is shown no result.
    pub async fn tell_ending(
        &self,
        tx: &mut Tx,
        action: &Action,
        trigger: Trigger<'_>,
    ) -> Result<()> {
        for (position, card) in action.cards.iter().enumerate() {
            let room = &card.conversation;
            if !room.is_with_room() {
                continue;
            }
            let gets_receipt = position == 0 && action.proposed.is_some();
            if gets_receipt {
                let words = action.language.scope(|| receipts::receipt(action, None));
                let receipt = Outgoing::Receipt(words);
                let is_here = trigger.thread == Some(&room.thread());
                let reply_token = trigger.reply_token.filter(|_| is_here);
                // As its requester's, it goes to their direct chat if the room refuses it.
                let to = action.origin.conversation().unwrap_or(room);
                self.outbox.reply(tx, to, reply_token, receipt).await?;
            }
            let too_late = || action.language.scope(|| receipts::too_late(action, None));
            let otherwise = (!gets_receipt).then(too_late);
            self.rewrite(tx, action, card, otherwise).await?;
        }
        let waits_outside = action.proposed.as_ref().and_then(|it| it.tell.as_ref());
        if let Some((to, words)) = waits_outside.filter(|_| action.state() != State::Succeeded)
            && identity::identify(tx, &to.account, None)
                .await?
                .in_org(action.org)
                .is_none()
        {
            let news = Outgoing::Receipt(words.clone());
            self.outbox.send(tx, to, news).await?;
        }
        Ok(())
    }

    async fn post(&self, tx: &mut Tx, action: &Action, card: &RoomCard) -> Result<()> {
        let text = cards::waiting(action, &members::all(tx, action.org).await?);
        let room = card.conversation.room();
        let detail = json!({ "action": action.id, "room": room, "prompt": text.full });
        audit::record(tx, action.org, Actor::Gateway, "action.asked", detail).await?;
        waiting::add_card(tx, card, action.id).await?;
        let prompt = Outgoing::Prompt {
            id: card.prompt,
            action: action.id.to_string(),
            card: text,
            expires_at: action.expires_at,
        };
        self.outbox.send(tx, &card.conversation, prompt).await
    }

    async fn revise(&self, tx: &mut Tx, action: &Action) -> Result<()> {
        if action.cards.is_empty() {
            return Ok(());
        }
        let text = cards::waiting(action, &members::all(tx, action.org).await?).full;
        for card in &action.cards {
            let revised = Outgoing::Revised {
                prompt: card.prompt,
                action: action.id.to_string(),
                text: text.clone(),
                language: action.language,
            };
            self.outbox.send(tx, &card.conversation, revised).await?;
        }
        Ok(())
    }

    async fn rewrite(
        &self,
        tx: &mut Tx,
        action: &Action,
        card: &RoomCard,
        otherwise: Option<String>,
    ) -> Result<()> {
        let rewrite = Outgoing::Decided {
            prompt: card.prompt,
            card: cards::decided(action),
            otherwise,
        };
        self.outbox.send(tx, &card.conversation, rewrite).await
    }
}

/// Makes a card of the requester's prompt, if that is in a group and is none yet. Where a standing
/// YES spared them the prompt, it returns the place that needs a new card.
async fn open_own_prompt(tx: &mut Tx, action: &mut Action) -> Result<Option<Conversation>> {
    let is_first_yes = action.decisions.len() == 1 && action.cards.is_empty();
    let Some(ask) = action.requesters_ask().filter(|_| is_first_yes) else {
        return Ok(None);
    };
    let here = &ask.conversation;
    let Some(place) = here.place.clone().filter(|_| !here.direct) else {
        return Ok(None);
    };
    if matches!(action.standing, Some(StandingNote::Used { .. })) {
        return Ok(Some(Conversation::with_room(here.account.bot, place)));
    }
    let card = RoomCard {
        conversation: here.clone(),
        prompt: ask.prompt,
    };
    waiting::add_card(tx, &card, action.id).await?;
    action.cards.push(card);
    Ok(None)
}
