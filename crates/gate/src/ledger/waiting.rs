//! The `waiting` table: which actions each thread has been asked about, and which have an open
//! card in each group.

use assent_adapter::Place;
use assent_base::error::Result;
use assent_core::{
    delivery::{Conversation, ThreadId},
    tenancy::{Member, OrgId},
};
use assent_store::{Reader, Tx};
use jiff::Timestamp;

use super::actions;
use crate::action::{Action, ActionId, Ask, RoomCard, State};

/// The actions that a thread has been asked about, as they were at one moment.
///
/// An action that expired, or that someone else decided, stays here until the person's next
/// message. So a YES that was meant for it is told so, and is never taken for another action's.
pub struct Waiting {
    pub(crate) thread: ThreadId,
    pub(crate) actions: Vec<Action>,
    read_at: Timestamp,
}

impl Waiting {
    pub async fn read(db: &mut impl Reader, thread: ThreadId) -> Result<Self> {
        let actions = actions::in_thread(db, &thread).await?;
        Ok(Self {
            thread,
            actions,
            read_at: db.store().clock().now(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.actions.is_empty()
    }

    /// Oldest first. Some may have ended.
    pub fn actions(&self) -> &[Action] {
        &self.actions
    }

    /// The org of each action, for a caller that must lock them all before it starts.
    pub fn orgs(&self) -> impl Iterator<Item = OrgId> {
        self.actions.iter().map(|action| action.org)
    }

    /// The person's own unanswered request, which holds the thread's slot.
    pub fn own(&self) -> Option<&Action> {
        let mut actions = self.actions.iter();
        actions.find(|action| self.is_own(action) && self.is_open(action))
    }

    /// Whether something waits here besides the person's own unanswered request. A bare answer may
    /// then be meant for the model instead, which only the history can tell.
    pub fn has_other_than_own(&self) -> bool {
        let mut actions = self.actions.iter();
        actions.any(|action| action.state().is_waiting() && !self.is_own(action))
    }

    /// The requests of others that wait for this member's approval here.
    pub fn to_approve<'a>(&'a self, member: &'a Member) -> impl Iterator<Item = &'a Action> {
        let is_for_them = |action: &Action| {
            action.asks_member(member.id)
                && !action.is_requested_by(member.id)
                && !action.has_answered(member.id)
        };
        let actions = self.actions.iter();
        actions.filter(move |action| self.is_open(action) && is_for_them(action))
    }

    fn is_own(&self, action: &Action) -> bool {
        action.state() == State::Parked && action.origin.thread().as_ref() == Some(&self.thread)
    }

    /// Whether the action could still take an answer when this was read.
    pub(crate) fn is_open(&self, action: &Action) -> bool {
        action.is_open_at(self.read_at)
    }

    /// Each action whose prompt was sent to this thread, with the question as it was put here.
    pub(crate) fn asks(&self) -> impl Iterator<Item = (&Action, &Ask)> {
        let actions = self.actions.iter();
        actions.filter_map(|action| Some((action, action.ask_in(&self.thread)?)))
    }
}

pub async fn add(tx: &mut Tx, thread: &ThreadId, action: ActionId) -> Result<()> {
    let sql = "INSERT INTO waiting (thread, action_id) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    tx.sql(sql).bind(thread).bind(action).defer().await
}

pub async fn remove(tx: &mut Tx, thread: &ThreadId, action: ActionId) -> Result<()> {
    let sql = "DELETE FROM waiting WHERE thread = $1 AND action_id = $2";
    tx.sql(sql).bind(thread).bind(action).defer().await
}

/// The actions that have an open card in this conversation's group.
pub async fn with_cards_in(db: &mut impl Reader, here: &Conversation) -> Result<Vec<Action>> {
    match whole_room(here) {
        Some(room) => actions::in_thread(db, &room).await,
        None => Ok(Vec::new()),
    }
}

pub async fn add_card(tx: &mut Tx, card: &RoomCard, action: ActionId) -> Result<()> {
    for thread in threads_of(card) {
        add(tx, &thread, action).await?;
    }
    Ok(())
}

pub async fn remove_card(tx: &mut Tx, card: &RoomCard, action: ActionId) -> Result<()> {
    for thread in threads_of(card) {
        remove(tx, &thread, action).await?;
    }
    Ok(())
}

/// An answer looks a card up by its room, and a send that failed by the thread that it was for.
fn threads_of(card: &RoomCard) -> Vec<ThreadId> {
    let mut threads = Vec::from_iter(whole_room(&card.conversation));
    if card.conversation.is_with_room() {
        threads.push(card.conversation.thread());
    }
    threads.dedup();
    threads
}

fn whole_room(here: &Conversation) -> Option<ThreadId> {
    let room = Place::room(here.group()?);
    Some(Conversation::with_room(here.account.bot, room).thread())
}
