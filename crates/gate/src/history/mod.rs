//! Looking back at actions: [in the ledger](crate::Gate::search), which keeps them for a while, and
//! in the audit log, which keeps them for good. One [`ActionQuery`] serves both.

mod audit_log;
mod filter;
mod origin;
mod row;
mod spreadsheet;

pub use audit_log::ActionLog;
pub use filter::{ActionFilter, ActionQuery, read_outcome};
pub(crate) use origin::record_origin;
pub use row::ActionRow;
