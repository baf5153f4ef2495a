//! The commands pack: a team's own scripts and endpoints, as tools.
//!
//! - **A value stays a value.** There is no shell. A [`Definition`] is split into its parts when it
//!   is added, and a value is put into one part, once. A value that cannot be is refused.
//! - **Headers stay with their host.** No value is part of a host, and no redirect to another
//!   origin is followed.
//! - **A write is sent once.** Unless it surely did not happen, a failure is `OutcomeUnknown`.
//! - Definitions are sealed. Their credentials are never shown, and are struck from results.
//!
//! | Path | Job |
//! |---|---|
//! | `draft/`, `openapi/` | Make definitions: from what a person typed, and from an API's description |
//! | `definition.rs`, `argument.rs`, `template.rs`, `named_value.rs` | What a definition is |
//! | `program.rs`, `http/` | Put a call's values in their places. `http/send.rs` also sends it |
//! | `process/` | Runs a program |
//! | `tool_sets.rs`, `pack.rs`, `tool.rs` | Store definitions, and offer them to the gate |

mod argument;
mod definition;
mod draft;
mod http;
mod named_value;
mod names;
pub mod openapi;
mod pack;
pub mod process;
mod program;
pub mod say;
mod template;
mod tool;
pub mod tool_sets;

pub use argument::Argument;
pub use definition::{Definition, Target};
pub use draft::{Draft, TypedTarget};
pub use named_value::TypedValue;
pub use names::{clean_import_name, clean_tool_name};
pub use pack::CustomTools;
pub use program::{Program, this_node};
