//! Whom an action is open to besides those who have a prompt of their own: as a proposal, and on
//! its cards.

use assent_core::{
    delivery::Conversation,
    tenancy::{Member, MemberId, Role, identity::Identity},
};

use super::{
    ask::Person,
    card::RoomCard,
    proposed::{Proposed, ProposedKind},
    record::Action,
    state::State,
};
use crate::caller::Caller;

impl Action {
    /// Its proposal, for as long as nobody has taken that up.
    pub(crate) fn open_proposal(&self) -> Option<&Proposed> {
        self.proposed.as_ref().filter(|_| self.requester.is_none())
    }

    /// Whether this member's YES would make them its requester, if they may call its tools.
    pub(crate) fn is_proposed_to(&self, member: &Member) -> bool {
        let proposed = self.open_proposal().filter(|_| member.role >= Role::Member);
        proposed.is_some_and(|proposed| proposed.open_to.includes(member))
    }

    pub(crate) fn is_question(&self) -> bool {
        let kind = self.proposed.as_ref().map(|proposed| proposed.kind);
        matches!(kind, Some(ProposedKind::Question { .. }))
    }

    /// Whether it is a question that was asked with one of this member's tokens.
    pub fn is_question_of(&self, member: MemberId) -> bool {
        let owner = Some(member);
        let kind = self.proposed.as_ref().map(|proposed| proposed.kind);
        kind == Some(ProposedKind::Question { owner })
    }

    /// Makes the caller the requester of a proposal, as if they had asked for it there.
    pub(crate) fn take_up(&mut self, caller: &Caller) {
        self.requester = Some(Person::of(&caller.member));
        self.origin = caller.mode.clone();
    }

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
        !self.cards.is_empty() && self.asks_to_second(member)
    }

    /// Whether it waits for a second, and policy names this member for that. Their YES also needs a
    /// linked chat account.
    pub fn asks_to_second(&self, member: &Member) -> bool {
        let mut quorums = self.quorums.iter();
        self.state() == State::Seconding
            && !self.has_answered(member.id)
            && quorums.any(|quorum| quorum.of.may_second(member))
    }

    /// Whether it is a proposal that can be answered only on its card in a room.
    pub fn is_proposed_in_room(&self) -> bool {
        self.open_proposal().is_some() && self.asks.is_empty()
    }
}
