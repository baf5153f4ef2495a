//! Statements that go to the database together. The trip there and back costs more than most
//! statements do: over the network to Postgres, and between threads to SQLite.

use assent_base::error::Result;
use sqlx::SqlStr;

use super::{Row, value::Value};

/// SQLite compiles and caches each different batch whole, so a loop must not make ever longer ones.
const MAX_STATEMENTS: usize = 16;

/// One statement, with a value for each of its placeholders.
pub struct Statement {
    pub sql: SqlStr,
    pub values: Vec<Value>,
}

/// How many rows one statement changed, and the rows that it returned.
#[derive(Default)]
pub struct StatementResult {
    pub changed: u64,
    pub rows: Vec<Row>,
}

/// What is done with a deferred statement's result.
pub enum Receiver {
    Ignore,
    /// Keeps it for later.
    Keep(Box<dyn FnOnce(StatementResult) + Send>),
    /// May fail the transaction, which therefore cannot commit in the same round trip.
    Check(Box<dyn FnOnce(StatementResult) -> Result<()> + Send>),
}

/// Statements that are sent in one round trip, and run in order.
#[derive(Default)]
pub struct Batch {
    statements: Vec<Statement>,
    receivers: Receivers,
}

/// One receiver for each deferred statement of a batch.
#[derive(Default)]
pub struct Receivers(Vec<Receiver>);

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.statements.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.statements.len() >= MAX_STATEMENTS
    }

    pub fn has_check(&self) -> bool {
        let mut receivers = self.receivers.0.iter();
        receivers.any(|receiver| matches!(receiver, Receiver::Check(_)))
    }

    /// Adds a statement. Only the last may have no receiver.
    pub fn push(&mut self, statement: Statement, receiver: Option<Receiver>) {
        self.statements.push(statement);
        self.receivers.0.extend(receiver);
    }

    /// Empties the batch, for it to be sent.
    pub fn take(&mut self) -> (Vec<Statement>, Receivers) {
        let taken = std::mem::take(self);
        (taken.statements, taken.receivers)
    }
}

impl Receivers {
    /// Hands each result to its receiver, and returns that of the statement which has none.
    pub fn deliver(self, results: Vec<StatementResult>) -> Result<StatementResult> {
        let mut results = results.into_iter();
        for (receiver, result) in self.0.into_iter().zip(&mut results) {
            match receiver {
                Receiver::Ignore => {}
                Receiver::Keep(keep) => keep(result),
                Receiver::Check(check) => check(result)?,
            }
        }
        Ok(results.last().unwrap_or_default())
    }
}
