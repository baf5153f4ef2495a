//! Caps on spending, and the record of what was spent.
//!
//! - Under a cap, a call first reserves its worst cost, in one transaction under the org's budget
//!   lock, and afterwards settles on what it used. So any number of calls, on any number of nodes,
//!   stay under the cap together.
//! - A call that is cancelled, breaks off or dies with its node is charged what it reserved.
//! - With no cap, a call reserves the cost of its likely input, so that it is in the [`ledger`]
//!   before it starts.
//! - A call at an unknown price is counted as such, and a [`SpendTotal`] never shows it as free.
//! - Other paid work counts against the same caps as a [`FixedCharge`].
//! - Admins are alerted once in a period when a limit is nearly spent, and once when it is spent.

mod alerts;
mod caps;
mod fixed_charge;
pub mod ledger;
mod meter;
mod status;
mod total;

pub use caps::{InstanceCap, remove_cap, replace_cap_in, set_cap};
pub use fixed_charge::{FixedCharge, Reservation};
pub(crate) use meter::{Budget, PlannedCall};
pub use status::{BudgetStatus, status};
pub use total::SpendTotal;

pub use crate::settings::{Cap, CapChange, Period};
