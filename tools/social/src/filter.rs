//! A `WHERE` clause with only the conditions that were asked for, so that the database can pick the
//! index for them.

use std::fmt::Write;

use assent_core::tenancy::OrgId;
use assent_store::{Query, Store};
use jiff::Timestamp;
use sqlx::AssertSqlSafe;

enum Operand {
    Text(String),
    Time(Timestamp),
}

/// Its SQL is all `'static`: what a caller supplies is only ever bound.
pub struct SqlFilter {
    clause: String,
    operands: Vec<Operand>,
}

impl SqlFilter {
    /// `column` holds the org's id.
    pub fn in_org(column: &'static str, org: OrgId) -> Self {
        Self {
            clause: format!("{column} = $1"),
            operands: vec![Operand::Text(org.to_string())],
        }
    }

    pub fn and(&mut self, condition: &'static str) {
        let _ = write!(self.clause, " AND {condition}");
    }

    /// `comparison` lacks its right side: `state =`.
    pub fn text(&mut self, comparison: &'static str, text: impl ToString) {
        let placeholder = self.bind(Operand::Text(text.to_string()));
        let _ = write!(self.clause, " AND {comparison} {placeholder}");
    }

    pub fn time(&mut self, comparison: &'static str, time: Timestamp) {
        let placeholder = self.bind(Operand::Time(time));
        let _ = write!(self.clause, " AND {comparison} {placeholder}");
    }

    /// `values` must not be empty.
    pub fn any_of(
        &mut self,
        column: &'static str,
        values: impl IntoIterator<Item = impl ToString>,
    ) {
        let placeholders: Vec<_> = values
            .into_iter()
            .map(|value| self.bind(Operand::Text(value.to_string())))
            .collect();
        let _ = write!(
            self.clause,
            " AND {column} IN ({})",
            placeholders.join(", ")
        );
    }

    /// The rows that follow one, when the newest come first. `columns` is like `(posted_at, id)`.
    pub fn older_than(&mut self, columns: &'static str, time: Timestamp, id: impl ToString) {
        let time = self.bind(Operand::Time(time));
        let id = self.bind(Operand::Text(id.to_string()));
        let _ = write!(self.clause, " AND {columns} < ({time}, {id})");
    }

    fn bind(&mut self, operand: Operand) -> String {
        self.operands.push(operand);
        format!("${}", self.operands.len())
    }

    /// `select`, this clause, `order`, and at most `limit` rows after the first `skip`.
    pub fn query<'a>(
        &self,
        store: &'a Store,
        select: &'static str,
        order: &'static str,
        limit: u32,
        skip: u32,
    ) -> Query<'a> {
        let clause = &self.clause;
        let next = self.operands.len() + 1;
        let sql = format!(
            "{select} WHERE {clause} {order} LIMIT ${next} OFFSET ${}",
            next + 1
        );
        let mut query = store.read(AssertSqlSafe(sql));
        for operand in &self.operands {
            query = match operand {
                Operand::Text(text) => query.bind(text),
                Operand::Time(time) => query.bind(time),
            };
        }
        query.bind(limit).bind(skip)
    }
}
