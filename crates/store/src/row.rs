//! Reading what a statement returns.

use assent_base::error::Result;
use sqlx::{ColumnIndex, Row as _, postgres::PgRow, sqlite::SqliteRow};

use super::FromSql;

/// One row of a result, from either database.
pub enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

impl Row {
    /// Reads a column, by name or position.
    pub fn get<T: FromSql>(
        &self,
        column: impl ColumnIndex<SqliteRow> + ColumnIndex<PgRow>,
    ) -> Result<T> {
        T::from_sql(match self {
            Self::Sqlite(row) => row.try_get(column)?,
            Self::Postgres(row) => row.try_get(column)?,
        })
    }
}

/// What a row is read into: a single value, a tuple, or a struct declared with `record!`.
pub trait Record: Sized {
    fn read(row: &Row) -> Result<Self>;
}

impl<T: FromSql> Record for T {
    fn read(row: &Row) -> Result<Self> {
        row.get(0)
    }
}

macro_rules! tuple_record {
    ($($type:ident $position:literal),+) => {
        impl<$($type: FromSql),+> Record for ($($type,)+) {
            fn read(row: &Row) -> Result<Self> {
                Ok(($(row.get::<$type>($position)?,)+))
            }
        }
    };
}

tuple_record!(A 0, B 1);
tuple_record!(A 0, B 1, C 2);
tuple_record!(A 0, B 1, C 2, D 3);

/// Declares a struct whose fields are read from the columns of the same names.
#[macro_export]
macro_rules! record {
    ($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $type:ty),+ $(,)?
    }) => {
        $(#[$meta])*
        $vis struct $name {
            $($(#[$field_meta])* $field_vis $field: $type),+
        }

        impl $crate::Record for $name {
            fn read(row: &$crate::Row) -> assent_base::error::Result<Self> {
                Ok(Self { $($field: row.get(stringify!($field))?),+ })
            }
        }
    };
}
