//! Moving an SQLite store into Postgres, for `assent migrate-to`.
//!
//! Tables, columns and their order are read from the two schemas, so a new migration needs no
//! change here. The copy is one Postgres transaction: if it fails, that database stays empty.

use std::path::Path;

use assent_base::error::{Error, Result};
use secrecy::SecretString;
use sqlx::{AssertSqlSafe, Connection, PgConnection, query, query_as, query_scalar};

use super::{Reader, Store, Tx, postgres, sqlite::MOVED_FILE};
use crate::record;

const ROWS_AT_ONCE: usize = 500;
/// Tables that describe one database or its running processes, and are not copied.
const LEFT_BEHIND: [&str; 3] = ["_sqlx_migrations", "nodes", "signals"];

const TABLES: &str = "
    SELECT t.relname::text,
           ARRAY(SELECT parent.relname::text
                 FROM pg_constraint c
                 JOIN pg_class parent ON parent.oid = c.confrelid
                 WHERE c.conrelid = t.oid AND parent.oid <> t.oid)
    FROM pg_class t
    JOIN pg_namespace n ON n.oid = t.relnamespace
    WHERE t.relkind = 'r' AND n.nspname = current_schema()
    ORDER BY 1";
const COLUMNS: &str = "SELECT column_name::text, data_type::text, is_identity = 'YES'
                       FROM information_schema.columns
                       WHERE table_schema = current_schema() AND table_name = $1
                         AND is_generated = 'NEVER'";

/// A table in Postgres, and the tables that its foreign keys refer to.
struct Table {
    name: String,
    parents: Vec<String>,
}

struct Column {
    name: String,
    data_type: String,
    /// Postgres numbers its rows from a sequence.
    is_identity: bool,
}

record! {
    /// Up to [`ROWS_AT_ONCE`] rows of a table.
    struct Page {
        /// `None` if there are no more rows.
        last_rowid: Option<i64>,
        rows_as_json: String,
    }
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
        // This transaction writes nothing. It keeps every other process from writing.
        let mut source = self.begin().await?;
        let now = source.now();
        let sql = "SELECT EXISTS (SELECT 1 FROM nodes WHERE expires_at > $1)";
        let is_served: bool = source.sql(sql).bind(now).one().await?;
        if is_served {
            return Err(Error::invalid(
                "stop `assent serve` and `assent chat` first (after a crash, wait 15 seconds)",
            ));
        }

        let mut target = connection.begin().await?;
        let rows = query_as(TABLES).fetch_all(&mut *target).await?;
        let tables = rows
            .into_iter()
            .map(|(name, parents)| Table { name, parents });
        let mut tables = parents_first(tables.collect())?;
        tables.retain(|table| !LEFT_BEHIND.contains(&table.as_str()));
        // Any command that was pointed at the new database has left a data key there, which has
        // sealed nothing.
        query("DELETE FROM data_keys").execute(&mut *target).await?;
        let mut counts = Vec::new();
        for table in tables {
            if let Some(rows) = copy_table(&mut source, &mut target, &table).await? {
                counts.push((table, rows));
            }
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
fn parents_first(mut left: Vec<Table>) -> Result<Vec<String>> {
    let mut ordered = Vec::new();
    while !left.is_empty() {
        let is_ready = |table: &Table| table.parents.iter().all(|name| ordered.contains(name));
        let Some(next) = left.iter().position(is_ready) else {
            return Err(Error::unreadable("tables refer to each other in a circle"));
        };
        ordered.push(left.remove(next).name);
    }
    Ok(ordered)
}

/// Returns how many rows it copied, or `None` if SQLite has no such table.
async fn copy_table(
    source: &mut Tx,
    target: &mut PgConnection,
    table: &str,
) -> Result<Option<u64>> {
    let columns = shared_columns(source, target, table).await?;
    if columns.is_empty() {
        return Ok(None);
    }
    let sql = format!(r#"SELECT EXISTS (SELECT 1 FROM "{table}")"#);
    let has_rows: bool = query_scalar(AssertSqlSafe(sql))
        .fetch_one(&mut *target)
        .await?;
    if has_rows {
        return Err(Error::invalid(format!(
            "that database is in use ({table} has rows); give an empty one"
        )));
    }
    let copied = copy_rows(source, target, table, &columns).await?;
    // Each sequence goes on from the highest number that was copied.
    for Column { name, .. } in columns.iter().filter(|column| column.is_identity) {
        let sql = format!(
            r#"SELECT setval(pg_get_serial_sequence($1, $2), MAX("{name}")) FROM "{table}""#
        );
        query(AssertSqlSafe(sql))
            .bind(table)
            .bind(name)
            .execute(&mut *target)
            .await?;
    }
    Ok(Some(copied))
}

/// The columns that the table has in both databases.
async fn shared_columns(
    source: &mut Tx,
    target: &mut PgConnection,
    table: &str,
) -> Result<Vec<Column>> {
    let select = source.sql("SELECT name FROM pragma_table_info($1)");
    let in_sqlite: Vec<String> = select.bind(table).all().await?;
    let in_postgres = query_as(COLUMNS).bind(table).fetch_all(target).await?;
    Ok(in_postgres
        .into_iter()
        .map(|(name, data_type, is_identity)| Column {
            name,
            data_type,
            is_identity,
        })
        .filter(|column| in_sqlite.contains(&column.name))
        .collect())
}

/// Rows travel as JSON, which SQLite writes and Postgres reads by each column's type.
async fn copy_rows(
    source: &mut Tx,
    target: &mut PgConnection,
    table: &str,
    columns: &[Column],
) -> Result<u64> {
    let names: Vec<_> = columns
        .iter()
        .map(|column| format!(r#""{}""#, column.name))
        .collect();
    let names = names.join(", ");
    let fields: Vec<_> = columns.iter().map(json_field).collect();
    let fields = fields.join(", ");
    let select = format!(
        r#"SELECT MAX(_place) AS last_rowid, json_group_array(json_object({fields})) AS rows_as_json
           FROM (SELECT rowid AS _place, {names} FROM "{table}"
                 WHERE rowid > $1 ORDER BY rowid LIMIT {ROWS_AT_ONCE})"#
    );
    let insert = format!(
        r#"INSERT INTO "{table}" ({names})
           SELECT {names} FROM json_populate_recordset(NULL::"{table}", $1::json)"#
    );
    let mut after = i64::MIN;
    let mut copied = 0;
    loop {
        let page: Page = source
            .sql(AssertSqlSafe(&*select))
            .bind(after)
            .one()
            .await?;
        let Some(last_rowid) = page.last_rowid else {
            return Ok(copied);
        };
        let statement = query(AssertSqlSafe(&*insert)).bind(page.rows_as_json);
        copied += statement.execute(&mut *target).await?.rows_affected();
        after = last_rowid;
    }
}

/// A column's key and value, as arguments of SQLite's `json_object`.
fn json_field(column: &Column) -> String {
    let name = &column.name;
    let value = match column.data_type.as_str() {
        "bytea" => format!(r#"'\x' || hex("{name}")"#),
        // JSON's own form of a number may drop its last digits.
        "double precision" => format!(r#"printf('%!.17g', "{name}")"#),
        _ => format!(r#""{name}""#),
    };
    format!(r#"'{name}', CASE WHEN "{name}" IS NOT NULL THEN {value} END"#)
}
