//! From a YES or NO to a decision.
//!
//! | File | Question that it answers |
//! |---|---|
//! | `reply` | Is this whole message a YES or a NO? |
//! | `target` | Which action is it for? |
//! | `judge` | Does it count: from the right person, in the right place, after the prompt? |
//! | `chat`, `console` | What is done with it, in each of the two places where people answer? |
//! | `counted` | What does an answer that counts write down, and which event does it become? |
//!
//! Where there is doubt, nothing runs and the person is asked again.

mod chat;
mod chat_answer;
mod console;
mod counted;
mod judge;
mod reply;
mod sent_prompts;
mod target;

pub use chat::ChatAnswers;
pub use chat_answer::{AnswerForm, ChatAnswer};
pub use console::{CONSOLE, ConsoleAnswers};
pub use counted::CountedAnswer;
pub use reply::{MAX_REASON_CHARS, ParsedAnswer};
