//! A storm: more events than a room can read. They are logged one by one, and posted as a count.

use std::time::Duration;

use assent_base::error::Result;
use assent_core::{
    delivery::{Outbox, Outgoing, sent_prompts::PromptId},
    jobs::{Job, Lease, Placement, Queue, Worker},
    tenancy::{OrgId, orgs},
};
use assent_store::{Store, Tx};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::event::Event;
use crate::{
    log::{self, Cause, Entry, NewEntry, Outcome},
    routine::{Routine, RoutineId},
    say, storage,
};

const MAX_POSTS: u32 = 20;
const MAX_POSTS_WITHIN: Duration = Duration::from_mins(2);
const FIRST_COUNT_AFTER: Duration = Duration::from_secs(5);
const COUNT_EVERY: Duration = Duration::from_secs(30);
const LISTED_EVENTS: usize = 5;

/// The job that posts a count. It comes again for as long as there is something to count.
#[derive(Serialize, Deserialize)]
pub struct PostCount {
    org: OrgId,
    routine: RoutineId,
}

impl Job for PostCount {
    const KIND: &'static str = "routine_count";
}

impl PostCount {
    fn lane(&self) -> String {
        format!("routine count:{}", self.routine)
    }

    async fn enqueue(&self, tx: &mut Tx, queue: &Queue, after: Duration) -> Result<()> {
        let placement = Placement {
            lane: Some(self.lane()),
            host: None,
            not_before: Some(tx.now() + after),
        };
        queue.enqueue(tx, placement, self).await
    }
}

/// Whether the routine has posted as many events as it may for now.
pub async fn is_under_way(tx: &mut Tx, routine: RoutineId) -> Result<bool> {
    Ok(log::count_posted(tx, routine, MAX_POSTS_WITHIN).await? >= MAX_POSTS)
}

/// Logs events for the next count.
pub async fn count(
    tx: &mut Tx,
    queue: &Queue,
    routine: &Routine,
    cause: Cause,
    subjects: Vec<String>,
) -> Result<()> {
    for subject in &subjects {
        let entry = NewEntry::new(cause, subject, Outcome::Counting);
        log::add(tx, routine.id, &entry).await?;
    }
    let job = PostCount {
        org: routine.org,
        routine: routine.id,
    };
    if queue.last::<PostCount>(tx, &job.lane()).await?.is_none() {
        job.enqueue(tx, queue, FIRST_COUNT_AFTER).await?;
    }
    Ok(())
}

pub struct CountPoster {
    pub store: Store,
    pub queue: Queue,
}

#[async_trait]
impl Worker<PostCount> for CountPoster {
    async fn work(&self, job: PostCount, lease: &mut Lease) -> Result<()> {
        let mut tx = self.store.begin().await?;
        orgs::lock(&mut tx, job.org).await?;
        let entries = log::take_uncounted(&mut tx, job.routine).await?;
        if !entries.is_empty()
            && let Some(routine) = storage::get(&mut tx, job.org, job.routine).await?
            && let Some(to) = routine.conversation(&mut tx).await?
        {
            let language = orgs::get(&mut tx, job.org).await?.language;
            let message = Outgoing::Announcement {
                id: PromptId::for_new_prompt(),
                text: language.scope(|| count_text(&routine, &entries)),
            };
            Outbox::new(&self.queue).send(&mut tx, &to, message).await?;
            job.enqueue(&mut tx, &self.queue, COUNT_EVERY).await?;
        }
        lease.finish(tx).await
    }

    /// The events stay in the log, and the next count takes them in.
    async fn give_up(&self, _: PostCount, _: &mut Lease) -> Result<()> {
        Ok(())
    }
}

fn count_text(routine: &Routine, entries: &[Entry]) -> String {
    let is_resolution = |entry: &&Entry| entry.cause == Cause::Resolution;
    let (resolved, new): (Vec<&Entry>, Vec<&Entry>) = entries.iter().partition(is_resolution);
    let headline = match (new.len(), resolved.len()) {
        (new, 0) => say::storm_count(new, &routine.name),
        (0, resolved) => say::storm_resolved(resolved, &routine.name),
        (new, resolved) => say::storm_count_and_resolved(new, resolved, &routine.name),
    };
    let listed = new.iter().take(LISTED_EVENTS);
    let mut details: Vec<_> = listed.map(|entry| entry.subject.clone()).collect();
    if new.len() > LISTED_EVENTS {
        details.push("…".to_owned());
    }
    let count = Event {
        headline: headline.into(),
        details,
        data: None,
    };
    count.text()
}
