//! Makes a run: finds where to answer, does the work, and commits all that came of it.
//!
//! Nothing is said or proposed before that commit. So if a node dies, another makes the run again
//! from its start, and the room hears of it once.

mod finish;
mod resolution;
mod work;

use std::{sync::Arc, time::Duration};

use assent_adapter::{MessageId, ReplyPlace, ReplyToken};
use assent_agent::Agent;
use assent_base::{
    error::{Error, Result},
    language::Language,
};
use assent_core::{
    catalogue::Locale,
    delivery::{
        Conversation, Outbox, Outgoing, RunningBot, RunningBots, sent_prompts::PromptStatus,
    },
    jobs::{Lease, Queue, Runner, Worker},
    tenancy::orgs,
};
use assent_gate::{Caller, Gate, Mode, pack::Pack};
use assent_store::{Store, Tx};
use async_trait::async_trait;
use work::Findings;

use crate::{
    log::{self, Cause, Ending},
    routine::{Routine, Status, Work},
    say, seen,
    start::{Anchor, Run},
    storage,
    webhook::Resolution,
};

/// How often a run looks whether its event's message has been sent.
const LOOK_EVERY: Duration = Duration::from_secs(1);

/// Makes routines' runs. It is a pack of its own because it needs the agent, which is made from the
/// packs that have tools.
#[derive(Clone)]
pub struct RoutineRunner {
    pub store: Store,
    pub queue: Queue,
    pub running_bots: RunningBots,
    pub gate: Gate,
    pub agent: Arc<Agent>,
}

impl Pack for RoutineRunner {
    fn register_jobs(&self, runner: &mut Runner) {
        runner.register::<Run>(self.clone());
        runner.register::<Resolution>(self.clone());
    }
}

/// Where a run speaks.
struct Recipient {
    bot: Arc<RunningBot>,
    conversation: Conversation,
    reply_token: Option<ReplyToken>,
    /// It is set once the routine's owner or org has been read.
    language: Language,
}

impl Recipient {
    /// Moves it under a message at the top of its room.
    async fn move_under(&mut self, message: &MessageId, title: &str) {
        let Some(room) = self.conversation.group() else {
            return;
        };
        let ReplyPlace { place, reply_token } = self.bot.adapter.under(room, message, title).await;
        self.conversation.place = Some(place);
        self.reply_token = reply_token;
    }

    fn locale(&self) -> Locale {
        Locale {
            command_prefix: self.bot.adapter.capabilities().command_prefix,
            language: self.language,
        }
    }

    async fn send(&self, tx: &mut Tx, queue: &Queue, message: Outgoing) -> Result<()> {
        let token = self.reply_token.as_ref();
        let outbox = Outbox::new(queue);
        outbox.reply(tx, &self.conversation, token, message).await
    }
}

#[async_trait]
impl Worker<Run> for RoutineRunner {
    async fn work(&self, run: Run, lease: &mut Lease) -> Result<()> {
        let mut store = &self.store;
        let Some(routine) = storage::get(&mut store, run.org, run.routine).await? else {
            return Ok(());
        };
        let Some(mut to) = self.recipient(&routine).await? else {
            return self.skip(&run, say::room_is_gone(), lease).await;
        };
        let mut answers = None;
        match &run.under {
            Some(Anchor::Announcement(id)) => {
                let outbox = Outbox::new(&self.queue);
                match outbox.prompt_status(store, &to.conversation, *id).await? {
                    PromptStatus::Queued => {
                        let again_at = store.clock().after(LOOK_EVERY);
                        return lease.postpone(store.begin().await?, again_at).await;
                    }
                    PromptStatus::Lost => {
                        return self.fail_unposted(&run, &routine, lease).await;
                    }
                    PromptStatus::Shown(shown) => {
                        let mut tx = store.begin().await?;
                        orgs::lock(&mut tx, run.org).await?;
                        log::set_message(&mut tx, run.id, &shown.sent.id).await?;
                        if matches!(routine.definition.work, Work::PostOnly) {
                            storage::clear_failures(&mut tx, &routine).await?;
                        }
                        tx.commit().await?;
                        answers = Some(shown.sent.id);
                    }
                }
            }
            Some(Anchor::Message { place, .. }) if place.topic.is_some() => {
                to.conversation.place = Some(place.clone());
            }
            Some(Anchor::Message { id, .. }) => answers = Some(id.clone()),
            None => {}
        }
        if !run.does_work {
            return Ok(());
        }

        let Some(member) = routine.find_owner(&mut store).await? else {
            return self.skip(&run, say::owner_is_gone(), lease).await;
        };
        if !may_work(&routine, &run) {
            return self.skip(&run, say::is_paused(), lease).await;
        }
        if run.cause == Cause::Alert && seen::count_firing(&mut store, run.id).await? == 0 {
            return self.skip(&run, say::resolved_first(), lease).await;
        }
        if let Some(message) = &answers {
            to.move_under(message, &run.subject).await;
        }
        to.language = to.conversation.language_for(&member);
        let caller = Caller {
            member,
            mode: Mode::Routine(to.conversation.clone()),
        };
        let findings: Findings = Box::pin(self.do_work(&routine, &run, &caller, &to)).await?;
        Box::pin(self.finish(&run, &caller, &to, findings, lease)).await
    }

    async fn give_up(&self, run: Run, lease: &mut Lease) -> Result<()> {
        self.fail_aside(&run, say::kept_failing(), lease).await
    }
}

impl RoutineRunner {
    /// The routine's room or direct chat, unless that is gone.
    async fn recipient(&self, routine: &Routine) -> Result<Option<Recipient>> {
        let Some(conversation) = routine.conversation(&mut &self.store).await? else {
            return Ok(None);
        };
        let bot = self.running_bots.get(conversation.account.bot);
        Ok(Some(Recipient {
            bot: bot.ok_or_else(|| Error::invalid("its bot is not running"))?,
            conversation,
            reply_token: None,
            language: Language::ENGLISH,
        }))
    }

    async fn skip(&self, run: &Run, why: impl ToString, lease: &mut Lease) -> Result<()> {
        let ending = Ending::skipped(why);
        let mut tx = self.store.begin().await?;
        log::end(&mut tx, run.id, &ending).await?;
        lease.finish(tx).await
    }
}

/// A pause also stops the runs that are queued or under way, but for one that was started by hand.
fn may_work(routine: &Routine, run: &Run) -> bool {
    run.cause == Cause::ByHand || matches!(routine.status, Status::Active | Status::Finished)
}
