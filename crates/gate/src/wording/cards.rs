//! The text of a card, which is an action's prompt to a whole room.

use assent_adapter::Verdict;
use assent_core::{delivery::Card, say, tenancy::Member};

use super::{
    prompts::{Reader, card, paragraphs},
    summary::{names_that_said, undo_warning},
};
use crate::action::Action;

/// The card while it waits. `members` are all the org's members.
pub fn waiting(action: &Action, members: &[Member]) -> Card {
    action.language.scope(|| {
        let mut notes = Vec::from_iter(undo_warning(action));
        notes.push(still_needed(action, members));
        notes.push(say::gate_cards::how_to_answer(&action.id).into());
        let question = say::gate::question().to_string();
        let closing = paragraphs(&[&notes.join("\n"), &question]);
        card(action, Reader::of_card(action), &closing)
    })
}

/// The card once it no longer waits.
pub fn decided(action: &Action) -> Card {
    let reader = Reader::of_card(action);
    action
        .language
        .scope(|| card(action, reader, &action.status_line()))
}

/// Who has approved, and who is still needed. `members` are all the org's members.
pub fn still_needed(action: &Action, members: &[Member]) -> String {
    if let Some(proposed) = action.open_proposal() {
        let others = action.quorums.iter().filter(|_| action.is_question());
        let count = 1 + others.map(|quorum| quorum.size).sum::<usize>();
        return say::gate_cards::needs_yes(count, &proposed.open_to.describe(members)).into();
    }
    let mut seconded = members.to_vec();
    let others: Vec<_> = seconded
        .extract_if(.., |member| !action.has_answered(member.id))
        .collect();
    seconded.retain(|member| !action.is_requested_by(member.id));

    let mut sentences: Vec<String> = Vec::new();
    let mut most_missing = 0;
    for quorum in &action.quorums {
        let given = seconded.iter().filter(|one| quorum.of.may_second(one));
        let missing = quorum.size.saturating_sub(given.count());
        if missing > 0 {
            most_missing = most_missing.max(missing);
            let who = quorum.of.describe(&others);
            sentences.push(say::gate_cards::needs_more(missing, &who).into());
        }
    }
    let given = action.decisions.len();
    let names = names_that_said(action, Verdict::Yes);
    let so_far = say::gate_cards::approved_so_far(given, given + most_missing, &names);
    sentences.insert(0, so_far.into());
    sentences.join(" ")
}
