//! What a turn starts from besides its own message: earlier turns, quoted messages, and notes.

use assent_adapter::Quote;
use assent_ai::Capacity;
use assent_base::error::Result;
use assent_core::delivery::Conversation;

use crate::{
    history, prompts,
    quoting::{GivenMessages, keep_within_limit},
    services::Services,
    shared_turns::ReadableHistory,
    turn::{Input, Surface, Turn},
    turn_state::TurnState,
};

/// Notes are paid for at every call, so they are bounded however large the context.
const MAX_NOTE_CHARS: usize = 6_000;

/// Fills in the state's history, and the messages that are quoted beyond it.
pub async fn thread(
    services: &Services,
    turn: &Turn<'_>,
    capacity: Capacity,
    state: &mut TurnState,
) -> Result<()> {
    let mut readable = ReadableHistory::default();
    if !matches!(turn.surface, Surface::Unattended { .. }) {
        let stored = history::load(&services.store, turn.caller, turn.thread.clone()).await?;
        state.record.turns_before = Some(history::count_of(&stored));
        readable = ReadableHistory::of(&services.gate, turn.caller, stored).await?;
    }
    state.quotes = quotes(services, turn, capacity, &readable).await?;

    let record = &mut state.record;
    let quoted = state.quotes.iter().filter_map(|quote| quote.id.clone());
    record.messages = quoted.chain(turn.chat.message.clone()).collect();
    record.sources = readable.sources;
    if let Input::Said { text, .. } = &turn.input
        && turn.caller.mode.group().is_some()
        && state.quotes.iter().any(|quote| quote.ours)
    {
        record.own_words = Some(prompts::said(None, "", text.clone()));
    }
    for earlier in &readable.turns {
        record
            .known_addresses
            .inherit_from(&earlier.known_addresses);
    }
    state.history = readable.turns;
    Ok(())
}

async fn quotes(
    services: &Services,
    turn: &Turn<'_>,
    capacity: Capacity,
    history: &ReadableHistory,
) -> Result<Vec<Quote>> {
    let Input::Said {
        quoted, attached, ..
    } = &turn.input
    else {
        return Ok(Vec::new());
    };
    if quoted.is_empty() && turn.chat.thread_so_far.is_empty() {
        return Ok(Vec::new());
    }
    let given = GivenMessages::new(&history.turns, capacity.input);
    let mut quotes = given.new_among(&turn.chat.thread_so_far, attached);

    // The platform would hand back the very answers that history keeps from this speaker.
    let root = turn
        .caller
        .conversation()
        .and_then(Conversation::thread_root);
    let is_own_reply = |quote: &Quote| quote.ours && (root.is_none() || quote.id != root);
    let org = turn.caller.org();
    if quotes.iter().any(is_own_reply)
        && (history.has_withheld
            || history::is_used_by_another_org(&services.store, org, &turn.thread).await?)
    {
        quotes.retain(|quote| !is_own_reply(quote));
    }

    quotes.extend(quoted.iter().map(|quote| given.reference_to(quote)));
    keep_within_limit(&mut quotes);
    Ok(quotes)
}

/// The room's name and the packs' notes, to follow the situation. It may be empty.
pub async fn surroundings(
    services: &Services,
    turn: &Turn<'_>,
    capacity: Capacity,
    state: &mut TurnState,
) -> Result<String> {
    let group = services.gate.group_settings(turn.caller).await?;
    let name = group.as_ref().and_then(|group| group.name.as_deref());
    let mut text = name.map(prompts::room_name).unwrap_or_default();

    let max_chars = MAX_NOTE_CHARS.min(capacity.input / 4);
    let notes = services.inventory.notes(turn.caller, max_chars).await?;
    // Each had a person's YES, so its addresses are as good as that person's own.
    for note in &notes {
        state.record.known_addresses.add_outside(note);
    }
    if !notes.is_empty() {
        text.push_str(&prompts::notes(&notes));
    }
    Ok(text)
}
