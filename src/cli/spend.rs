//! `assent spend`: what an org has spent on models.

use anyhow::{Result, ensure};
use assent_ai::budget::{
    SpendTotal, ledger,
    ledger::{Column, FIGURES, Spend},
};
use assent_store::Store;
use jiff::civil::Date;
use serde_json::json;

use super::{OrgFlag, Report};

#[derive(clap::Args)]
pub struct Command {
    /// What to sum by, with commas between
    #[arg(
        long,
        value_enum,
        ignore_case = true,
        value_delimiter = ',',
        default_value = "member,provider,model,scope"
    )]
    by: Vec<Column>,
    /// The first day, as YYYY-MM-DD in the org's time zone [default: the first of the month]
    #[arg(long, value_name = "DAY")]
    from: Option<Date>,
    /// The last day [default: today]
    #[arg(long, value_name = "DAY")]
    to: Option<Date>,
    /// Write CSV, with costs in US dollars to nine places
    #[arg(long)]
    csv: bool,
    #[command(flatten)]
    org: OrgFlag,
}

impl Command {
    pub async fn run(self, store: &Store) -> Result<Report> {
        let org = self.org.resolve(store).await?;
        let to = self.to.unwrap_or_else(|| org.today(store.clock().now()));
        let from = self.from.unwrap_or(to.first_of_month());
        ensure!(from <= to, "--from {from} is after {to}");
        let spend = ledger::spend(store, org.id, from, to, &self.by).await?;
        // The table's cost says this in words.
        let figures = FIGURES
            .into_iter()
            .filter(|figure| *figure != "unpriced_calls");
        let columns: Vec<&str> = self
            .by
            .iter()
            .map(|column| column.into())
            .chain(figures)
            .collect();
        if self.csv {
            return Ok(Report::new(
                json!(spend),
                String::from_utf8(ledger::as_csv(&spend, &self.by)?)?.trim_end(),
            ));
        }
        let shown = spend.iter().map(|row| {
            let mut shown = json!(row);
            shown["cost"] = row.total().to_string().into();
            shown
        });
        let table = Report::table(shown.collect(), &columns, "No calls.").text;
        let total: SpendTotal = spend.iter().map(Spend::total).sum();
        Ok(Report::new(
            json!(spend),
            format!("{table}\n{total} in all, from {from} to {to}."),
        ))
    }
}
