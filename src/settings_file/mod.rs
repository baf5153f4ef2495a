//! An org's settings as one TOML file: `assent export` writes it, and `assent apply` makes the org
//! match it.
//!
//! - **All or nothing.** Whatever needs the network is done first, and the rest is one transaction.
//!   A dry run is that same transaction, rolled back.
//! - **The same checks.** Each change goes through the function that its command calls.
//! - **No secret is shown.** An export and a list of changes have `[secret]` in its place. One that
//!   a file leaves out is kept only for the host or the program that it was stored for.
//! - **Nothing private is touched.**
//!
//! | Path | Job |
//! |---|---|
//! | `export.rs`, `apply.rs` | The order in which the sections are read and changed |
//! | `sections/` | Each kind of setting: from what is stored to the file's form, and back |
//! | `secrets/` | Finds and hides secrets, and reads references to them |
//! | `changes.rs` | What changed, and how that is shown |
//! | `source.rs`, `write.rs` | Reads the TOML and finds a key's line; writes it |
//! | `format/`, `fault.rs` | The file's types, and an error at one of its keys |

mod apply;
mod changes;
mod export;
mod fault;
mod format;
mod secrets;
mod sections;
mod source;
mod write;

pub use apply::{Applied, Options, Services, apply};
pub use changes::Change;
pub use export::{Exported, export};
pub use format::schema;
pub use secrets::OwnSettings;
