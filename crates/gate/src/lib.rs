//! The gate: every tool call passes here, and no write runs without its own YES.
//!
//! - [`Gate::call`] checks a call. A read runs at once. A write comes back as a [`Step`], which can
//!   only be parked.
//! - A parked [`Action`] waits in the ledger, and code writes its prompt.
//! - A YES counts only from the person who was asked, where they were asked, and after the prompt.
//!   Policy may ask others to second it, in a direct chat or on its card in a room.
//! - The [`RunAction`] job checks everything again, and runs each step at most once. A step that a
//!   crash cut off is reported as unknown, and never tried again.
//! - After [`Gate::stop`], no further step of the action starts.
//! - Every ending commits together with its audit entry and its receipt.
//!
//! `docs/approvals.md` states these guarantees for those who rely on them.
//!
//! # Where things are
//!
//! [`Gate`] only hands work on. In the order in which a write meets them:
//!
//! | Path | Job |
//! |---|---|
//! | `tool.rs`, `typed.rs` | What a tool is, and how a pack declares one |
//! | `usage/` | A tool as a person types it: reading `billing version=2`, and the usage line |
//! | `pack/` | What a pack of tools brings, and the one list of all packs |
//! | `rules/`, `freeze.rs` | The firewall, policies and the freeze. `policy/storage.rs` stores a policy |
//! | `checks/` | Whether a call is allowed, and who must second it |
//! | `parking.rs` | Makes steps into an action that waits |
//! | `proposal.rs`, `question.rs` | The same for a write that no member asked for, and for a script's question |
//! | `standing.rs` | Whether an earlier YES covers it |
//! | `action/` | The action. `state_machine.rs` decides every change of its state, with no I/O |
//! | `transitions/` | Carries out what the state machine decides, and sends prompts and receipts |
//! | `wording/` | The text of prompts and receipts |
//! | `ledger/` | The SQL and Redis commands that store actions |
//! | `answers/` | Takes a YES or NO. `judge.rs` decides whether one from chat counts |
//! | `expiry.rs`, `cancellation.rs` | Remind, and end an action that has no answer |
//! | `runner/` | Runs an approved action, and shows its progress |
//! | `work_status.rs` | What became of the work that a step left to a job |
//! | `run_view.rs` | A run and its output, as the console and the API show them |
//! | `output/`, `keeper.rs` | Hold what a call prints, and then clean and store it |
//! | `history/` | Finds past actions, and makes a row of each for an auditor |

mod action;
mod answers;
mod caller;
mod cancellation;
mod checks;
mod expiry;
#[cfg(test)]
mod fixtures;
pub mod freeze;
mod gate;
pub mod history;
mod jobs;
mod keeper;
mod ledger;
mod output;
pub mod pack;
mod parking;
mod preview;
mod proposal;
mod question;
mod rules;
mod run_view;
mod runner;
mod schema;
mod secret_names;
mod secrets;
mod standing;
mod time_limit;
mod tool;
mod tool_error;
mod transitions;
pub mod typed;
pub mod usage;
mod visibility;
mod wording;
mod work_status;

pub use action::{Action, ActionId, MAX_STEPS, State, Step};
pub use answers::{AnswerForm, ChatAnswer, MAX_REASON_CHARS, ParsedAnswer};
pub use assent_core::time::when::local_time;
pub use caller::{Caller, Grant, Mode, Writes};
pub use checks::{
    Called, WriteFilter, require_among_tools,
    rights::Rights,
    seconders::{can_be_met, explain_shortage, seconders},
};
pub use expiry::ask_new_seconders;
pub use gate::{FoundActions, Gate};
pub use jobs::{Resume, RunAction};
pub use keeper::attachments;
pub use ledger::{
    recent_runs::REPEAT_WINDOW,
    runs::FAILED_LATELY,
    standing::StandingYes,
    stop_marks::{Stop, Stopped},
    waiting::Waiting,
};
pub use output::{Extent, OpenOutput, Output, Printed};
pub use parking::{HeldChange, ParkRequest, Parking};
pub use preview::{Field, Preview, block};
pub use proposal::{Audience, Proposal};
pub use question::{
    Answer, MAX_SCRIPT_TEXT_CHARS, QuestionOutcome, QuestionTerms, ScriptMessage, question_tool,
};
pub use rules::{condition::alias_key, firewall, policy, rule_check};
pub use run_view::{RunLog, RunView, StepView};
pub use schema::{check_arguments, read_strings, schema_fault};
pub use secret_names::{is_secret_name, secrets_in};
pub use secrets::{REDACTED, Secret, SecretSource, Secrets};
pub use time_limit::{DEFAULT_READ_TIMEOUT, DEFAULT_WRITE_TIMEOUT, MAX_TIMEOUT, parse_timeout};
pub use tool::{
    Call, Done, DryRun, Effect, Guidance, LocalWrite, Owner, Permit, Prepare, Prepared, Read,
    RemoteWrite, Spec, Tool, ToolSource, parse_args,
};
pub use tool_error::{ErrorCode, ToolError, ToolResult};
pub use visibility::Visibility;
pub use wording::{quote_if_imitating, results::ShownRead, running::spell_time};
pub use work_status::{WorkReport, WorkState, WorkStatus};
