//! Moving the embedded store into Postgres. Tables, columns and their order come from the schemas
//! themselves.

use std::path::Path;

use assent_base::error::{Error, Result};
use secrecy::SecretString;
use sqlx::{AssertSqlSafe, Connection, PgConnection, query, query_as, query_scalar};

use super::{Reader, Store, Tx, postgres};

/// Left in the data folder, since the old and the new store must never both be served: each would
/// run what is due.
const MOVED_FILE: &str = "moved-to-postgres";
const ROWS_AT_ONCE: usize = 500;
/// Each database's own, and of no use to the other.
const LEFT_BEHIND: [&str; 3] = ["_sqlx_migrations", "nodes", "signals"];

const TABLES: &str = "SELECT t.relname::text, ARRAY(SELECT parent.relname::text FROM \
                      pg_constraint c JOIN pg_class parent ON parent.oid = c.confrelid WHERE \
                      c.conrelid = t.oid AND parent.oid <> t.oid) FROM pg_class t JOIN \
                      pg_namespace n ON n.oid = t.relnamespace WHERE t.relkind = 'r' AND \
                      n.nspname = current_schema() ORDER BY 1";
const COLUMNS: &str = "SELECT column_name::text, data_type::text, is_identity = 'YES' FROM \
                       information_schema.columns WHERE table_schema = current_schema() AND \
                       table_name = $1 AND is_generated = 'NEVER'";

pub(super) fn refuse_if_moved(folder: &Path) -> Result<()> {
    let marker = folder.join(MOVED_FILE);
    if !marker.exists() {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "this store has moved to Postgres: set ASSENT_DATABASE_URL. (To go back to the old copy, \
         delete {}.)",
        marker.display()
    )))
}

impl Store {
    /// Copies every row into an unused Postgres database, in one transaction. Returns each table's
    /// count.
    pub async fn move_to_postgres(
        &self,
        folder: &Path,
        url: &SecretString,
    ) -> Result<Vec<(String, u64)>> {
        if self.is_shared() {
            return Err(Error::invalid(
                "this store is already in Postgres; unset ASSENT_DATABASE_URL to move SQLite's",
            ));
        }
        let (_, mut connection) = postgres::connect(url, self.0.migrations).await?;
        // It writes nothing, and keeps every other process from writing.
        let mut source = self.begin().await?;
        let now = source.now();
        if source
            .sql("SELECT EXISTS (SELECT 1 FROM nodes WHERE expires_at > $1)")
            .bind(now)
            .one()
            .await?
        {
            return Err(Error::invalid(
                "stop `assent serve` and `assent chat` first (after a crash, wait 15 seconds)",
            ));
        }

        let mut target = connection.begin().await?;
        let tables = parents_first(query_as(TABLES).fetch_all(&mut *target).await?)?;
        // Any command that was pointed at the new database has left a data key there, which has
        // sealed nothing.
        query("DELETE FROM data_keys").execute(&mut *target).await?;
        let mut counts = Vec::new();
        for table in tables
            .into_iter()
            .filter(|table| !LEFT_BEHIND.contains(&table.as_str()))
        {
            let rows = copy_table(&mut source, &mut target, &table).await?;
            counts.extend(rows.map(|rows| (table, rows)));
        }
        target.commit().await?;
        std::fs::write(
            folder.join(MOVED_FILE),
            "`assent migrate-to` moved assent.db into Postgres.\n",
        )?;
        Ok(counts)
    }
}

/// Orders tables so that each comes after those that it refers to.
fn parents_first(mut left: Vec<(String, Vec<String>)>) -> Result<Vec<String>> {
    let mut ordered = Vec::new();
    while !left.is_empty() {
        let next = left
            .iter()
            .position(|(_, parents)| parents.iter().all(|parent| ordered.contains(parent)));
        ordered.push(
            left.remove(
                next.ok_or_else(|| Error::unreadable("tables refer to each other in a circle"))?,
            )
            .0,
        );
    }
    Ok(ordered)
}

/// Rows travel as JSON, which SQLite writes and Postgres reads by each column's type. `None`:
/// SQLite has no such table.
async fn copy_table(
    source: &mut Tx,
    target: &mut PgConnection,
    table: &str,
) -> Result<Option<u64>> {
    let known: Vec<String> = source
        .sql("SELECT name FROM pragma_table_info($1)")
        .bind(table)
        .all()
        .await?;
    let mut columns: Vec<(String, String, bool)> = query_as(COLUMNS)
        .bind(table)
        .fetch_all(&mut *target)
        .await?;
    columns.retain(|(name, ..)| known.contains(name));
    if columns.is_empty() {
        return Ok(None);
    }
    let in_use = query_scalar(AssertSqlSafe(format!(
        r#"SELECT EXISTS (SELECT 1 FROM "{table}")"#
    )));
    if in_use.fetch_one(&mut *target).await? {
        return Err(Error::invalid(format!(
            "that database is in use ({table} has rows); give an empty one"
        )));
    }

    let names = columns
        .iter()
        .map(|(name, ..)| format!(r#""{name}""#))
        .collect::<Vec<_>>()
        .join(", ");
    let fields = columns
        .iter()
        .map(|(name, kind, _)| json_field(name, kind))
        .collect::<Vec<_>>()
        .join(", ");
    let select = format!(
        r#"SELECT MAX(_place), json_group_array(json_object({fields}))
           FROM (SELECT rowid AS _place, {names} FROM "{table}" WHERE rowid > $1 ORDER BY rowid LIMIT {ROWS_AT_ONCE})"#
    );
    let insert = format!(
        r#"INSERT INTO "{table}" ({names}) SELECT {names} FROM json_populate_recordset(NULL::"{table}", $1::json)"#
    );
    let mut after = i64::MIN;
    let mut copied = 0;
    while let (Some(last), rows) = source
        .sql(AssertSqlSafe(&*select))
        .bind(after)
        .one::<(_, String)>()
        .await?
    {
        copied += query(AssertSqlSafe(&*insert))
            .bind(rows)
            .execute(&mut *target)
            .await?
            .rows_affected();
        after = last;
    }

    for (name, ..) in columns
        .iter()
        .filter(|(.., numbers_itself)| *numbers_itself)
    {
        let go_on = format!(
            r#"SELECT setval(pg_get_serial_sequence($1, $2), MAX("{name}")) FROM "{table}""#
        );
        query(AssertSqlSafe(go_on))
            .bind(table)
            .bind(name)
            .execute(&mut *target)
            .await?;
    }
    Ok(Some(copied))
}

fn json_field(name: &str, kind: &str) -> String {
    let value = match kind {
        "bytea" => format!(r#"'\x' || hex("{name}")"#),
        // JSON's own form of a number may drop its last digits.
        "double precision" => format!(r#"printf('%!.17g', "{name}")"#),
        _ => format!(r#""{name}""#),
    };
    format!(r#"'{name}', CASE WHEN "{name}" IS NOT NULL THEN {value} END"#)
}
