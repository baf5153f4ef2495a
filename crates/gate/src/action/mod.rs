//! An action, and the state machine that it moves by. Nothing in this folder does I/O.

mod ask;
mod card;
mod open_to;
mod proposed;
mod record;
mod state;
pub mod state_machine;
mod step;
mod tally;

pub use ask::{Ask, Decision, Person, ReminderKind, StandingNote};
pub use card::RoomCard;
pub use proposed::{Proposed, ProposedKind};
pub use record::{Action, ActionId, MAX_STEPS};
pub use state::State;
pub use step::{Progress, RunReport, Step, is_settings_tool};
pub use tally::{Candidate, Tally, shortage};
