//! Reads the audit log as one row for each action, in the order in which they were asked for.
//!
//! The log outlives the ledger, and names people as they were named at the time. An action's entries
//! lie apart, so it is read in batches: the first entries of some hundreds of actions, and then the
//! later entries until each of those has ended. Only one batch is in memory.

use std::collections::HashMap;

use assent_base::error::{Error, Result};
use assent_core::{
    audit::{
        AuditEntry,
        search::{self, EntryFilter, Start},
    },
    tenancy::{Org, members, rooms, rooms::NamedRoom},
};
use assent_store::Store;
use futures::{Stream, stream};
use strum::VariantArray;

use super::{
    filter::{ActionFilter, ActionQuery},
    row::{ActionRow, DECIDED, PARKED},
};
use crate::{
    action::{ActionId, State},
    ledger::actions,
    visibility::Visibility,
};

const BATCH: u32 = 500;
const EVENT_PREFIX: &str = "action.";

/// The actions in an org's audit log that fit a filter.
pub struct ActionLog {
    store: Store,
    org: Org,
    filter: ActionFilter,
    rooms: Vec<NamedRoom>,
    visibility: Option<Visibility>,
}

/// The rows of a batch, and how far the log has been read for them.
struct Batch {
    rows: Vec<ActionRow>,
    /// The position of each row that has yet to end.
    open: HashMap<ActionId, usize>,
    read_up_to: i64,
}

impl ActionLog {
    /// `visibility` is the reader's, or `None` for the operator, who sees all that was logged. A
    /// name that the org has never had is refused.
    pub async fn open(
        mut store: &Store,
        org: &Org,
        query: &ActionQuery,
        visibility: Option<Visibility>,
    ) -> Result<Self> {
        let filter = query.read(org, store.clock().now())?;
        require_known(store, org, filter.requester.as_deref()).await?;
        require_known(store, org, filter.approver.as_deref()).await?;
        Ok(Self {
            rooms: rooms::all(&mut store, org.id).await?,
            store: store.clone(),
            org: org.clone(),
            filter,
            visibility,
        })
    }

    /// Every row, oldest first, a batch at a time. A batch may be empty.
    pub fn pages(self) -> impl Stream<Item = Result<Vec<ActionRow>>> {
        stream::try_unfold((self, 0), |(log, after)| async move {
            let batch = log.batch_after(after).await?;
            Ok(batch.map(|(rows, last)| (rows, (log, last))))
        })
    }

    /// Up to `limit` rows whose `entry` is past `after`.
    pub async fn page(&self, mut after: i64, limit: u32) -> Result<Vec<ActionRow>> {
        let mut found = Vec::new();
        while found.len() < limit as usize
            && let Some((rows, last)) = self.batch_after(after).await?
        {
            found.extend(rows);
            after = last;
        }
        found.truncate(limit as usize);
        Ok(found)
    }

    /// The rows that fit among the next actions, and the number of the last first entry that was
    /// read. `None` once there are no more actions.
    async fn batch_after(&self, after: i64) -> Result<Option<(Vec<ActionRow>, i64)>> {
        let requests = EntryFilter {
            period: self.filter.period,
            events: Some(vec![PARKED.to_owned()]),
            ..EntryFilter::default()
        };
        let entries = self.entries(&requests, after).await?;
        let Some(last) = entries.last().map(|entry| entry.seq) else {
            return Ok(None);
        };
        let mut batch = self.begin(entries)?;
        self.follow(&mut batch).await?;
        if !batch.open.is_empty() {
            self.read_states(&mut batch).await?;
            // So that no row has a state that is newer than its approvals.
            self.follow(&mut batch).await?;
        }
        let mut rows = batch.rows;
        rows.retain(|row| self.fits(row));
        for row in &mut rows {
            if row.withheld || !self.shows(row.id).await? {
                row.withhold();
            }
        }
        Ok(Some((rows, last)))
    }

    fn begin(&self, entries: Vec<AuditEntry>) -> Result<Batch> {
        let mut rows = Vec::new();
        let mut open = HashMap::new();
        for entry in entries {
            let row = ActionRow::begin(&entry, &self.rooms, &self.org.timezone)?;
            let tools = row.steps.iter().map(|step| step.tool.as_str());
            if self.filter.fits_tools(tools) {
                open.insert(row.id, rows.len());
                rows.push(row);
            }
        }
        Ok(Batch {
            rows,
            open,
            read_up_to: 0,
        })
    }

    /// Adds decisions and endings to the rows, until all have ended or the log has.
    async fn follow(&self, batch: &mut Batch) -> Result<()> {
        let later = later_entries();
        while let Some(oldest) = batch.open.values().min().copied() {
            let after = batch.read_up_to.max(batch.rows[oldest].entry);
            let entries = self.entries(&later, after).await?;
            for entry in &entries {
                self.add(batch, entry)?;
                batch.read_up_to = entry.seq;
            }
            if entries.len() < BATCH as usize {
                break;
            }
        }
        Ok(())
    }

    fn add(&self, batch: &mut Batch, entry: &AuditEntry) -> Result<()> {
        let id = entry.detail["action"].as_str().unwrap_or_default();
        let id: Option<ActionId> = id.parse().ok();
        let Some(position) = id.and_then(|id| batch.open.get(&id).copied()) else {
            return Ok(());
        };
        let row = &mut batch.rows[position];
        if entry.event == DECIDED {
            return row.add_decision(entry);
        }
        let state = entry.event.trim_start_matches(EVENT_PREFIX).parse();
        row.end(entry, state.map_err(Error::unreadable)?, &self.org.timezone);
        batch.open.remove(&row.id);
        Ok(())
    }

    /// Only the ledger tells whether an action that has no ending in the log waits or runs.
    async fn read_states(&self, batch: &mut Batch) -> Result<()> {
        for row in &mut batch.rows {
            if row.ended_at.is_none() {
                let state = actions::state_of(&self.store, self.org.id, row.id).await?;
                row.outcome = state.unwrap_or(State::Unknown);
            }
        }
        Ok(())
    }

    async fn entries(&self, filter: &EntryFilter, after: i64) -> Result<Vec<AuditEntry>> {
        search::find(&self.store, self.org.id, filter, Start::After(after), BATCH).await
    }

    fn fits(&self, row: &ActionRow) -> bool {
        let approvers = row.approved_by.iter().map(String::as_str);
        self.filter.outcome.is_none_or(|it| it == row.outcome)
            && self.filter.fits_people(row.requester.as_deref(), approvers)
    }

    async fn shows(&self, id: ActionId) -> Result<bool> {
        match &self.visibility {
            Some(visibility) => visibility.shows_in_log(id).await,
            None => Ok(true),
        }
    }
}

fn later_entries() -> EntryFilter {
    let endings = State::VARIANTS.iter().filter(|state| state.has_ended());
    let mut events: Vec<_> = endings.map(|it| format!("{EVENT_PREFIX}{it}")).collect();
    events.push(DECIDED.to_owned());
    EntryFilter {
        events: Some(events),
        ..EntryFilter::default()
    }
}

/// The whole log is searched only for a name that no member has now.
async fn require_known(mut store: &Store, org: &Org, name: Option<&str>) -> Result<()> {
    if let Some(name) = name
        && members::named(&mut store, org, name).await.is_err()
    {
        search::actors_named(store, org, name).await?;
    }
    Ok(())
}
