//! What was spent, by org, day, member, provider, model and scope.

use assent_base::error::Result;
use assent_core::{audit, tenancy::OrgId};
use assent_store::{Query, Reader, Store, Tx, record};
use jiff::{Timestamp, civil::Date};
use serde::Serialize;
use sqlx::AssertSqlSafe;

use super::SpendTotal;
use crate::{Usage, Usd};

/// What a charge is put down to. A member is kept by name, so that their spend outlives them.
pub(super) struct Account {
    pub org: OrgId,
    pub day: Date,
    pub member: String,
    pub provider: String,
    pub model: String,
    pub scope: &'static str,
}

impl Account {
    /// A `cost` of `None` is for a call whose price is not known.
    pub async fn charge(&self, tx: &mut Tx, usage: Usage, cost: Option<Usd>) -> Result<()> {
        let upsert = tx.sql(
            "INSERT INTO ai_spend (org_id, day, member, provider, model, scope, cost, \
             unpriced_calls, calls, input_tokens, output_tokens) VALUES ($1, $2, $3, $4, $5, $6, \
             $7, $8, 1, $9, $10) ON CONFLICT (org_id, day, member, provider, model, scope) DO \
             UPDATE SET calls = ai_spend.calls + 1, cost = ai_spend.cost + $7, unpriced_calls = \
             ai_spend.unpriced_calls + $8, input_tokens = ai_spend.input_tokens + $9, \
             output_tokens = ai_spend.output_tokens + $10",
        );
        self.bind(upsert, cost)
            .bind(usage.input)
            .bind(usage.output)
            .run()
            .await
            .map(drop)
    }

    /// Records what a call is charged if it never settles.
    pub async fn hold(
        &self,
        tx: &mut Tx,
        input_tokens: u32,
        cost: Option<Usd>,
        until: Timestamp,
    ) -> Result<i64> {
        let insert = tx.sql(
            "INSERT INTO ai_holds (org_id, day, member, provider, model, scope, cost, \
             unpriced_calls, input_tokens, held_until) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, \
             $9, $10) RETURNING id",
        );
        self.bind(insert, cost)
            .bind(input_tokens)
            .bind(until)
            .one()
            .await
    }

    pub async fn release(&self, tx: &mut Tx, hold: i64) -> Result<()> {
        tx.sql("DELETE FROM ai_holds WHERE org_id = $1 AND id = $2")
            .bind(self.org)
            .bind(hold)
            .run()
            .await
            .map(drop)
    }

    fn bind<'q>(&self, query: Query<'q>, cost: Option<Usd>) -> Query<'q> {
        query
            .bind(self.org)
            .bind(self.day.to_string())
            .bind(&self.member)
            .bind(&self.provider)
            .bind(&self.model)
            .bind(self.scope)
            .bind(cost.unwrap_or_default())
            .bind(i64::from(cost.is_none()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr, clap::ValueEnum)]
#[strum(serialize_all = "lowercase")]
pub enum Column {
    Day,
    Member,
    Provider,
    Model,
    Scope,
}

pub const FIGURES: [&str; 5] = [
    "calls",
    "input_tokens",
    "output_tokens",
    "cost",
    "unpriced_calls",
];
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

/// The spend from one day to another, both included, summed `by` some columns: in order of day, and
/// dearest first. A call under way counts at what it has reserved.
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
        "SELECT {columns}, {sums} FROM ai_charges WHERE org_id = $1 AND day >= $2 AND day <= $3 \
         GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 9 DESC, 10 DESC, 2, 3, 4, 5"
    );
    store
        .read(AssertSqlSafe(sql))
        .bind(org)
        .bind(from.to_string())
        .bind(to.to_string())
        .all()
        .await
}

/// With costs in US dollars, to nine places. A cost of which nothing is known is left empty.
pub fn as_csv(spend: &[Spend], by: &[Column]) -> Result<Vec<u8>> {
    let header = Vec::from_iter(
        by.iter()
            .map(<&str>::from)
            .chain(FIGURES)
            .map(str::to_owned),
    );
    let rows = spend.iter().map(|row| {
        let counts =
            [row.calls, row.input_tokens, row.output_tokens].map(|count| count.to_string());
        let cost = [
            row.total().known_cost().map(Usd::exact).unwrap_or_default(),
            row.unpriced_calls.to_string(),
        ];
        by.iter()
            .map(|column| row.label(*column).to_owned())
            .chain(counts)
            .chain(cost)
            .collect()
    });
    audit::spreadsheet([header].into_iter().chain(rows))
}
