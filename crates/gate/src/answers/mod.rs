//! From a YES or NO to a decision.
//!
//! | File | Question that it answers |
//! |---|---|
//! | `reply` | Is this whole message a YES or a NO? |
//! | `target` | Which action is it for? |
//! | `judge` | Does it count: in the right place, and after the prompt? |
//! | `card` | The same two questions, for an answer on a card that is open to a room |
//! | `eligibility` | May this person give that answer? |
//! | `chat`, `console` | What is done with it, in each of the two places where people answer? |
//! | `counted` | What does an answer that counts write down, and which event does it become? |
//!
//! Where there is doubt, nothing runs and the person is asked again.

mod card;
mod chat;
mod chat_answer;
mod console;
mod counted;
mod eligibility;
mod judge;
mod reply;
mod sent_prompts;
mod target;
mod translation;

pub use chat::ChatAnswers;
pub use chat_answer::{AnswerForm, ChatAnswer};
pub use console::{CONSOLE, ConsoleAnswers};
pub use counted::CountedAnswer;
pub use reply::{MAX_REASON_CHARS, ParsedAnswer};
