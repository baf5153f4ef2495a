//! One turn, as later turns remember it.

use assent_ai::{Message, Reply, estimate_tokens};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{addresses::Given, prompts, shelf::abridge};

/// How much of each message, result and call is remembered once its turn is over.
const REMEMBERED_TOKENS: usize = 4_000;
/// More is kept of an answer, since the next message often asks for a change to it.
const REMEMBERED_ANSWER_TOKENS: usize = 16_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// The user message that began it.
    pub(super) ask: String,
    pub(super) rounds: Vec<Round>,
    pub(super) said: Option<String>,
    #[serde(default = "Given::outside_text")]
    pub(super) given: Given,
}

/// A reply that calls tools, with a result for each call. They are kept and dropped together.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Round {
    pub reply: Reply,
    pub results: Vec<String>,
    pub audience: Audience,
}

/// Who is shown a round. A model imitates the calls that it sees, so each sees those of the tools
/// that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Audience {
    Supervisor,
    /// The specialists, and the flat agent.
    Workers,
    All,
}

impl Record {
    pub(super) fn note(text: &str) -> Self {
        Self {
            ask: prompts::note(text),
            given: Given::outside_text(),
            ..Self::default()
        }
        .for_history()
    }

    pub(super) fn for_history(mut self) -> Self {
        self.given = self.given.trimmed();
        self.ask = abridge(self.ask, REMEMBERED_TOKENS);
        self.said = self
            .said
            .map(|said| abridge(said, REMEMBERED_ANSWER_TOKENS));
        for round in &mut self.rounds {
            round.reply.thinking = None;
            round.abridge(REMEMBERED_TOKENS);
        }
        self
    }
}

impl Round {
    pub fn is_for(&self, audience: Audience) -> bool {
        self.audience == audience || self.audience == Audience::All
    }

    /// Cuts each part of it down to about `tokens`.
    pub fn abridge(&mut self, tokens: usize) {
        for text in self.results.iter_mut().chain([&mut self.reply.text]) {
            *text = abridge(std::mem::take(text), tokens);
        }
        for call in self
            .reply
            .tool_calls
            .iter_mut()
            .filter(|call| estimate_tokens(&call.arguments) > tokens)
        {
            call.arguments =
                json!({ "abridged": abridge(std::mem::take(&mut call.arguments), tokens) })
                    .to_string();
        }
    }

    pub fn messages(&self) -> impl Iterator<Item = Message> {
        let results = self.reply.tool_calls.iter().zip(&self.results);
        let results = results.map(|(call, result)| Message::result_of(call, result));
        std::iter::once(Message::Assistant(self.reply.clone())).chain(results)
    }
}
