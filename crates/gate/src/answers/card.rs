//! Judges a YES or NO on a card, from someone who has no prompt of their own there. Nothing here
//! writes.
//!
//! A card asks a whole room, so an answer must say which card it means: by its button, its id, a
//! reply that quotes it, or a mention of the bot in the thread under it. A bare answer beside a
//! card answers nothing, not even a prompt of the person's own, and they are asked which they mean.

use assent_adapter::{MessageId, Verdict};
use assent_base::{
    error::{Error, Result},
    language::Localized,
};
use assent_core::{
    delivery::{Conversation, sent_prompts::PromptStatus},
    say,
};
use assent_store::Store;

use super::{
    chat_answer::{AnswerForm, ChatAnswer},
    judge::Judgement,
    sent_prompts::SentPrompts,
};
use crate::{
    action::{Action, RoomCard},
    ledger::{slot, waiting::Waiting},
    wording::prompts,
};

/// Judges one answer against the cards that are open in its group.
pub struct CardJudge<'a> {
    pub store: &'a Store,
    pub sent: &'a SentPrompts,
    pub answer: &'a ChatAnswer<'a>,
    pub waiting: &'a Waiting,
    pub with_cards: &'a [Action],
}

impl<'a> CardJudge<'a> {
    /// Returns `None` if the answer is for no card, or for a prompt of the person's own.
    pub async fn judge(&self) -> Result<Option<Judgement<'a>>> {
        let answer = self.answer;
        let here = answer.conversation;
        let found = match (answer.reply.action, answer.form, here.thread_root()) {
            (Some(id), ..) => self.with_cards.iter().find(|action| action.id == id),
            (None, AnswerForm::Pressed(Some(message)) | AnswerForm::Quoting(message), _) => {
                shown_as(self.sent, self.with_cards, here, message).await?
            }
            (None, AnswerForm::Typed, root) => {
                let above = match root {
                    Some(root) => shown_as(self.sent, self.with_cards, here, &root).await?,
                    None => None,
                };
                let meant = self.could_be_meant(above);
                let is_under_the_only =
                    meant.len() == 1 && above.is_some_and(|it| it.id == meant[0].id);
                if !(answer.mentioned && is_under_the_only) {
                    return Ok(self.ask_which(&meant));
                }
                above
            }
            (None, AnswerForm::Pressed(None) | AnswerForm::InThreadUnder(_), _) => None,
        };
        let Some(action) = found.filter(|it| it.ask_in(&self.waiting.thread).is_none()) else {
            return Ok(None);
        };
        let Some(card) = action.card_in_room_of(here) else {
            return Ok(None);
        };
        Ok(Some(match self.objection(card).await? {
            Some(why) => Judgement::Refused(why),
            None => Judgement::CountsOnCard(action, card),
        }))
    }

    /// The cards in this place, or `above` it, that ask this person. If there are any, their own
    /// request follows.
    fn could_be_meant(&self, above: Option<&Action>) -> Vec<&'a Action> {
        let here = self.answer.conversation;
        let is_near = |action: &Action| {
            action.has_card_at(here) || above.is_some_and(|above| above.id == action.id)
        };
        let mut meant: Vec<_> = self.with_cards.iter().collect();
        meant.retain(|action| is_near(action) && action.card_asks(self.answer.identity));
        if !meant.is_empty() {
            meant.extend(self.waiting.own());
        }
        meant
    }

    fn ask_which(&self, meant: &[&Action]) -> Option<Judgement<'a>> {
        let answer = self.answer;
        if answer.reply.stop.is_some() || (answer.reply.casual && !answer.mentioned) {
            return None;
        }
        let words = match meant {
            [] => return None,
            [only] => Localized::new(say::gate_cards::say_which_card(&only.id)),
            several => Localized::from_fn(|| prompts::which_one(several)),
        };
        Some(Judgement::Refused(words))
    }

    async fn objection(&self, card: &RoomCard) -> Result<Option<Localized>> {
        if self.answer.reply.verdict == Verdict::No {
            return Ok(None);
        }
        // A button is part of the card, so pressing it proves that the card was shown.
        if !matches!(self.answer.form, AnswerForm::Pressed(_)) {
            match self.sent.status_of_card(card).await? {
                PromptStatus::Shown(shown) if self.answer.came_after(&shown) => {}
                _ => return Ok(Some(say::gate_cards::before_the_card().into())),
            }
        }
        match slot::require_redis(self.store).await {
            Ok(()) => Ok(None),
            Err(Error::Redis(_)) => Ok(Some(say::gate_answers::redis_away().into())),
            Err(error) => Err(error),
        }
    }
}

/// The action whose card in this group is that message.
pub async fn shown_as<'a>(
    sent: &SentPrompts,
    actions: &'a [Action],
    here: &Conversation,
    message: &MessageId,
) -> Result<Option<&'a Action>> {
    for action in actions {
        if let Some(card) = action.card_in_room_of(here)
            && let PromptStatus::Shown(shown) = sent.status_of_card(card).await?
            && shown.sent.id == *message
        {
            return Ok(Some(action));
        }
    }
    Ok(None)
}
