//! Statements that go to SQLite together. sqlx runs each connection on a thread of its own, and the
//! trip there and back costs more than most statements do.

use assent_base::error::Result;
use futures::TryStreamExt;
use sqlx::{
    Arguments, AssertSqlSafe, Either, Executor, SqliteConnection,
    sqlite::{SqliteArguments, SqliteRow},
};

/// Each different batch is compiled and cached whole, so a loop must not make ever longer ones.
const MAX_STATEMENTS: usize = 8;

/// Statements that are sent in one round trip, and run in order.
#[derive(Default)]
pub struct Batch {
    text: String,
    arguments: SqliteArguments,
    /// One for each deferred statement.
    checks: Vec<Check>,
}

/// Receives a deferred statement's result. An error fails the whole batch.
pub type Check = Box<dyn FnOnce(StatementResult) -> Result<()> + Send>;

/// How many rows one statement changed, and the rows that it returned.
#[derive(Default)]
pub struct StatementResult {
    pub changed: u64,
    pub rows: Vec<SqliteRow>,
}

impl Batch {
    /// The arguments so far, to which the next statement adds its own.
    pub fn arguments(&self) -> SqliteArguments {
        self.arguments.clone()
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn has_room(&self) -> bool {
        self.checks.len() + 1 < MAX_STATEMENTS
    }

    /// Adds a statement whose outcome goes to `check`. The last may have none, and then
    /// [`run`](Self::run) returns it.
    pub fn push(&mut self, sql: &str, arguments: SqliteArguments, check: Option<Check>) {
        renumber(sql, self.arguments.len(), &mut self.text);
        self.text.push(';');
        self.arguments = arguments;
        self.checks.extend(check);
    }

    /// Runs `opening` and then the batch. `opened` is called once all of `opening` has succeeded.
    pub async fn run(
        self,
        on: &mut SqliteConnection,
        opening: &[&str],
        mut opened: impl FnMut(),
    ) -> Result<StatementResult> {
        let text = [opening, &[&self.text]].concat().join(";");
        let mut steps = on.fetch_many(sqlx::query_with(AssertSqlSafe(text), self.arguments));
        let mut outcomes = Vec::new();
        let mut rows = Vec::new();
        while let Some(step) = steps.try_next().await? {
            match step {
                Either::Left(done) => {
                    outcomes.push(StatementResult {
                        changed: done.rows_affected(),
                        rows: std::mem::take(&mut rows),
                    });
                    if outcomes.len() == opening.len() {
                        opened();
                    }
                }
                Either::Right(row) => rows.push(row),
            }
        }
        let mut outcomes = outcomes.into_iter().skip(opening.len());
        for (check, outcome) in self.checks.into_iter().zip(&mut outcomes) {
            check(outcome)?;
        }
        Ok(outcomes.last().unwrap_or_default())
    }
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
