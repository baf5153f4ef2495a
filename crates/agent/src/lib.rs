//! The agent: a model, in a loop with the tools that the gate offers.
//!
//! - It holds no power of its own. Every call goes through the gate, and a write comes back as a
//!   step for the caller to park, which ends the turn.
//! - Every request fits the model's context, and holds whole tool calls only.
//! - A turn has a step limit and a deadline. Dropping its future cancels whatever is in flight.
//! - It writes nothing. The caller commits the turn's [`Record`] together with the reply.

mod addresses;
mod attachments;
pub mod briefs;
mod calls;
mod digest;
pub mod history;
mod keywords;
mod prompts;
mod record;
mod roster;
mod run;
mod search;
mod shelf;
mod surface;
#[cfg(test)]
mod tests;
pub mod threads;
mod view;
mod window;

use std::time::Duration;

use assent_adapter::Quote;
use assent_ai::{Ai, AiError};
use assent_base::{config::AgentConfig, error::Result};
use assent_core::{delivery::ThreadId, files::FileId};
use assent_gate::{Caller, Gate, Step};
use assent_knowledge::brands;
use assent_store::Store;
pub use attachments::Attached;
pub use digest::{Digests, skip_due_digests};
pub use prompts::templates;
pub use record::Record;
use roster::Rosters;
use run::{Ending, Halt, Run};
use serde_json::Value;
pub use surface::{Activity, Surface};
use tokio::sync::watch;
pub use view::View;

/// For the supervisor and its specialists together.
const MAX_MODEL_CALLS: usize = 24;
const DEADLINE: Duration = Duration::from_mins(10);

pub struct Agent {
    store: Store,
    ai: Ai,
    gate: Gate,
    config: AgentConfig,
    rosters: Rosters,
    brands: brands::DefaultBrands,
}

pub struct Turn<'a> {
    pub caller: &'a Caller,
    pub thread: &'a ThreadId,
    pub input: Input,
    /// The summary of what waits for this person's YES.
    pub pending: Option<String>,
    /// Is set to the reply so far.
    pub written: watch::Sender<String>,
}

pub enum Input {
    /// The person's own words and files, and other people's words that led up to them.
    Said {
        text: String,
        quoted: Vec<Quote>,
        attached: Vec<Attached>,
    },
    /// What the model asked for was confirmed and has run, so the job may go on.
    Outcome {
        receipt: String,
        results: Vec<Value>,
    },
}

pub struct Answer {
    /// Markdown. What a person said always gets text or a plan, if only to say what went wrong.
    pub text: Option<String>,
    /// The writes to park, as one action.
    pub plan: Vec<Step>,
    /// What reads asked to have sent with the reply. Each must still be looked up for this caller.
    pub files: Vec<FileId>,
    pub record: Record,
    /// The turn failed, and `text` says why.
    pub halted: bool,
}

impl Agent {
    pub fn new(store: Store, ai: Ai, gate: Gate, config: AgentConfig) -> Self {
        Self {
            brands: brands::DefaultBrands::new(&store),
            store,
            ai,
            gate,
            config,
            rosters: Rosters::default(),
        }
    }

    /// Fails only if the store does.
    pub async fn answer(&self, turn: Turn<'_>) -> Result<Answer> {
        self.answer_on(Surface::default(), turn).await
    }

    pub async fn answer_on(&self, surface: Surface, turn: Turn<'_>) -> Result<Answer> {
        let mut run = Run::new(self, &turn).on(surface);
        // Boxed, or `timeout` would hold room for it twice in every waiting turn.
        let ending = self
            .store
            .clock()
            .timeout(DEADLINE, Box::pin(run.play()))
            .await
            .unwrap_or(Err(Halt::Deadline));
        let Run {
            mut record,
            mut remarks,
            files,
            ..
        } = run;
        let is_resume = matches!(turn.input, Input::Outcome { .. });
        let halted = ending.is_err();

        let Ending { text, plan } = match ending {
            Ok(ending) if is_resume && prompts::is_nothing(&ending.text) => Ending {
                text: String::new(),
                ..ending
            },
            Ok(ending) if ending.text.is_empty() && ending.plan.is_empty() => {
                Ending::saying(Halt::Silence)
            }
            Ok(ending) => {
                record.said = Some(ending.text.clone()).filter(|text| !text.is_empty());
                ending
            }
            Err(Halt::Ai(AiError::Internal(error))) => return Err(error),
            Err(halt) => {
                if matches!(halt, Halt::Ai(AiError::Blocked(_))) {
                    // Or the next turn would send it after all.
                    record = Record::note(prompts::WITHHELD);
                }
                Ending::saying(if is_resume {
                    String::new()
                } else {
                    halt.to_string()
                })
            }
        };
        remarks.insert(0, text);
        let text = Some(remarks.join("\n\n").trim().to_owned()).filter(|text| !text.is_empty());
        Ok(Answer {
            text,
            plan,
            files,
            record: record.for_history(),
            halted,
        })
    }
}
