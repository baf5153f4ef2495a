//! How Rust values are stored. Columns are `BIGINT`, `DOUBLE PRECISION`, `BOOLEAN`, `TEXT` or
//! `BYTEA`.

use assent_adapter::{AccountId, MessageId, RoomId, WorkspaceId};
use assent_base::{
    error::{Error, Result},
    language::Language,
};
use jiff::{Timestamp, tz::TimeZone};
use serde::{Serialize, de::DeserializeOwned};
use sqlx::{Arguments, Decode, Encode, Postgres, Sqlite, Type};

/// A placeholder's value. A NULL has a type too, which Postgres needs.
pub enum Value {
    Integer(Option<i64>),
    Real(Option<f64>),
    Boolean(Option<bool>),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
}

impl Value {
    /// Hands the value to either driver.
    pub(super) fn add_to<A: Arguments>(self, arguments: &mut A) -> sqlx::Result<()>
    where
        Option<i64>: Encode<'static, A::Database> + Type<A::Database>,
        Option<f64>: Encode<'static, A::Database> + Type<A::Database>,
        Option<bool>: Encode<'static, A::Database> + Type<A::Database>,
        Option<String>: Encode<'static, A::Database> + Type<A::Database>,
        Option<Vec<u8>>: Encode<'static, A::Database> + Type<A::Database>,
    {
        let added = match self {
            Self::Integer(number) => arguments.add(number),
            Self::Real(number) => arguments.add(number),
            Self::Boolean(flag) => arguments.add(flag),
            Self::Text(text) => arguments.add(text),
            Self::Bytes(bytes) => arguments.add(bytes),
        };
        added.map_err(sqlx::Error::Encode)
    }
}

/// A type that both drivers know.
pub trait Raw:
    'static
    + Sized
    + Type<Sqlite>
    + Type<Postgres>
    + for<'a> Decode<'a, Sqlite>
    + for<'a> Decode<'a, Postgres>
{
    /// `None` is NULL.
    fn value(raw: Option<Self>) -> Value;
}

macro_rules! raw {
    ($type:ty, $variant:ident) => {
        impl Raw for $type {
            fn value(raw: Option<Self>) -> Value {
                Value::$variant(raw)
            }
        }
    };
}

raw!(i64, Integer);
raw!(f64, Real);
raw!(bool, Boolean);
raw!(String, Text);
raw!(Vec<u8>, Bytes);

impl<T: Raw> Raw for Option<T> {
    fn value(raw: Option<Self>) -> Value {
        T::value(raw.flatten())
    }
}

/// A value that can be bound to a placeholder.
pub trait ToSql {
    type Raw: Raw;
    fn to_sql(&self) -> Self::Raw;
}

/// A value that can be read from a column.
pub trait FromSql: Sized {
    type Raw: Raw;
    fn from_sql(raw: Self::Raw) -> Result<Self>;
}

/// Implements both directions for a type, given how it maps to a raw one.
macro_rules! stored_as {
    ($type:ty, $raw:ty, $to:expr, $from:expr) => {
        impl $crate::ToSql for $type {
            type Raw = $raw;
            fn to_sql(&self) -> $raw {
                let to: fn(&Self) -> $raw = $to;
                to(self)
            }
        }

        impl $crate::FromSql for $type {
            type Raw = $raw;
            fn from_sql(raw: $raw) -> assent_base::error::Result<Self> {
                let from: fn($raw) -> assent_base::error::Result<Self> = $from;
                from(raw)
            }
        }
    };
}
pub(super) use stored_as;

/// Stores a type in a `TEXT` column by its `Display` and `FromStr`.
#[macro_export]
macro_rules! stored_as_text {
    ($type:ty) => {
        impl $crate::ToSql for $type {
            type Raw = String;
            fn to_sql(&self) -> String {
                self.to_string()
            }
        }

        impl $crate::FromSql for $type {
            type Raw = String;
            fn from_sql(raw: String) -> assent_base::error::Result<Self> {
                raw.parse().map_err(assent_base::error::Error::unreadable)
            }
        }
    };
}

stored_as! { i64, i64, |number| *number, Ok }
stored_as! {
    u32, i64,
    |number| i64::from(*number),
    |raw| raw.try_into().map_err(Error::unreadable)
}
stored_as! { f64, f64, |number| *number, Ok }
stored_as! { bool, bool, |flag| *flag, Ok }
stored_as! { Vec<u8>, Vec<u8>, Clone::clone, Ok }
stored_as! { String, String, |text| text.as_str().to_sql(), Ok }
stored_as! { AccountId, String, |id| id.as_str().to_sql(), |raw| Ok(Self::new(raw)) }
stored_as! { MessageId, String, |id| id.as_str().to_sql(), |raw| Ok(Self::new(raw)) }
stored_as! { RoomId, String, |id| id.as_str().to_sql(), |raw| Ok(Self::new(raw)) }
stored_as! { WorkspaceId, String, |id| id.as_str().to_sql(), |raw| Ok(Self::new(raw)) }
stored_as! {
    Timestamp, i64,
    |time| time.as_microsecond(),
    |raw| Self::from_microsecond(raw).map_err(Error::unreadable)
}
stored_as! {
    TimeZone, String,
    |zone| zone.iana_name().unwrap_or("UTC").to_owned(),
    |raw| Self::get(&raw).map_err(Error::unreadable)
}
stored_as! {
    Language, String,
    |language| language.tag().to_owned(),
    |raw| Ok(Self::stored(&raw))
}

impl ToSql for str {
    type Raw = String;
    /// Postgres refuses NUL in text.
    fn to_sql(&self) -> String {
        self.replace('\0', "")
    }
}

impl<T: ToSql + ?Sized> ToSql for &T {
    type Raw = T::Raw;
    fn to_sql(&self) -> T::Raw {
        (**self).to_sql()
    }
}

impl<T: ToSql> ToSql for Option<T> {
    type Raw = Option<T::Raw>;
    fn to_sql(&self) -> Self::Raw {
        self.as_ref().map(T::to_sql)
    }
}

impl<T: FromSql> FromSql for Option<T> {
    type Raw = Option<T::Raw>;
    fn from_sql(raw: Self::Raw) -> Result<Self> {
        raw.map(T::from_sql).transpose()
    }
}

/// A value kept as JSON in a `TEXT` column.
#[derive(Clone, Debug, PartialEq)]
pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    type Raw = Option<String>;
    fn to_sql(&self) -> Option<String> {
        serde_json::to_string(&self.0).ok()
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    type Raw = String;
    fn from_sql(raw: String) -> Result<Self> {
        serde_json::from_str(&raw)
            .map(Json)
            .map_err(Error::unreadable)
    }
}

stored_as_text!(jiff::civil::Date);
stored_as_text!(char);
