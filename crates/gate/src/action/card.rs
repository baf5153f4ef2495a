//! Cards: an action's prompts in rooms, which anyone whom it needs may answer.

use assent_core::{
    delivery::{Conversation, sent_prompts::PromptId},
    tenancy::{Member, identity::Identity},
};
use serde::{Deserialize, Serialize};

use super::{record::Action, state::State};

/// A prompt in a group that is open to more than one person.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RoomCard {
    /// The requester's conversation if the card began as their own prompt, and otherwise one with
    /// the whole room.
    pub conversation: Conversation,
    pub prompt: PromptId,
}

impl RoomCard {
    /// Whether it is in that conversation's group, in whichever of its threads.
    pub fn is_in_room_of(&self, other: &Conversation) -> bool {
        self.conversation.shares_group_with(other)
    }
}

impl Action {
    pub(crate) fn card_in_room_of(&self, conversation: &Conversation) -> Option<&RoomCard> {
        let mut cards = self.cards.iter();
        cards.find(|card| card.is_in_room_of(conversation))
    }

    /// Whether it has a card in the very thread of this conversation, or with it outside any.
    pub(crate) fn has_card_at(&self, here: &Conversation) -> bool {
        let card = self.card_in_room_of(here);
        card.is_some_and(|card| card.conversation.place == here.place)
    }

    /// Whether its card waits for the YES of the member that this account is.
    pub(crate) fn card_asks(&self, identity: &Identity) -> bool {
        let member = identity.in_org(self.org);
        member.is_some_and(|it| self.card_asks_to_second(it) || self.is_proposed_to(it))
    }

    /// Whether its card asks for this member's approval, besides the requester's.
    pub(crate) fn card_asks_to_second(&self, member: &Member) -> bool {
        let mut quorums = self.quorums.iter();
        self.state() == State::Seconding
            && !self.cards.is_empty()
            && !self.has_answered(member.id)
            && quorums.any(|quorum| quorum.of.may_second(member))
    }
}
