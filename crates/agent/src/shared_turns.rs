//! What a speaker's model is given of the turns in a shared thread.
//!
//! - Each turn is marked with its speaker's name. A colleague's words are quoted, as data.
//! - Rights are the speaker's own, as they are now. Of a turn that made a call which they may not
//!   make, only the question is left.
//! - A model that has read a result may copy it into later calls. So a later turn that had read such
//!   a turn keeps only its question and its answer, both of which the room saw. So, for
//!   colleagues, does one that had read its speaker's private turns.

use std::collections::HashMap;

use assent_base::error::Result;
use assent_gate::{Caller, Gate, Rights};

use crate::{
    addresses::KnownAddresses,
    history::PastTurn,
    prompts,
    record::{Sources, TurnRecord},
};

/// A thread's history, as one speaker's model may read it.
#[derive(Default)]
pub struct ReadableHistory {
    /// Newest first.
    pub turns: Vec<TurnRecord>,
    /// The results among them, for the new turn's record.
    pub sources: Sources,
    pub has_withheld: bool,
}

/// How much of one shared turn a speaker is given.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    Whole,
    WithoutCalls,
    QuestionOnly,
}

impl ReadableHistory {
    /// `stored` is newest first.
    pub async fn of(gate: &Gate, caller: &Caller, stored: Vec<PastTurn>) -> Result<Self> {
        let mut history = Self::default();
        let is_private = |turn: &PastTurn| turn.speaker.is_none();
        history.sources.had_read_private =
            caller.mode.group().is_some() && stored.iter().any(is_private);
        if stored.iter().all(is_private) {
            history.turns = stored.into_iter().map(|turn| turn.record).collect();
            return Ok(history);
        }
        let rights = gate.rights(caller).await?;
        let mut withheld = HashMap::new();
        for turn in stored.into_iter().rev() {
            let Some(speaker) = turn.speaker else {
                history.turns.push(turn.record);
                continue;
            };
            let mut record = turn.record;
            let is_own = turn.member == caller.member.id;
            let access = access(&rights, is_own, &record.sources, &withheld);
            match access {
                Access::Whole => history.add_source(turn.id, &record),
                Access::WithoutCalls => history.add_answer(turn.id, &record),
                Access::QuestionOnly => {}
            }
            if access != Access::Whole {
                withheld.insert(turn.id, access);
                record.drop_quotes_of_the_bot();
            }
            if is_own {
                record.ask = prompts::own_turn(&speaker, &record.ask);
            } else {
                record.ask = prompts::colleagues_turn(&speaker, &record.ask);
                record.known_addresses.add_untrusted();
            }
            history.turns.extend(cut_to(access, record));
        }
        history.turns.reverse();
        history.has_withheld = !withheld.is_empty();
        Ok(history)
    }

    fn add_answer(&mut self, turn: i64, record: &TurnRecord) {
        let calls = &record.sources.calls;
        if !calls.is_empty() {
            self.sources.earlier_answers.push(turn);
            let tools = calls.iter().map(|call| call.tool.clone());
            self.sources.earlier_tools.extend(tools);
        }
    }

    fn add_source(&mut self, turn: i64, record: &TurnRecord) {
        let sources = &record.sources;
        // A hand-over calls no tool, and can still hold a copy of a result.
        if !sources.calls.is_empty() || !record.rounds.is_empty() {
            self.sources.earlier_turns.push(turn);
            let called = sources.calls.iter().map(|call| &call.tool);
            let tools = called.chain(&sources.earlier_tools).cloned();
            self.sources.earlier_tools.extend(tools);
        }
    }
}

fn access(
    rights: &Rights<'_>,
    is_own: bool,
    sources: &Sources,
    withheld: &HashMap<i64, Access>,
) -> Access {
    if !sources.calls.iter().all(|call| rights.may_make(call)) {
        return Access::QuestionOnly;
    }
    let is_cut = |turn: &i64| withheld.contains_key(turn);
    let lacks_answer = |turn: &i64| withheld.get(turn) == Some(&Access::QuestionOnly);
    let had_read_withheld = sources.earlier_turns.iter().any(is_cut)
        || sources.earlier_answers.iter().any(lacks_answer)
        || !sources.earlier_tools.iter().all(|it| rights.may_use(it));
    if had_read_withheld || (sources.had_read_private && !is_own) {
        Access::WithoutCalls
    } else {
        Access::Whole
    }
}

/// What is left is built from an empty record, so that nothing stays by oversight.
fn cut_to(access: Access, record: TurnRecord) -> Option<TurnRecord> {
    let (ask, said) = match access {
        Access::Whole => return Some(record),
        Access::QuestionOnly if record.sources.is_outcome => return None,
        Access::QuestionOnly => (record.ask + prompts::ANSWER_WITHHELD, None),
        Access::WithoutCalls => (record.ask, record.said),
    };
    Some(TurnRecord {
        ask,
        said,
        known_addresses: KnownAddresses::outside_text(),
        messages: record.messages,
        answered_by: record.answered_by,
        ..TurnRecord::default()
    })
}
