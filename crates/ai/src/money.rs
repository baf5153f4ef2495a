//! Amounts of money and prices of tokens. Amounts are integers, so that sums are exact.

use std::{fmt, str::FromStr};

use assent_base::error::Result;
use assent_store::{FromSql, ToSql};
use serde::{Deserialize, Serialize};

const PER_DOLLAR: i64 = 1_000_000_000;
/// Up to this amount, an `f64` holds every billionth exactly.
const MAX_DOLLARS: f64 = 1_000_000.0;
const TOKENS_PER_PRICE: i128 = 1_000_000;

/// Billionths of a US dollar. In JSON and TOML it is a number of dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "f64", try_from = "f64")]
pub struct Usd(i64);

impl Usd {
    pub const ZERO: Self = Self(0);

    pub fn percent(self, percent: u32) -> Self {
        Self(self.0.saturating_mul(percent.into()) / 100)
    }

    pub const fn from_thousandths(thousandths: i64) -> Self {
        Self(thousandths * (PER_DOLLAR / 1000))
    }

    pub fn times(self, count: u32) -> Self {
        Self(self.0.saturating_mul(count.into()))
    }

    /// Multiplies by `factor`, and rounds to the nearest billionth.
    pub fn scaled(self, factor: f64) -> Self {
        Self((self.0 as f64 * factor).round() as i64)
    }

    /// The amount in dollars to nine places, with no currency sign.
    pub fn exact(self) -> String {
        format!("{}.{:09}", self.0 / PER_DOLLAR, self.0 % PER_DOLLAR)
    }
}

impl schemars::JsonSchema for Usd {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Usd".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({
            "type": "number",
            "minimum": 0,
            "maximum": MAX_DOLLARS,
            "description": "US dollars",
        })
    }
}

impl From<Usd> for f64 {
    fn from(amount: Usd) -> Self {
        amount.0 as f64 / PER_DOLLAR as f64
    }
}

impl TryFrom<f64> for Usd {
    type Error = String;

    fn try_from(dollars: f64) -> Result<Self, String> {
        if !(0.0..=MAX_DOLLARS).contains(&dollars) {
            return Err(format!("an amount is from 0 to {MAX_DOLLARS} US dollars"));
        }
        Ok(Self((dollars * PER_DOLLAR as f64).round() as i64))
    }
}

impl FromStr for Usd {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let bare = typed.to_lowercase().replace("usd", "").replace('$', "");
        let wrong = |_| {
            format!(
                "{typed:?} is not an amount of US dollars; write it like 5 or 0.25, with no commas"
            )
        };
        bare.trim().parse::<f64>().map_err(wrong)?.try_into()
    }
}

/// Shows cents. An amount below a dollar gets more places, so that it does not look like zero.
impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places = match self.0 {
            ..100_000 => 9,
            100_000..PER_DOLLAR => 4,
            _ => 2,
        };
        let text = format!("{:.places$}", f64::from(*self));
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        write!(f, "${whole}.{:0<2}", fraction.trim_end_matches('0'))
    }
}

impl std::ops::Add for Usd {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

/// Saturates at zero.
impl std::ops::Sub for Usd {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0).max(0))
    }
}

impl std::iter::Sum for Usd {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, |sum, amount| sum + amount)
    }
}

impl ToSql for Usd {
    type Raw = i64;

    fn to_sql(&self) -> i64 {
        self.0
    }
}

impl FromSql for Usd {
    type Raw = i64;

    fn from_sql(raw: i64) -> Result<Self> {
        Ok(Self(raw))
    }
}

/// Tokens, as the provider counted them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// All of the input, cached or not.
    pub input: u32,
    pub cache_read: u32,
    pub cache_write: u32,
    /// All of the output, including reasoning.
    pub output: u32,
}

/// Per million tokens. Cached input with no price of its own costs what other input does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub input: Usd,
    pub output: Usd,
    pub cache_read: Option<Usd>,
    pub cache_write: Option<Usd>,
}

impl Price {
    /// The cost of `usage`, rounded up.
    pub fn of(&self, usage: Usage) -> Usd {
        let fresh = usage
            .input
            .saturating_sub(usage.cache_read)
            .saturating_sub(usage.cache_write);
        let parts = [
            (fresh, self.input),
            (usage.cache_read, self.cache_read.unwrap_or(self.input)),
            (usage.cache_write, self.cache_write.unwrap_or(self.input)),
            (usage.output, self.output),
        ];
        let total: i128 = parts
            .iter()
            .map(|(tokens, price)| i128::from(*tokens) * i128::from(price.0))
            .sum();
        let rounded_up = (total + TOKENS_PER_PRICE - 1) / TOKENS_PER_PRICE;
        Usd(rounded_up.try_into().unwrap_or(i64::MAX))
    }

    /// The most that so many tokens can cost, however they are cached.
    pub(crate) fn worst_cost(&self, input: u32, output: u32) -> Usd {
        let dearest = Self {
            input: self.input.max(self.cache_write.unwrap_or_default()),
            ..*self
        };
        dearest.of(Usage {
            input,
            output,
            ..Usage::default()
        })
    }

    /// How many tokens of output `amount` pays for.
    pub(crate) fn affordable_output(&self, amount: Usd) -> u32 {
        let tokens = (i128::from(amount.0) * TOKENS_PER_PRICE).checked_div(self.output.0.into());
        tokens
            .and_then(|tokens| tokens.try_into().ok())
            .unwrap_or(u32::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_read_as_typed_and_shown_as_people_write_them() {
        for (typed, shown) in [
            ("5", "$5.00"),
            (" $0.80 ", "$0.80"),
            ("0.011 USD", "$0.011"),
            ("0.00002", "$0.00002"),
        ] {
            assert_eq!(typed.parse::<Usd>().unwrap().to_string(), shown);
        }
        for typed in ["-1", "1,50", "five", "NaN", "inf", "", "2e9"] {
            assert!(typed.parse::<Usd>().is_err(), "{typed}");
        }
    }

    #[test]
    fn each_kind_of_token_has_its_price() {
        let [input, output, read, write] =
            ["2", "10", "0.2", "2.5"].map(|price| price.parse().unwrap());
        let price = Price {
            input,
            output,
            cache_read: Some(read),
            cache_write: Some(write),
        };
        let usage = Usage {
            input: 1000,
            cache_read: 600,
            cache_write: 300,
            output: 100,
        };
        assert_eq!(price.of(usage).exact(), "0.002070000");
        assert_eq!(price.worst_cost(1000, 100).exact(), "0.003500000");
        assert_eq!(price.affordable_output("0.001".parse().unwrap()), 100);
    }
}
