//! Budgets that hold.
//!
//! - Under a cap a call first [reserves](meter) its worst case, in one transaction under the org's
//!   budget lock, and settles on what it used. So any number of calls, on any number of nodes, stay
//!   under the cap together.
//! - A call that is cancelled, breaks off or dies with its node is charged what it reserved.
//! - With no cap a call reserves its likely input, so that it is in the [`ledger`] before it
//!   starts.
//! - A call at an unknown price is counted as such, and a [`SpendTotal`] never shows it as free.
//! - A [`FixedCharge`] has a price that is known beforehand, and may take hours.

mod caps;
pub mod ledger;
mod meter;
mod purchase;
mod standing;
mod total;

pub use caps::{Cap, CapChange, InstanceCap, Period, remove_cap, set_cap};
pub(super) use meter::{Budget, Order};
pub use purchase::{FixedCharge, Reservation};
pub use standing::{BudgetStatus, status};
pub use total::SpendTotal;
