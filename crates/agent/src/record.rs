//! One turn, as later turns remember it.

use std::collections::BTreeSet;

use assent_adapter::MessageId;
use assent_ai::{Message, Reply, estimate_tokens};
use assent_gate::Call;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{addresses::KnownAddresses, oversized::abridge, prompts};

/// How much of each message, result and call is remembered once its turn is over.
pub(super) const REMEMBERED_TOKENS: usize = 4_000;
/// More is kept of an answer, since the next message often asks for a change to it.
const REMEMBERED_ANSWER_TOKENS: usize = 16_000;

/// What was asked, called and answered in one turn. It is stored, so its fields keep their names.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TurnRecord {
    /// The user message that began it.
    pub(super) ask: String,
    /// The person's words alone, if `ask` also quotes the bot, and so may repeat a result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) own_words: Option<String>,
    pub(super) rounds: Vec<Round>,
    /// The model's last words, if it had any.
    pub(super) said: Option<String>,
    #[serde(rename = "given", default = "KnownAddresses::outside_text")]
    pub(super) known_addresses: KnownAddresses,
    /// The chat messages whose files the model was given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) messages_with_files: Vec<MessageId>,
    /// The chat messages whose words `ask` holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) messages: Vec<MessageId>,
    #[serde(default, skip_serializing_if = "Sources::is_empty")]
    pub(super) sources: Sources,
    /// The supervisor or the specialist that ended it. The next turn starts with that one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) answered_by: Option<String>,
    /// How many turns its thread had had. A note does not know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) turns_before: Option<usize>,
}

/// The tools' results that a turn may hold, which decide who is given it in a shared thread.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Sources {
    /// The calls that it made, or was told the outcome of.
    pub calls: Vec<Call>,
    /// Its `ask` is such an outcome, and not a person's words.
    pub is_outcome: bool,
    /// The shared turns whose results its model had read, and so may have copied into its own
    /// calls.
    pub earlier_turns: Vec<i64>,
    /// The shared turns of which it had read only the answer, which may repeat their results.
    pub earlier_answers: Vec<i64>,
    /// The tools behind those turns, which can still be judged once the turns are gone.
    pub earlier_tools: BTreeSet<String>,
    /// Its model had read turns of its speaker's that are not shared.
    pub had_read_private: bool,
}

impl Sources {
    fn is_empty(&self) -> bool {
        self.calls.is_empty()
            && self.earlier_turns.is_empty()
            && self.earlier_answers.is_empty()
            && !self.had_read_private
    }
}

/// A reply that calls tools, with a result for each call. They are kept and dropped together.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Round {
    pub reply: Reply,
    pub results: Vec<String>,
    pub audience: ShownTo,
}

/// Who is shown a round. A model imitates the calls that it sees, so each sees those of the tools
/// that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum ShownTo {
    Supervisor,
    /// The specialists, and the flat agent.
    Workers,
    All,
}

impl TurnRecord {
    /// A turn in which no model spoke, and that only tells later ones of something.
    pub(super) fn note(text: &str) -> Self {
        Self {
            ask: prompts::note(text),
            known_addresses: KnownAddresses::outside_text(),
            ..Self::default()
        }
        .for_history()
    }

    /// Marks it as one that begins with the outcome of these calls. In a shared thread, only a
    /// speaker who may make them all is given any of it.
    #[must_use]
    pub fn about(mut self, calls: &[Call]) -> Self {
        self.sources.calls.extend_from_slice(calls);
        self.sources.is_outcome |= !calls.is_empty();
        self
    }

    /// Leaves only the person's own words of a question that quoted the bot.
    pub(super) fn drop_quotes_of_the_bot(&mut self) {
        if let Some(words) = self.own_words.take() {
            self.ask = words;
            self.messages.clear();
        }
    }

    /// Cuts it down to what is worth sending again with every later turn.
    pub(super) fn for_history(mut self) -> Self {
        self.known_addresses = self.known_addresses.trimmed();
        if estimate_tokens(&self.ask) > REMEMBERED_TOKENS {
            // Some of them are cut out, so a later turn must quote them again.
            self.messages.clear();
        }
        self.ask = abridge(self.ask, REMEMBERED_TOKENS);
        self.own_words = self.own_words.map(|it| abridge(it, REMEMBERED_TOKENS));
        self.said = self
            .said
            .map(|said| abridge(said, REMEMBERED_ANSWER_TOKENS));
        for round in &mut self.rounds {
            round.reply.thinking.take_if(|it| !it.outlives_its_turn());
            round.abridge(REMEMBERED_TOKENS);
        }
        self
    }
}

impl Round {
    pub fn is_for(&self, audience: ShownTo) -> bool {
        self.audience == audience || self.audience == ShownTo::All
    }

    /// Cuts each part of it down to about `tokens`.
    pub fn abridge(&mut self, tokens: usize) {
        for text in self.results.iter_mut().chain([&mut self.reply.text]) {
            *text = abridge(std::mem::take(text), tokens);
        }
        // Thinking may be signed, so it is kept whole or not at all.
        self.reply.thinking.take_if(|it| it.tokens() > tokens);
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
