//! Finding entries by their time, their actor and their kind.

use assent_base::{
    error::{Error, Result},
    text::{clip, one_line},
};
use assent_store::Store;
use futures::{Stream, stream};
use schemars::JsonSchema;
use serde::Deserialize;
use sqlx::AssertSqlSafe;

use super::{Actor, AuditEntry, Stored};
use crate::{
    tenancy::{Org, OrgId, members, name_key},
    time::Period,
};

const PAGE: u32 = 500;
const MAX_KIND_CHARS: usize = 64;
const SHOWN_NAME_CHARS: usize = 80;

/// Which entries are wanted, as a person typed it.
#[derive(Default, Deserialize, JsonSchema)]
pub struct EntryQuery {
    /// The first day, in the org's time zone.
    pub since: Option<String>,
    /// The last day, which is included.
    pub until: Option<String>,
    /// Who did it: a member, also one who has been removed, or `operator` or `gateway`.
    pub member: Option<String>,
    /// An event such as `policy.set`, or its first word.
    pub kind: Option<String>,
}

/// Which entries are wanted. The default is all.
#[derive(Clone, Default)]
pub struct EntryFilter {
    pub period: Period,
    /// As they are stored. `None` is anyone.
    pub actors: Option<Vec<String>>,
    /// An event, or its first word.
    pub kind: Option<String>,
    /// `None` is any event.
    pub events: Option<Vec<String>>,
}

/// Where a page of entries starts, and which way it goes.
#[derive(Clone, Copy)]
pub enum Start {
    /// Oldest first, after the entry with this number.
    After(i64),
    /// Newest first, before the entry with this number.
    Before(i64),
}

/// A filter's value, unless it was left blank.
pub fn filled(typed: Option<&String>) -> Option<&str> {
    typed.map(|it| it.trim()).filter(|it| !it.is_empty())
}

impl EntryQuery {
    /// Fails with the cause if a part of it cannot be read.
    pub async fn read(&self, store: &Store, org: &Org) -> Result<EntryFilter> {
        let since = filled(self.since.as_ref());
        let until = filled(self.until.as_ref());
        let mut filter = EntryFilter {
            period: Period::read(since, until, store.clock().now(), &org.timezone)?,
            kind: filled(self.kind.as_ref()).map(clean_kind).transpose()?,
            ..EntryFilter::default()
        };
        if let Some(name) = filled(self.member.as_ref()) {
            filter.actors = Some(actors_named(store, org, name).await?);
        }
        Ok(filter)
    }
}

fn clean_kind(typed: &str) -> Result<String> {
    let kind = name_key(typed);
    let kind = kind.trim_end_matches(['.', '*']);
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._".contains(c);
    if !(1..=MAX_KIND_CHARS).contains(&kind.len()) || !kind.chars().all(is_allowed) {
        return Err(Error::invalid(
            "a kind is an event such as policy.set, or its first word",
        ));
    }
    Ok(kind.to_owned())
}

/// Each spelling under which the log has this name. A name that neither the log nor a member has is
/// refused, so that a typing error does not read as "they did nothing".
pub async fn actors_named(mut store: &Store, org: &Org, typed: &str) -> Result<Vec<String>> {
    let select = store.read("SELECT DISTINCT actor FROM audit_log WHERE org_id = $1");
    let mut actors: Vec<String> = select.bind(org.id).all().await?;
    let key = name_key(typed);
    let as_member = Actor::Member(&key).to_string();
    actors.retain(|actor| [&key, &as_member].contains(&&name_key(actor)));
    if !actors.is_empty() {
        return Ok(actors);
    }
    match members::named(&mut store, org, typed).await {
        Ok(_) => Ok(actors),
        Err(Error::NotFound(_)) => Err(Error::invalid(format!(
            "nobody named {} is a member, or has an entry in the audit log",
            one_line(&clip(typed, SHOWN_NAME_CHARS))
        ))),
        Err(error) => Err(error),
    }
}

/// Up to `limit` entries that fit the filter.
pub async fn find(
    store: &Store,
    org: OrgId,
    filter: &EntryFilter,
    start: Start,
    limit: u32,
) -> Result<Vec<AuditEntry>> {
    let (seq, comparison, order) = match start {
        Start::After(seq) => (seq, ">", "ASC"),
        Start::Before(seq) => (seq, "<", "DESC"),
    };
    let (conditions, values) = filter.conditions(6);
    let sql = format!(
        "SELECT * FROM audit_log
         WHERE org_id = $1 AND seq {comparison} $2 AND at >= $4 AND at < $5 {conditions}
         ORDER BY seq {order} LIMIT $3"
    );
    let mut select = store
        .read(AssertSqlSafe(sql))
        .bind(org)
        .bind(seq)
        .bind(limit)
        .bind(filter.period.start)
        .bind(filter.period.end);
    for value in values {
        select = select.bind(value);
    }
    let rows: Vec<Stored> = select.all().await?;
    let opened = rows.into_iter().map(|row| row.open(store.vault(), org));
    opened.collect()
}

/// Every entry that fits the filter, oldest first, a page at a time.
pub fn pages(
    store: &Store,
    org: OrgId,
    filter: EntryFilter,
) -> impl Stream<Item = Result<Vec<AuditEntry>>> + use<> {
    let first = (store.clone(), filter, 0);
    stream::try_unfold(first, move |(store, filter, after)| async move {
        let entries = find(&store, org, &filter, Start::After(after), PAGE).await?;
        let last = entries.last().map(|entry| entry.seq);
        Ok(last.map(|last| (entries, (store, filter, last))))
    })
}

impl EntryFilter {
    /// The SQL for all but the period, and the values of its placeholders, which are numbered from
    /// `first`.
    fn conditions(&self, first: usize) -> (String, Vec<String>) {
        let mut sql = String::new();
        let mut values = Vec::new();
        if let Some(kind) = &self.kind {
            sql += &format!(" AND (event || '.') LIKE ${first} ESCAPE '!'");
            values.push(format!("{}.%", kind.replace('_', "!_")));
        }
        for (column, choices) in [("actor", &self.actors), ("event", &self.events)] {
            let Some(choices) = choices else { continue };
            // An empty list is no valid SQL, and nothing equals NULL.
            let mut list = "NULL".to_owned();
            for choice in choices {
                list += &format!(", ${}", first + values.len());
                values.push(choice.clone());
            }
            sql += &format!(" AND {column} IN ({list})");
        }
        (sql, values)
    }
}
