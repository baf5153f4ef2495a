//! A sum of spending, and how it is shown.

use std::{fmt, iter::Sum};

use assent_core::say;

use crate::money::Usd;

/// The cost of the calls whose price was known, and the number of the other calls. Those are
/// counted so that they are never taken for free ones.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SpendTotal {
    pub cost: Usd,
    pub unpriced_calls: i64,
}

impl SpendTotal {
    /// `None` if there were calls, and nothing is known of what they cost.
    pub fn known_cost(self) -> Option<Usd> {
        Some(self.cost).filter(|cost| *cost > Usd::ZERO || self.unpriced_calls == 0)
    }
}

impl fmt::Display for SpendTotal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.unpriced_calls == 0 {
            return self.cost.fmt(f);
        }
        let unpriced = say::ai::unpriced_calls(self.unpriced_calls);
        match self.known_cost() {
            Some(cost) => say::ai::cost_plus_unpriced(&cost, unpriced).fmt(f),
            None => unpriced.fmt(f),
        }
    }
}

impl Sum for SpendTotal {
    fn sum<I: Iterator<Item = Self>>(totals: I) -> Self {
        totals.fold(Self::default(), |sum, total| Self {
            cost: sum.cost + total.cost,
            unpriced_calls: sum.unpriced_calls + total.unpriced_calls,
        })
    }
}
