//! The record of spending, by org, day, member, provider, model and scope.
//!
//! Settled costs are summed in `ai_spend`, and each reservation is a row of `ai_holds`. The view
//! `ai_charges` combines the two, so a reservation that is never settled stays as the charge.

use assent_base::error::Result;
use assent_core::{audit, tenancy::OrgId};
use assent_store::{Deferred, Query, Reader, Store, Tx, record};
use jiff::{Timestamp, civil::Date};
use serde::Serialize;
use sqlx::AssertSqlSafe;

use super::total::SpendTotal;
use crate::{chat::Usage, money::Usd};

/// The row of the ledger that a cost goes to. A member is named, so that their spending stays on
/// record after they are removed.
pub(super) struct LedgerKey {
    pub org: OrgId,
    pub day: Date,
    pub member: String,
    pub provider: String,
    pub model: String,
    pub scope: String,
}

impl LedgerKey {
    /// Adds one call. Its `cost` is `None` if its price is not known.
    pub async fn charge(&self, tx: &mut Tx, usage: Usage, cost: Option<Usd>) -> Result<()> {
        let upsert = tx.sql(
            "INSERT INTO ai_spend (org_id, day, member, provider, model, scope,
                                   cost, unpriced_calls, calls, input_tokens, output_tokens)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 1, $9, $10)
             ON CONFLICT (org_id, day, member, provider, model, scope) DO UPDATE SET
                 calls = ai_spend.calls + 1,
                 cost = ai_spend.cost + $7,
                 unpriced_calls = ai_spend.unpriced_calls + $8,
                 input_tokens = ai_spend.input_tokens + $9,
                 output_tokens = ai_spend.output_tokens + $10",
        );
        self.bind(upsert, cost)
            .bind(usage.input)
            .bind(usage.output)
            .defer()
            .await
    }

    /// Records a reservation, whose row is its id. It counts as reserved until `held_until`, and as
    /// spent after that.
    pub async fn reserve(
        &self,
        tx: &mut Tx,
        input_tokens: u32,
        cost: Option<Usd>,
        held_until: Timestamp,
    ) -> Result<Deferred> {
        let insert = tx.sql(
            "INSERT INTO ai_holds (org_id, day, member, provider, model, scope,
                                   cost, unpriced_calls, input_tokens, held_until)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
             RETURNING id",
        );
        self.bind(insert, cost)
            .bind(input_tokens)
            .bind(held_until)
            .defer_all()
            .await
    }

    /// Deletes a reservation.
    pub async fn release(&self, tx: &mut Tx, reservation: i64) -> Result<()> {
        let delete = tx.sql("DELETE FROM ai_holds WHERE org_id = $1 AND id = $2");
        delete.bind(self.org).bind(reservation).defer().await
    }

    /// Binds `$1` to `$8`, which both inserts share.
    fn bind<'q>(&self, query: Query<'q>, cost: Option<Usd>) -> Query<'q> {
        query
            .bind(self.org)
            .bind(self.day.to_string())
            .bind(&self.member)
            .bind(&self.provider)
            .bind(&self.model)
            .bind(&self.scope)
            .bind(cost.unwrap_or_default())
            .bind(i64::from(cost.is_none()))
    }
}

/// Takes the org's budget lock until `tx` ends, so that two reservations cannot both count on the
/// same remainder.
pub(super) async fn lock(tx: &mut Tx, org: OrgId) -> Result<()> {
    tx.defer_lock(&format!("budget:{org}")).await
}

/// What a report of spending can be grouped by.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr, clap::ValueEnum)]
#[strum(serialize_all = "lowercase")]
pub enum Column {
    Day,
    Member,
    Provider,
    Model,
    Scope,
}

/// The names of a report's sums, in the order in which they are shown.
pub const FIGURES: [&str; 5] = [
    "calls",
    "input_tokens",
    "output_tokens",
    "cost",
    "unpriced_calls",
];
/// Every [`Column`], in the order in which they are shown.
pub const COLUMNS: [Column; 5] = [
    Column::Day,
    Column::Member,
    Column::Provider,
    Column::Model,
    Column::Scope,
];

record! {
    /// A column that was not asked for is `None`. Scheduled work has an empty member.
    #[derive(Debug, PartialEq, Serialize, schemars::JsonSchema)]
    pub struct Spend {
        pub day: Option<String>,
        pub member: Option<String>,
        pub provider: Option<String>,
        pub model: Option<String>,
        pub scope: Option<String>,
        pub calls: i64,
        pub input_tokens: i64,
        pub output_tokens: i64,
        /// Of the calls whose price was known.
        pub cost: Usd,
        /// How many of the calls were made at an unknown price. They were not free, and `cost` leaves them out.
        pub unpriced_calls: i64,
    }
}

impl Spend {
    pub fn total(&self) -> SpendTotal {
        SpendTotal {
            cost: self.cost,
            unpriced_calls: self.unpriced_calls,
        }
    }

    /// This row's value in a column. It is empty if the report is not grouped by that column.
    pub fn label(&self, column: Column) -> &str {
        let label = match column {
            Column::Day => &self.day,
            Column::Member => &self.member,
            Column::Provider => &self.provider,
            Column::Model => &self.model,
            Column::Scope => &self.scope,
        };
        label.as_deref().unwrap_or_default()
    }
}

/// Reports the spending from one day to another, both included, grouped `by` some columns. Rows are
/// sorted by day, and then by cost with the highest first. A call that is under way counts at what
/// it has reserved.
pub async fn spend(
    store: &Store,
    org: OrgId,
    from: Date,
    to: Date,
    by: &[Column],
) -> Result<Vec<Spend>> {
    let columns = COLUMNS.map(|column| {
        let name: &str = column.into();
        if by.contains(&column) {
            name.to_owned()
        } else {
            format!("CAST(NULL AS TEXT) AS {name}")
        }
    });
    let sums = FIGURES.map(|name| format!("CAST(SUM({name}) AS BIGINT) AS {name}"));
    let columns = columns.join(", ");
    let sums = sums.join(", ");
    let sql = format!(
        "SELECT {columns}, {sums} FROM ai_charges
         WHERE org_id = $1 AND day >= $2 AND day <= $3
         GROUP BY 1, 2, 3, 4, 5
         ORDER BY 1, 9 DESC, 10 DESC, 2, 3, 4, 5"
    );
    store
        .read(AssertSqlSafe(sql))
        .bind(org)
        .bind(from.to_string())
        .bind(to.to_string())
        .all()
        .await
}

/// Writes a report as CSV, with costs in US dollars to nine places. A cost of which nothing is
/// known is left empty.
pub fn as_csv(spend: &[Spend], by: &[Column]) -> Result<Vec<u8>> {
    let header = by.iter().map(<&str>::from).chain(FIGURES);
    let mut rows: Vec<Vec<String>> = vec![header.map(str::to_owned).collect()];
    for row in spend {
        let labels = by.iter().map(|column| row.label(*column).to_owned());
        let figures = [
            row.calls.to_string(),
            row.input_tokens.to_string(),
            row.output_tokens.to_string(),
            row.total().known_cost().map(Usd::exact).unwrap_or_default(),
            row.unpriced_calls.to_string(),
        ];
        rows.push(labels.chain(figures).collect());
    }
    audit::spreadsheet(rows)
}
