//! The turns that go to the agent: a person's words, or the outcome of an action that it asked for.

use std::time::Duration;

use assent_adapter::{Inbound, Message, Quote};
use assent_agent::{Answer, Input, history};
use assent_base::error::Result;
use assent_core::{
    delivery::{Draft, Outgoing},
    jobs::{Lease, Worker},
};
use assent_gate::{Action, Caller, Resume, quote_if_imitating};
use async_trait::async_trait;
use tokio::sync::watch;

use super::{Comms, turn::Turn};

/// The turn goes on without the thread so far, if the platform is slower than this to give it.
const CONTEXT_PATIENCE: Duration = Duration::from_secs(5);

#[async_trait]
impl Worker<Resume> for Comms {
    async fn work(&self, resume: Resume, lease: &mut Lease) -> Result<()> {
        let conversation = resume.conversation.clone();
        let turn = Turn::begin(self, &conversation, None).await?;
        let Some(caller) = turn.requester_of(&resume) else {
            return Ok(());
        };
        let Resume {
            receipt, results, ..
        } = resume;
        if let Some(results) = results {
            return turn
                .ask_agent(&caller, Input::Outcome { receipt, results }, None, lease)
                .await;
        }
        let mut tx = self.store.begin().await?;
        history::note(&mut tx, &caller, &conversation.thread(), &receipt).await?;
        lease.finish(tx).await
    }

    /// The person has their receipt, and is owed nothing more.
    async fn give_up(&self, _: Resume, _: &mut Lease) -> Result<()> {
        Ok(())
    }
}

impl Turn<'_> {
    pub(super) async fn converse(
        &self,
        caller: &Caller,
        event: &Inbound,
        message: &Message,
        lease: &mut Lease,
    ) -> Result<()> {
        let mut quoted = self.context(event).await;
        let is_new = |quote: &&Quote| {
            !quote.text.is_empty() && !quoted.iter().any(|known| known.text == quote.text)
        };
        quoted.extend(message.reply_to.as_ref().filter(is_new).cloned());
        let mut text = message.text.clone();
        // Words that come with a file, or with a message shared from elsewhere, are the sender's
        // own.
        let shares = message
            .reply_to
            .as_ref()
            .is_some_and(|quote| quote.id.is_none());
        if message.secondhand && message.attachments.is_empty() && !shares {
            quoted.push(Quote {
                text: std::mem::take(&mut text),
                ..Quote::default()
            });
        }
        let (attached, mut apologies) = self.receive(caller, &message.attachments).await?;
        if !attached.is_empty() {
            // A recording that is shared from elsewhere holds someone else's words.
            let mut overheard = Quote::default();
            let transcript = if shares {
                &mut overheard.text
            } else {
                &mut text
            };
            apologies.extend(
                Box::pin(self.listen(caller, (&message.attachments, &attached), transcript)).await,
            );
            quoted.push(overheard);
        }
        let apology = (!apologies.is_empty()).then(|| apologies.join("\n"));
        match &apology {
            Some(words) if attached.is_empty() && text.trim().is_empty() => {
                return self.say(words, lease).await;
            }
            Some(words) => quoted.push(Quote {
                ours: true,
                text: words.clone(),
                ..Quote::default()
            }),
            None => {}
        }
        self.ask_agent(
            caller,
            Input::Said {
                text,
                quoted,
                attached,
            },
            apology,
            lease,
        )
        .await
    }

    async fn context(&self, event: &Inbound) -> Vec<Quote> {
        let asked = self
            .comms
            .store
            .clock()
            .timeout(CONTEXT_PATIENCE, self.bot.adapter.context(event))
            .await;
        let told = asked.map(|told| {
            told.inspect_err(|error| tracing::warn!(%error, "could not read a thread"))
        });
        told.and_then(Result::ok).unwrap_or_default()
    }

    pub(super) async fn ask_agent(
        &self,
        caller: &Caller,
        input: Input,
        apology: Option<String>,
        lease: &mut Lease,
    ) -> Result<()> {
        let Comms {
            store,
            outbox,
            running_bots,
            agent,
            crowd,
            ..
        } = self.comms;
        let thread = self.conversation.thread();
        let (written, watching) = watch::channel(String::new());
        // Another org's request is not for this org's provider to read.
        let about = |own: &Action| {
            if own.org == caller.org() {
                own.summary()
            } else {
                "a request in another org".into()
            }
        };
        let pending = self.waiting.own().map(about);
        let answering = async {
            let _seat = crowd.seat(caller.org()).await;
            agent
                .answer(assent_agent::Turn {
                    caller,
                    thread: &thread,
                    input,
                    pending,
                    written,
                })
                .await
        };
        let showing = outbox.show_progress(
            running_bots,
            store.clock(),
            self.conversation,
            watching,
            quote_if_imitating,
        );
        let (answer, draft) = tokio::join!(answering, showing);
        let Answer {
            text,
            plan,
            files,
            record,
            ..
        } = answer?;

        let reply = match (text, draft) {
            (Some(text), draft) => Some(Outgoing::Reply {
                markdown: quote_if_imitating(&text),
                draft: draft.map(|draft| draft.id),
            }),
            (None, Some(Draft { id, markdown })) => Some(Outgoing::Reply {
                markdown,
                draft: Some(id),
            }),
            (None, None) => None,
        };
        let mut parking = None;
        if !plan.is_empty() {
            parking = Box::pin(self.ready_to_park(caller, plan, true, lease)).await?;
            if parking.is_none() {
                return Ok(());
            }
        }
        let mut tx = store.begin().await?;
        history::append(&mut tx, caller, &thread, &record).await?;
        if apology.is_some() || !files.is_empty() {
            self.lock_orgs(&mut tx, parking.as_ref()).await?;
            self.send_ahead(&mut tx, caller, apology, &files).await?;
        }
        Box::pin(self.end(tx, reply, parking, lease)).await
    }
}
