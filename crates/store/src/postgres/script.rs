//! Several statements in one round trip.
//!
//! sqlx waits for each statement that has bound values before it sends the next. So a batch goes as
//! one script of `EXECUTE`s, each of a statement that the connection prepares once. A value is never
//! a part of its statement's SQL. In the script, text and bytes are written in base64, which has no
//! character that could end a literal.

use std::collections::HashMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use futures::TryStreamExt;
use sha2::{Digest, Sha256};
use sqlx::{
    AssertSqlSafe, Either, Executor, PgConnection,
    postgres::{PgArguments, PgQueryResult, PgRow},
};

use crate::{
    Row,
    batch::{Statement, StatementResult},
    value::Value,
};

/// The name under which one connection has prepared each statement.
#[derive(Default)]
pub struct Prepared(HashMap<String, String>);

impl Prepared {
    pub fn count(&self) -> usize {
        self.0.len()
    }
}

/// Runs statements in order, and returns the result of each. After an error, `prepared` may name
/// statements that the connection lacks, so neither may be used again.
pub async fn run(
    on: &mut PgConnection,
    prepared: &mut Prepared,
    statements: Vec<Statement>,
) -> sqlx::Result<Vec<StatementResult>> {
    let statements = match <[Statement; 1]>::try_from(statements) {
        Ok([only]) if !only.values.is_empty() => return run_alone(on, only).await,
        Ok(only) => Vec::from(only),
        Err(several) => several,
    };
    let mut script = Script::default();
    for statement in &statements {
        script.add(statement, prepared);
    }
    let text = AssertSqlSafe(script.commands.join("\n;"));
    let steps = on.fetch_many(sqlx::raw_sql(text)).try_collect().await?;
    let mut wanted = Vec::new();
    for (result, is_wanted) in results_of(steps).into_iter().zip(script.is_wanted) {
        wanted.extend(is_wanted.then_some(result));
    }
    Ok(wanted)
}

/// One statement is one round trip as it is, and its values and rows then travel in binary.
async fn run_alone(on: &mut PgConnection, only: Statement) -> sqlx::Result<Vec<StatementResult>> {
    let mut arguments = PgArguments::default();
    for value in only.values {
        value.add_to(&mut arguments)?;
    }
    let query = sqlx::query_with(only.sql, arguments);
    Ok(results_of(on.fetch_many(query).try_collect().await?))
}

/// Each command sends its rows, and then its count.
fn results_of(steps: Vec<Either<PgQueryResult, PgRow>>) -> Vec<StatementResult> {
    let mut results = Vec::new();
    let mut rows = Vec::new();
    for step in steps {
        match step {
            Either::Left(done) => results.push(StatementResult {
                changed: done.rows_affected(),
                rows: std::mem::take(&mut rows),
            }),
            Either::Right(row) => rows.push(Row::Postgres(row)),
        }
    }
    results
}

#[derive(Default)]
struct Script {
    commands: Vec<String>,
    /// For each command, whether its result is a statement's. That of a `PREPARE` is not.
    is_wanted: Vec<bool>,
}

impl Script {
    fn add(&mut self, statement: &Statement, prepared: &mut Prepared) {
        let sql = statement.sql.as_str();
        // `BEGIN` and its like cannot be prepared, and have no values.
        if statement.values.is_empty() {
            return self.push(sql.to_owned(), true);
        }
        let types: Vec<_> = statement.values.iter().map(type_of).collect();
        let definition = format!("({}) AS {sql}", types.join(", "));
        let name = prepared
            .0
            .entry(definition)
            .or_insert_with_key(|definition| {
                let name = name_of(definition);
                self.push(format!("PREPARE {name} {definition}"), false);
                name
            });
        let literals: Vec<_> = statement.values.iter().map(literal).collect();
        let call = format!("EXECUTE {name} ({})", literals.join(", "));
        self.push(call, true);
    }

    fn push(&mut self, command: String, is_wanted: bool) {
        self.commands.push(command);
        self.is_wanted.push(is_wanted);
    }
}

/// A name means the same statement on every connection. So behind a pooler that swaps connections,
/// a script can fail, but never runs another statement.
fn name_of(definition: &str) -> String {
    format!("assent_{}", hex::encode(&Sha256::digest(definition)[..12]))
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Integer(_) => "BIGINT",
        Value::Real(_) => "DOUBLE PRECISION",
        Value::Boolean(_) => "BOOLEAN",
        Value::Text(_) => "TEXT",
        Value::Bytes(_) => "BYTEA",
    }
}

fn literal(value: &Value) -> String {
    let decoded = |bytes: &[u8]| format!("decode('{}', 'base64')", BASE64_STANDARD.encode(bytes));
    match value {
        Value::Integer(Some(number)) => format!("'{number}'"),
        Value::Real(Some(number)) => format!("'{number:e}'"),
        Value::Boolean(Some(flag)) => flag.to_string(),
        Value::Text(Some(text)) => format!("convert_from({}, 'UTF8')", decoded(text.as_bytes())),
        Value::Bytes(Some(bytes)) => decoded(bytes),
        Value::Integer(None)
        | Value::Real(None)
        | Value::Boolean(None)
        | Value::Text(None)
        | Value::Bytes(None) => "NULL".to_owned(),
    }
}
