//! Stores what a webhook brought: its entry in the log, its message and its run.

use std::{collections::BTreeMap, time::Duration};

use assent_base::{
    error::Result,
    language::{Language, Localized},
};
use assent_core::{
    delivery::{Conversation, Outbox, Outgoing, sent_prompts::PromptId},
    jobs::{Job, Queue},
    spell,
    tenancy::OrgId,
};
use assent_store::Tx;
use serde::{Deserialize, Serialize};

use super::{
    alerts,
    event::{self, Alert, Event, Payload},
    storm,
};
use crate::{
    log::{self, Cause, NewEntry, Outcome, RunId},
    routine::{Routine, RoutineId, Status},
    say, seen,
    start::{self, Anchor, Run},
};

/// An alert that is neither repeated nor resolved for this long is forgotten.
const FIRING_FOR: Duration = Duration::from_hours(30 * 24);
const LISTED_NAMES: usize = 5;

/// What a request held. An alert counts as one event.
#[derive(Default, Serialize)]
pub struct Accepted {
    pub new: usize,
    pub repeated: usize,
    pub resolved: usize,
}

/// The job that tells an alert's thread of its end. It follows the alert's run, in its lane.
#[derive(Serialize, Deserialize)]
pub struct Resolution {
    pub org: OrgId,
    pub routine: RoutineId,
    pub run: RunId,
    /// The alerts, in words.
    pub names: String,
    pub lasted: Option<Localized>,
    /// How many alerts of that run still fire.
    pub firing: u32,
}

impl Job for Resolution {
    const KIND: &'static str = "routine_resolution";
}

pub struct Intake<'a> {
    pub queue: &'a Queue,
    pub routine: &'a Routine,
    pub to: &'a Conversation,
    /// The language of its room.
    pub language: Language,
}

impl Intake<'_> {
    pub async fn take(&self, tx: &mut Tx, payload: Payload) -> Result<Accepted> {
        let (event, identity) = match payload {
            Payload::Alerts(alerts) => return self.take_alerts(tx, alerts).await,
            Payload::Event { event, identity } => (event, identity),
        };
        let run = Run::new(self.routine, Cause::Event, String::new());
        let routine = self.routine.id;
        let is_new = seen::claim(tx, routine, &identity.key, run.id, identity.keep_for).await?;
        if is_new {
            self.post(tx, run, event).await?;
        }
        Ok(Accepted {
            new: is_new.into(),
            repeated: (!is_new).into(),
            resolved: 0,
        })
    }

    async fn take_alerts(&self, tx: &mut Tx, alerts: Vec<Alert>) -> Result<Accepted> {
        let routine = self.routine.id;
        let run = Run::new(self.routine, Cause::Alert, String::new());
        let mut accepted = Accepted::default();
        let mut new = Vec::new();
        let mut resolved: BTreeMap<RunId, Vec<Alert>> = BTreeMap::new();
        for alert in alerts {
            if alert.is_resolved {
                if let Some(run) = seen::forget(tx, routine, &alert.key).await? {
                    accepted.resolved += 1;
                    resolved.entry(run).or_default().push(alert);
                } else {
                    accepted.repeated += 1;
                }
            } else if self.is_paused() || self.claim(tx, &alert, run.id).await? {
                // While it is paused nothing is claimed, so an alert's next repeat is news.
                accepted.new += 1;
                new.push(alert);
            } else {
                accepted.repeated += 1;
                seen::extend(tx, routine, &alert.key, FIRING_FOR).await?;
            }
        }
        for (run, alerts) in resolved {
            self.resolve(tx, run, &alerts).await?;
        }
        let Some(event) = self.language.scope(|| alerts::firing(&new)) else {
            return Ok(accepted);
        };
        if !self.is_paused() && storm::is_under_way(tx, routine).await? {
            let subjects = new.iter().map(alerts::headline).collect();
            storm::count(tx, self.queue, self.routine, Cause::Alert, subjects).await?;
        } else {
            self.post(tx, run, event).await?;
        }
        Ok(accepted)
    }

    /// Returns whether an alert is news. One that was only counted in a storm is news again once
    /// the storm is over.
    async fn claim(&self, tx: &mut Tx, alert: &Alert, run: RunId) -> Result<bool> {
        let routine = self.routine.id;
        if let Some(earlier) = seen::run_of(tx, routine, &alert.key).await?
            && earlier != run
            && log::alert_run(tx, earlier).await?.is_none()
            && !storm::is_under_way(tx, routine).await?
        {
            seen::forget(tx, routine, &alert.key).await?;
        }
        seen::claim(tx, routine, &alert.key, run, FIRING_FOR).await
    }

    /// A routine that has stopped by itself still posts its events, so that none is lost.
    fn is_paused(&self) -> bool {
        self.routine.status == Status::Paused
    }

    async fn post(&self, tx: &mut Tx, mut run: Run, event: Event) -> Result<()> {
        let routine = self.routine;
        run.subject = event::line(&event.headline);
        if run.cause == Cause::Event {
            let first_detail = event.details.first().map(|it| event::line(it));
            run.subject
                .extend(first_detail.map(|it| format!(" · {it}")));
        }
        if self.is_paused() {
            let why = say::is_paused();
            return log::add_skipped(tx, routine.id, run.cause, &run.subject, why).await;
        }
        if run.cause == Cause::Event && storm::is_under_way(tx, routine.id).await? {
            return storm::count(tx, self.queue, routine, run.cause, vec![run.subject]).await;
        }

        let outcome = match event.data {
            Some(_) => start::admit(tx, routine).await?,
            None => Outcome::Posted,
        };
        let mut text = event.text();
        if outcome == Outcome::OverLimit {
            let why = say::not_looked_into(&routine.name, routine.definition.max_runs);
            text = format!("{text}\n{}", self.language.show(why));
        }
        let id = PromptId::for_new_prompt();
        let message = Outgoing::Announcement { id, text };
        Outbox::new(self.queue).send(tx, self.to, message).await?;
        run.under = Some(Anchor::Announcement(id));
        run.quoted = event.quotes(&format!("the webhook of {}", routine.name));
        run.start(tx, self.queue, routine, self.to, outcome).await
    }

    async fn resolve(&self, tx: &mut Tx, run: RunId, alerts: &[Alert]) -> Result<()> {
        let names = self.language.scope(|| names_of(alerts));
        if !log::alert_run(tx, run)
            .await?
            .is_some_and(|it| it.is_posted)
        {
            // It was only counted, and so is its end.
            let subjects = alerts.iter().map(|alert| alert.name.clone()).collect();
            return storm::count(tx, self.queue, self.routine, Cause::Resolution, subjects).await;
        }
        let entry = NewEntry::new(Cause::Resolution, &names, Outcome::Posted);
        log::add(tx, self.routine.id, &entry).await?;
        let lasted = alerts.iter().filter_map(|alert| alert.lasted).max();
        let resolution = Resolution {
            org: self.routine.org,
            routine: self.routine.id,
            run,
            names,
            lasted: lasted.map(roughly),
            firing: seen::count_firing(tx, run).await?,
        };
        let placement = start::after_run(run, self.to);
        self.queue.enqueue(tx, placement, &resolution).await
    }
}

fn names_of(alerts: &[Alert]) -> String {
    let listed = alerts.iter().take(LISTED_NAMES);
    let mut names: Vec<_> = listed.map(|alert| alert.name.clone()).collect();
    if alerts.len() > LISTED_NAMES {
        names.push(say::and_more(alerts.len() - LISTED_NAMES).into());
    }
    spell::list(&names).into()
}

/// A length of time in words, to the nearest unit of which it has two or more.
fn roughly(time: Duration) -> Localized {
    let seconds = time.as_secs();
    let mut units = [86_400_u64, 3_600, 60].into_iter();
    let unit = units.find(|unit| seconds >= 2 * unit).unwrap_or(1);
    spell::duration(Duration::from_secs((seconds + unit / 2) / unit * unit)).into()
}
