//! Chooses the chat messages that a turn quotes, so that the model is given each of them once.

use std::collections::HashSet;

use assent_adapter::{MessageId, Quote};
use assent_ai::Message;
use assent_base::text::clip;

use crate::{attachments::Attached, record::TurnRecord, window::MAX_HISTORY_TOKENS};

const MAX_QUOTES: usize = 20;
/// Enough to tell the model which of the messages that it has is meant.
const REFERENCE_CHARS: usize = 100;
/// How much of one of the bot's own messages is looked for in its history.
const OPENING_LETTERS: usize = 60;

/// The chat messages that a model has through its history.
pub struct GivenMessages<'a> {
    /// The latest turns, which are surely shown whole. What older ones quoted is quoted again.
    turns: &'a [TurnRecord],
    ids: HashSet<&'a MessageId>,
}

impl<'a> GivenMessages<'a> {
    /// `history` is newest first, and `input` is how many tokens the model takes.
    pub fn new(history: &'a [TurnRecord], input: usize) -> Self {
        let room = MAX_HISTORY_TOKENS.min(input / 3);
        let mut tokens = 0;
        let is_whole = |turn: &&TurnRecord| {
            tokens += tokens_of(turn);
            tokens <= room
        };
        let turns = &history[..history.iter().take_while(is_whole).count()];
        let ids = turns.iter().flat_map(|turn| &turn.messages).collect();
        Self { turns, ids }
    }

    /// Those of a thread's messages that are new to the model, or whose files come with this turn.
    pub fn new_among(&self, thread: &[Quote], attached: &[Attached]) -> Vec<Quote> {
        let brings_file = |quote: &Quote| {
            quote.id.is_some() && attached.iter().any(|file| file.message == quote.id)
        };
        let mut new = thread.to_vec();
        new.retain(|quote| !self.has_id_of(quote) || brings_file(quote));
        if new.iter().any(|quote| quote.ours) {
            // A reply is sent after its turn is stored, so its id is unknown. Its words tell.
            let own_words = self.own_words();
            new.retain(|quote| !quote.ours || !own_words.contains(&opening(&quote.text)));
        }
        new
    }

    /// A message that the person points at is always named, but only by its start if the model has
    /// the rest.
    pub fn reference_to(&self, quote: &Quote) -> Quote {
        let is_given = self.has_id_of(quote)
            || (quote.ours && quote.id.is_some() && self.has_answer(&quote.text));
        let mut quote = quote.clone();
        // The words of a recording are added to its quote, and may be new.
        if is_given && quote.attachments.is_empty() {
            quote.text = clip(&quote.text, REFERENCE_CHARS);
        }
        quote
    }

    fn has_id_of(&self, quote: &Quote) -> bool {
        quote.id.as_ref().is_some_and(|id| self.ids.contains(id))
    }

    fn has_answer(&self, text: &str) -> bool {
        let quoted: String = letters(text).collect();
        let mut answers = self.turns.iter().filter_map(|turn| turn.said.as_deref());
        answers.any(|said| letters(said).collect::<String>().contains(&quoted))
    }

    /// The letters of the model's answers, and of the receipts that it was told of.
    fn own_words(&self) -> String {
        let mut words = String::new();
        for turn in self.turns {
            let receipt = turn.sources.is_outcome.then_some(&turn.ask);
            for text in receipt.into_iter().chain(&turn.said) {
                words.extend(letters(text));
            }
        }
        words
    }
}

/// Keeps the first quote, which may be the thread's root, and the latest.
pub fn keep_within_limit(quotes: &mut Vec<Quote>) {
    quotes.retain(|quote| !quote.text.trim().is_empty());
    if quotes.len() > MAX_QUOTES {
        quotes.drain(1..=quotes.len() - MAX_QUOTES);
    }
}

fn tokens_of(turn: &TurnRecord) -> usize {
    let rounds = turn.rounds.iter().flat_map(|round| round.messages());
    let texts = turn.said.iter().chain([&turn.ask]).map(Message::user);
    rounds.chain(texts).map(|message| message.tokens()).sum()
}

fn opening(text: &str) -> String {
    letters(text).take(OPENING_LETTERS).collect()
}

/// What is left of a text whichever markup it is written in.
fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| c.is_alphanumeric())
}
