//! Several statements as one text, which SQLite's thread runs in one hand-off.

use assent_base::error::Result;
use futures::TryStreamExt;
use sqlx::{AssertSqlSafe, Either, Executor, SqliteConnection, sqlite::SqliteArguments};

use crate::{
    Row,
    batch::{Statement, StatementResult},
};

/// Runs `opening` and then `statements`, and returns the results of the latter. `opened` is called
/// once all of `opening` has succeeded.
pub async fn run(
    on: &mut SqliteConnection,
    opening: &[&str],
    statements: Vec<Statement>,
    mut opened: impl FnMut(),
) -> Result<Vec<StatementResult>> {
    let mut text = opening.join(";");
    let mut arguments = SqliteArguments::default();
    let mut bound = 0;
    for Statement { sql, values } in statements {
        if !text.is_empty() {
            text.push(';');
        }
        renumber(sql.as_str(), bound, &mut text);
        bound += values.len();
        for value in values {
            value.add_to(&mut arguments)?;
        }
    }

    let mut steps = on.fetch_many(sqlx::query_with(AssertSqlSafe(text), arguments));
    let mut results = Vec::new();
    let mut rows = Vec::new();
    while let Some(step) = steps.try_next().await? {
        match step {
            Either::Left(done) => {
                results.push(StatementResult {
                    changed: done.rows_affected(),
                    rows: std::mem::take(&mut rows),
                });
                if results.len() == opening.len() {
                    opened();
                }
            }
            Either::Right(row) => rows.push(Row::Sqlite(row)),
        }
    }
    Ok(results.into_iter().skip(opening.len()).collect())
}

/// Moves each `$N` past the arguments of earlier statements. No SQL of ours has such a text inside
/// a string.
fn renumber(sql: &str, earlier: usize, into: &mut String) {
    if earlier == 0 {
        return into.push_str(sql);
    }
    let mut pieces = sql.split('$');
    into.extend(pieces.next());
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = piece[..piece.len() - rest.len()].parse::<usize>().ok();
        into.push('$');
        into.extend(number.map(|number| (number + earlier).to_string()));
        into.push_str(rest);
    }
}
