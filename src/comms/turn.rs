//! A chat turn: who is speaking, where, and how the turn ends.

use std::{collections::BTreeSet, sync::Arc};

use assent_adapter::ReplyToken;
use assent_base::{
    error::{Error, Result},
    language::Language,
    metrics,
};
use assent_core::{
    catalogue::{Locale, Phrase},
    delivery::{Conversation, Outgoing, RunningBot, languages},
    jobs::Lease,
    say,
    tenancy::{Member, identity, identity::Identity, orgs},
};
use assent_gate::{Caller, Mode, ParkRequest, Parking, Resume, Step, Waiting};
use assent_store::Tx;

use super::{failures::TurnFailure, services::Services};

/// Who is speaking, where, and what waits for their answer there.
pub struct ChatTurn<'a> {
    pub services: &'a Services,
    pub bot: Arc<RunningBot>,
    pub conversation: &'a Conversation,
    pub reply_token: Option<&'a ReplyToken>,
    pub identity: Identity,
    pub waiting: Waiting,
    /// The language of what is said to the sender.
    pub language: Language,
    /// The sender's own words, which those who must approve a write are shown.
    pub words: Option<String>,
}

/// Who asked for the writes of a plan.
#[derive(Clone, Copy, PartialEq)]
pub enum PlannedBy {
    Command,
    /// The agent resumes once they have run.
    Model,
}

impl<'a> ChatTurn<'a> {
    pub async fn begin(
        services: &'a Services,
        conversation: &'a Conversation,
        reply_token: Option<&'a ReplyToken>,
    ) -> Result<Self> {
        let account = &conversation.account;
        let Some(bot) = services.running_bots.get(account.bot) else {
            return Err(Error::invalid("its bot is not running"));
        };
        metrics::TURNS.add([&bot.bot.platform]);
        let mut reads = services.store.reads();
        let identified =
            identity::identify_later(&mut reads, account, conversation.group()).await?;
        let waiting = Waiting::read(&mut reads, conversation.thread()).await?;
        let mut identity = identified()?;
        identity
            .members
            .retain(|member| bot.bot.serves(member.org.id));
        let language = match identity.language() {
            Some(language) => language,
            None => languages::of_stranger(&mut reads, conversation).await?,
        };
        Ok(Self {
            services,
            bot,
            conversation,
            reply_token,
            identity,
            waiting,
            language,
            words: None,
        })
    }

    pub fn caller(&self, member: &Member) -> Caller {
        Caller {
            member: member.clone(),
            mode: Mode::Comms(self.conversation.clone()),
        }
    }

    /// The member who asked for a finished action, if this account still is them.
    pub fn requester_of(&self, resume: &Resume) -> Option<Caller> {
        let linked = self.identity.in_org(resume.org)?;
        (linked.id == resume.member).then(|| self.caller(linked))
    }

    pub fn locale(&self) -> Locale {
        Locale {
            command_prefix: self.bot.adapter.capabilities().command_prefix,
            language: self.language,
        }
    }

    /// A message, worded for this conversation.
    pub fn text(&self, phrase: Phrase) -> String {
        phrase.text(self.locale())
    }

    /// The same for a member whose language is not the turn's, because the turn has just changed it
    /// or has just linked them.
    pub fn text_in(&self, language: Language, phrase: Phrase) -> String {
        phrase.text(Locale {
            language,
            ..self.locale()
        })
    }

    /// Takes, in one order, the locks of every org that the end of the turn will touch. They must
    /// come before anything is queued.
    pub async fn lock_orgs(&self, tx: &mut Tx, parking: Option<&Parking>) -> Result<()> {
        let mut to_lock: BTreeSet<_> = self.waiting.orgs().collect();
        to_lock.extend(parking.map(Parking::org));
        for org in to_lock {
            orgs::defer_lock(tx, org).await?;
        }
        Ok(())
    }

    /// Queues a message to this conversation.
    pub async fn send(&self, tx: &mut Tx, message: Outgoing) -> Result<()> {
        let outbox = &self.services.outbox;
        outbox
            .reply(tx, self.conversation, self.reply_token, message)
            .await
    }

    /// Answers with a message of the catalogue, and ends the turn.
    pub async fn say(&self, phrase: Phrase, lease: &mut Lease) -> Result<()> {
        self.say_text(self.text(phrase), lease).await
    }

    /// Answers in plain text, and ends the turn.
    pub async fn say_text(&self, text: String, lease: &mut Lease) -> Result<()> {
        let tx = self.services.store.begin().await?;
        Box::pin(self.end(tx, Some(Outgoing::Notice(text)), None, lease)).await
    }

    /// Says why the request is not met, and ends the turn as one that failed.
    pub async fn refuse(&self, text: String, lease: &mut Lease) -> Result<()> {
        self.services.failures.report(TurnFailure::Refused);
        self.say_text(text, lease).await
    }

    /// Gets a plan ready to park. If it cannot be, the person is told why and the turn is over.
    pub async fn ready_to_park(
        &self,
        caller: &Caller,
        steps: Vec<Step>,
        by: PlannedBy,
        lease: &mut Lease,
    ) -> Result<Option<Parking>> {
        let request = ParkRequest {
            caller,
            steps,
            by_model: by == PlannedBy::Model,
            via: &self.bot.bot.platform,
            name_org: self.identity.members.len() > 1,
            words: self.words.as_deref(),
        };
        let refusal = match self.services.gate.begin_parking(request).await {
            Ok(parking) => return Ok(Some(parking)),
            Err(Error::Redis(_)) => self.text(say::chat::redis_away()),
            Err(refusal) if refusal.is_refusal() => self.language.show(refusal),
            Err(error) => return Err(error),
        };
        self.refuse(refusal, lease).await?;
        Ok(None)
    }

    /// Commits the turn: its reply, and then its prompt, or the short form of the one that already
    /// waits.
    pub async fn end(
        &self,
        mut tx: Tx,
        reply: Option<Outgoing>,
        parking: Option<Parking>,
        lease: &mut Lease,
    ) -> Result<()> {
        let gate = &self.services.gate;
        let has_reply = reply.is_some();
        self.lock_orgs(&mut tx, parking.as_ref()).await?;
        // A turn that says nothing was no message of the person's, or nothing that they will see.
        if has_reply || parking.is_some() {
            gate.forget_ended(&mut tx, &self.waiting).await?;
        }
        if let Some(reply) = reply {
            self.send(&mut tx, reply).await?;
        }
        if let Some(parking) = parking {
            gate.park(&mut tx, parking, &self.waiting, self.reply_token)
                .await?;
        } else if has_reply {
            gate.ask_again(&mut tx, &self.waiting, self.reply_token)
                .await?;
        }
        lease.finish(tx).await
    }
}
