//! The weekly digest: a run that nobody watches, and that so cannot write.
//!
//! Its text commits together with its messages, so a send that is tried again never asks the model
//! again.

mod schedule;

use std::{sync::Arc, time::Duration};

use assent_agent::{Agent, Input, Surface, Turn, TurnError, history};
use assent_ai::AiError;
use assent_base::error::Result;
use assent_core::{
    delivery::{Outbox, Outgoing, ThreadId},
    jobs::{Lease, Queue, Runner, Worker, timers},
    tenancy::{Member, members, orgs},
};
use assent_gate::{Caller, Gate, Mode, pack::Pack, quote_if_imitating};
use assent_store::{Reader, Store, Tx};
use async_trait::async_trait;
use jiff::ToSpan;
use schedule::{Digest, TimedDigests};
pub(crate) use schedule::{set_timer, skip_due};

use crate::{
    notify::{self, Addressee, Topic},
    say,
};

const RETRY_AFTER: Duration = Duration::from_mins(1);
const MAX_MODEL_CALLS: usize = 10;
const DEADLINE: Duration = Duration::from_mins(5);
const TOOLS: [&str; 4] = [
    "analyticsOverview",
    "recommendations",
    "commentsInbox",
    "bestTime",
];

/// Writes and sends the digests. It is a pack of its own because it needs the agent, which is made
/// from the packs that have tools.
#[derive(Clone)]
pub struct Digests {
    pub store: Store,
    pub queue: Queue,
    pub gate: Gate,
    pub agent: Arc<Agent>,
    /// Whether this node starts digests. It finishes those that others have started either way.
    pub is_enabled: bool,
}

#[async_trait]
impl Pack for Digests {
    fn register_jobs(&self, runner: &mut Runner) {
        runner.register::<Digest>(self.clone());
        let timed = TimedDigests {
            queue: self.queue.clone(),
            is_enabled: self.is_enabled,
        };
        timers::register(runner, &self.store, timed);
    }

    async fn run_in_background(&self) {
        while self.is_enabled
            && let Err(error) = schedule::set_timers(&self.store, &self.queue).await
        {
            tracing::warn!(%error, "could not schedule the weekly digests");
            self.store.clock().sleep(RETRY_AFTER).await;
        }
    }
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
    async fn write(&self, job: &Digest, readers: &[Caller]) -> Result<Result<String, Skipped>> {
        let Some(caller) = readers.first() else {
            return Ok(Err(Skipped::NoOptIn));
        };
        // All get the same text, so it draws only on what each of them may read.
        let mut tools = self.gate.offered(caller).await?;
        for reader in readers {
            let theirs = self.gate.offered(reader).await?;
            tools.retain(|tool| {
                TOOLS.contains(&tool.name()) && theirs.iter().any(|it| it.name() == tool.name())
            });
        }
        let today = caller.member.org.today(self.store.clock().now());
        let [first, last] = [7, 1].map(|days| today.saturating_sub(days.days()));
        let text = format!(
            "Write the team's weekly social media digest; nobody can answer you, so ask nothing. \
             Look up last week ({first} to {last}) with your tools. Give two or three sentences \
             on last week, two to four themes for the coming week, and a few posts (channel, \
             time, angle) under the heading Suggestions. Use only figures that a tool gave, and \
             say so where there are none."
        );
        let thread = ThreadId::named(&format!("digest:{}", job.week));
        let turn = Turn {
            surface: Surface::Unattended {
                tools,
                max_model_calls: MAX_MODEL_CALLS,
                deadline: DEADLINE,
            },
            ..Turn::new(caller, &thread, Input::text(text))
        };
        let answer = self.agent.take_turn(turn).await?;
        Ok(match answer.failure {
            None => answer.text.ok_or(Skipped::Failed),
            Some(TurnError::Disabled | TurnError::Ai(AiError::Off { .. })) => {
                Err(Skipped::AiNotConfigured)
            }
            Some(TurnError::Ai(
                AiError::OrgBudgetExceeded(_) | AiError::ProviderBudgetExceeded(_),
            )) => Err(Skipped::BudgetExceeded),
            Some(TurnError::Deadline(_)) => Err(Skipped::Timeout),
            Some(_) => Err(Skipped::Failed),
        })
    }

    async fn send(&self, tx: &mut Tx, reader: &Caller, text: &str) -> Result<()> {
        let Member { id, org, .. } = &reader.member;
        let gate = &self.gate;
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
        let markdown = org.language.scope(|| {
            let heading = say::digest_heading(&org.name);
            format!("**{heading}**\n\n{}", quote_if_imitating(text))
        });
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
        let mut tx = self.store.begin().await?;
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
        let mut store = &self.store;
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
