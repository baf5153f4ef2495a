//! An amount spent, as people are told it.

use std::{fmt, iter::Sum};

use crate::Usd;

/// The cost of the calls whose price was known, and the number of the others, which must never pass
/// for free ones.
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
        let unpriced = match self.unpriced_calls {
            0 => return self.cost.fmt(f),
            1 => "1 call at an unknown price".to_owned(),
            calls => format!("{calls} calls at an unknown price"),
        };
        match self.known_cost() {
            Some(cost) => write!(f, "{cost} plus {unpriced}"),
            None => f.write_str(&unpriced),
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
