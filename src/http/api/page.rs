//! Every list comes a page at a time. A cursor names the last item seen, so changes between pages
//! skip nothing.

use axum::Json;
use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    ApiResult, Code,
    operation::{Input, Query, RawRequest},
};

const DEFAULT_LIMIT: u32 = 50;
const MAX_LIMIT: u32 = 200;

#[derive(Deserialize, JsonSchema)]
pub struct Paging {
    /// 50, if it is left out.
    #[schemars(range(min = 1, max = MAX_LIMIT))]
    limit: Option<u32>,
    /// The `next` of the page before.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub struct Page<T> {
    items: Vec<T>,
    /// The cursor for the next page. Null on the last.
    next: Option<String>,
}

impl Input for Paging {
    fn read(raw: &RawRequest) -> ApiResult<Self> {
        Query::read(raw).map(|Query(paging)| paging)
    }

    fn describe(operation: &mut Value, schemas: &mut SchemaGenerator) {
        Query::<Self>::describe(operation, schemas);
    }
}

impl<T> Page<T> {
    /// For a source that knows where its next page starts.
    pub fn new(items: Vec<T>, next: Option<impl ToString>) -> Json<Self> {
        let next = next.map(|cursor| cursor.to_string());
        Json(Self { items, next })
    }
}

impl Paging {
    pub fn limit(&self) -> ApiResult<u32> {
        match self.limit.unwrap_or(DEFAULT_LIMIT) {
            limit @ 1..=MAX_LIMIT => Ok(limit),
            _ => Err(Code::InvalidArguments.because(format!("limit is from 1 to {MAX_LIMIT}"))),
        }
    }

    /// How many to ask the store for: one more than fits, which shows whether another page follows.
    pub fn to_fetch(&self) -> ApiResult<u32> {
        Ok(self.limit()? + 1)
    }

    pub fn cursor<T: std::str::FromStr>(&self) -> ApiResult<Option<T>> {
        let cursor = self
            .cursor
            .as_deref()
            .filter(|cursor| !cursor.is_empty())
            .map(str::parse)
            .transpose();
        cursor.map_err(|_| {
            Code::InvalidArguments.because("cursor must be the `next` of an earlier page")
        })
    }

    /// A page of what follows the cursor.
    pub fn of_fetched<T>(
        &self,
        mut items: Vec<T>,
        key: impl Fn(&T) -> String,
    ) -> ApiResult<Json<Page<T>>> {
        let limit = self.limit()? as usize;
        let next = items.get(limit).and(items.get(limit - 1)).map(key);
        items.truncate(limit);
        Ok(Json(Page { items, next }))
    }

    /// A page of a whole list, in the order of its keys.
    pub fn of_all<T>(
        &self,
        mut items: Vec<T>,
        key: impl Fn(&T) -> String,
    ) -> ApiResult<Json<Page<T>>> {
        items.retain(|item| {
            self.cursor
                .as_ref()
                .is_none_or(|cursor| key(item) > *cursor)
        });
        items.sort_by_cached_key(&key);
        self.of_fetched(items, key)
    }
}
