//! Judges a YES or NO on a card, from someone who has no prompt of their own there. Nothing here
//! writes.
//!
//! A card asks a whole room, so an answer must say which card it means: by its button, its id, a
//! reply that quotes it, or a mention of the bot in the thread under it.

use assent_adapter::{MessageId, Verdict};
use assent_base::error::{Error, Result};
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
        let under = thread_root(here);
        let mut is_bare = false;
        let found = match (answer.reply.action, answer.form, &under) {
            (Some(id), ..) => self.with_cards.iter().find(|action| action.id == id),
            (None, AnswerForm::Pressed(Some(message)) | AnswerForm::Quoting(message), _) => {
                shown_as(self.sent, self.with_cards, here, message).await?
            }
            (None, AnswerForm::Typed, Some(root)) if self.waiting.own().is_none() => {
                is_bare = !answer.mentioned;
                shown_as(self.sent, self.with_cards, here, root).await?
            }
            _ => None,
        };
        let Some(action) = found.filter(|it| it.ask_in(&self.waiting.thread).is_none()) else {
            return Ok(None);
        };
        let Some(card) = action.card_in_room_of(here) else {
            return Ok(None);
        };
        if is_bare {
            let hint = say::gate_cards::say_which_card(&action.id);
            return Ok((!answer.reply.casual).then(|| Judgement::Refused(hint.into())));
        }
        Ok(Some(match self.objection(card).await? {
            Some(why) => Judgement::Refused(why),
            None => Judgement::CountsOnCard(action, card),
        }))
    }

    async fn objection(&self, card: &RoomCard) -> Result<Option<String>> {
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

/// The message under which this conversation's thread was started.
pub fn thread_root(here: &Conversation) -> Option<MessageId> {
    let topic = here.place.as_ref()?.topic.as_ref()?;
    Some(MessageId::new(topic))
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
