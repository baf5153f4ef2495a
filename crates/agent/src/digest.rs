//! The weekly digest: a run that nobody watches, and that so cannot write.
//!
//! A row claims each org's week, so it is written once on any number of nodes. Its text commits
//! together with its messages, so a send that is tried again never asks the model again.

use std::{sync::Arc, time::Duration};

use assent_ai::AiError;
use assent_base::error::Result;
use assent_core::{
    delivery::{Outbox, Outgoing, ThreadId},
    jobs::{Job, Lease, Placement, Queue, Worker},
    tenancy::{Member, Org, OrgId, members, orgs},
};
use assent_gate::{Caller, Mode, quote_if_imitating};
use assent_social::{
    notify,
    notify::{Addressee, Topic},
};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use jiff::{Timestamp, ToSpan, civil::Weekday};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::{
    Agent, Input, Turn, history,
    run::{Halt, Run},
};

const HOUR: i8 = 7;
const AT_ONCE: usize = 2;
const MAX_STEPS: usize = 10;
const DEADLINE: Duration = Duration::from_mins(5);
const TOOLS: [&str; 4] = [
    "analyticsOverview",
    "recommendations",
    "commentsInbox",
    "bestTime",
];

#[derive(Clone)]
pub struct Digests {
    agent: Arc<Agent>,
    queue: Queue,
}

#[derive(Serialize, Deserialize)]
pub struct Digest {
    org: OrgId,
    week: String,
}

impl Job for Digest {
    const KIND: &'static str = "digest";
}

impl Digest {
    fn due(org: &Org, now: Timestamp) -> Option<Self> {
        let local = org.timezone.to_datetime(now);
        let is_due = local.weekday() == Weekday::Monday && local.hour() >= HOUR;
        is_due.then(|| Self {
            org: org.id,
            week: local.strftime("%G-W%V").to_string(),
        })
    }
}

/// For a restored backup, which does not know whether they were sent.
pub async fn skip_due_digests(tx: &mut Tx, queue: &Queue) -> Result<()> {
    queue.take_all::<Digest>(tx, None).await?;
    let now = tx.now();
    for due in orgs::all(tx)
        .await?
        .iter()
        .filter_map(|org| Digest::due(org, now))
    {
        let claim =
            tx.sql("INSERT INTO digests (org_id, week) VALUES ($1, $2) ON CONFLICT DO NOTHING");
        claim.bind(due.org).bind(due.week).run().await?;
    }
    tx.sql("UPDATE digests SET outcome = 'restored' WHERE outcome IS NULL")
        .run()
        .await
        .map(drop)
}

/// Why there is no digest.
#[derive(strum::Display)]
#[strum(serialize_all = "snake_case")]
enum Skipped {
    NoOptIn,
    AiNotConfigured,
    BudgetExceeded,
    Timeout,
    Failed,
}

impl Digests {
    pub fn new(agent: Agent, queue: &Queue) -> Self {
        Self {
            agent: Arc::new(agent),
            queue: queue.clone(),
        }
    }

    /// Starts the digest of each org whose Monday morning has come.
    pub async fn tend(&self) -> Result<()> {
        let mut store = &self.agent.store;
        for (position, org) in orgs::all(&mut store).await?.into_iter().enumerate() {
            let Some(job) = Digest::due(&org, store.clock().now()) else {
                continue;
            };
            let claimed =
                store.read("SELECT EXISTS (SELECT 1 FROM digests WHERE org_id = $1 AND week = $2)");
            if claimed.bind(org.id).bind(&job.week).one().await? {
                continue;
            }
            let mut tx = store.begin().await?;
            let claim =
                tx.sql("INSERT INTO digests (org_id, week) VALUES ($1, $2) ON CONFLICT DO NOTHING");
            if claim.bind(org.id).bind(&job.week).run().await? == 1 {
                let route = Placement {
                    lane: Some(format!("digest:{}", position % AT_ONCE)),
                    ..Placement::default()
                };
                self.queue.enqueue(&mut tx, route, &job).await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }

    async fn write(&self, job: &Digest, readers: &[Caller]) -> Result<Result<String, Skipped>> {
        let (agent, Some(caller)) = (&*self.agent, readers.first()) else {
            return Ok(Err(Skipped::NoOptIn));
        };
        // All get the same text, so it draws only on what each of them may read.
        let mut tools = agent.gate.offered(caller).await?;
        for reader in readers {
            let theirs = agent.gate.offered(reader).await?;
            tools.retain(|tool| {
                TOOLS.contains(&tool.name()) && theirs.iter().any(|it| it.name() == tool.name())
            });
        }
        let today = caller.member.org.today(agent.store.clock().now());
        let [first, last] = [7, 1].map(|days| today.saturating_sub(days.days()));
        let text = format!(
            "Write the team's weekly social media digest; nobody can answer you, so ask nothing. \
             Look up last week ({first} to {last}) with your tools. Give two or three sentences \
             on last week, two to four themes for the coming week, and a few posts (channel, \
             time, angle) under the heading Suggestions. Use only figures that a tool gave, and \
             say so where there are none."
        );
        let input = Input::Said {
            text,
            quoted: Vec::new(),
            attached: Vec::new(),
        };
        let thread = &ThreadId::named(&format!("digest:{}", job.week));
        let turn = Turn {
            caller,
            thread,
            input,
            pending: None,
            written: watch::Sender::default(),
        };
        let mut run = Run::new(agent, &turn);
        let roster = agent.rosters.get(&tools);
        Ok(
            match agent
                .store
                .clock()
                .timeout(DEADLINE, run.play_alone(&roster, MAX_STEPS))
                .await
            {
                Some(Ok(ending)) => Some(ending.text)
                    .filter(|text| !text.is_empty())
                    .ok_or(Skipped::Failed),
                Some(Err(Halt::Ai(AiError::Internal(error)))) => return Err(error),
                Some(Err(Halt::Disabled | Halt::Ai(AiError::Off { .. }))) => {
                    Err(Skipped::AiNotConfigured)
                }
                Some(Err(Halt::Ai(
                    AiError::OrgBudgetExceeded(_) | AiError::ProviderBudgetExceeded(_),
                ))) => Err(Skipped::BudgetExceeded),
                Some(Err(_)) => Err(Skipped::Failed),
                None => Err(Skipped::Timeout),
            },
        )
    }

    async fn send(&self, tx: &mut Tx, reader: &Caller, text: &str) -> Result<()> {
        let Member { id, org, .. } = &reader.member;
        let gate = &self.agent.gate;
        let Some(to) = Addressee {
            org: org.id,
            member: *id,
            conversation: None,
        }
        .reach(tx)
        .await?
        else {
            return Ok(());
        };
        let markdown = format!(
            "**Weekly digest for {}**\n\n{}",
            org.name,
            quote_if_imitating(text)
        );
        history::note(
            tx,
            reader,
            &to.thread(),
            &format!("They were sent this digest: {}", serde_json::json!(text)),
        )
        .await?;
        Outbox::new(&self.queue)
            .send(
                tx,
                &to,
                Outgoing::Reply {
                    markdown,
                    draft: None,
                },
            )
            .await?;
        // A model has spoken, so a prompt that waits there must have the last word.
        gate.ask_again(tx, &gate.waiting(to.thread()).await?, None)
            .await
    }

    async fn end(
        &self,
        job: &Digest,
        readers: &[Caller],
        written: Result<String, Skipped>,
        lease: &mut Lease,
    ) -> Result<()> {
        let outcome = written
            .as_ref()
            .map_or_else(Skipped::to_string, |_| "sent".to_owned());
        tracing::info!(org = %job.org, week = job.week, outcome, "the weekly digest");
        let mut tx = self.agent.store.begin().await?;
        orgs::lock(&mut tx, job.org).await?;
        let update =
            tx.sql("UPDATE digests SET outcome = $3, text = $4 WHERE org_id = $1 AND week = $2");
        update
            .bind(job.org)
            .bind(&job.week)
            .bind(outcome)
            .bind(written.as_ref().ok())
            .run()
            .await?;
        if let Ok(text) = &written {
            for reader in readers {
                self.send(&mut tx, reader, text).await?;
            }
        }
        lease.finish(tx).await
    }
}

#[async_trait]
impl Worker<Digest> for Digests {
    async fn work(&self, job: Digest, lease: &mut Lease) -> Result<()> {
        let mut store = &self.agent.store;
        let subscribers = notify::subscribers(&mut store, job.org, Topic::Digest).await?;
        let members = members::all(&mut store, job.org)
            .await?
            .into_iter()
            .filter(|member| subscribers.contains(&member.id));
        let readers = Vec::from_iter(members.map(|member| Caller {
            member: Member {
                timezone: None,
                ..member
            },
            mode: Mode::Headless,
        }));
        let written = self.write(&job, &readers).await?;
        self.end(&job, &readers, written, lease).await
    }

    async fn give_up(&self, job: Digest, lease: &mut Lease) -> Result<()> {
        self.end(&job, &[], Err(Skipped::Failed), lease).await
    }
}
