//! Sorting a stored event: a connect code, a stranger, a YES or NO, a command, or something for the
//! agent.

use std::{collections::BTreeSet, sync::Arc};

use assent_adapter::{Content, ReplyToken};
use assent_base::{
    error::{Error, Result},
    metrics,
};
use assent_core::{
    delivery::{Conversation, Outgoing, RunningBot},
    jobs::{Lease, Worker},
    tenancy::{Member, identity, identity::Identity, orgs},
};
use assent_gate::{Caller, Mode, ParkRequest, Parking, Resume, Step, Waiting};
use assent_store::Tx;
use async_trait::async_trait;

use super::{Comms, addressing::reply_in, commands, intake::Received};

const GAVE_UP: &str = "Failed: I kept running into trouble with a message of yours, and have set \
                       it aside. It changed nothing. Please try again, or tell whoever runs \
                       assent.";
const REDIS_AWAY: &str = "I can't reach Redis, so I can't hold that for your YES. Nothing ran. \
                          Please ask again in a moment.";

/// Who is speaking, where, and what waits there.
pub(super) struct Turn<'a> {
    pub comms: &'a Comms,
    pub bot: Arc<RunningBot>,
    pub conversation: &'a Conversation,
    pub reply_token: Option<&'a ReplyToken>,
    pub identity: Identity,
    pub waiting: Waiting,
}

#[async_trait]
impl Worker<Received> for Comms {
    async fn work(&self, received: Received, lease: &mut Lease) -> Result<()> {
        let Received {
            conversation,
            event,
            arrived_at,
            interrupted,
            stopped,
        } = &received;
        let turn = Turn::begin(self, conversation, event.reply_token.as_ref()).await?;
        // Each branch is boxed, so that a turn that waits on its model holds no room for the
        // others.
        if let Content::Message(message) = &event.content
            && Box::pin(turn.try_code(event, message, lease)).await?
        {
            return Ok(());
        }
        if turn.identity.members.is_empty() {
            return Box::pin(turn.hint(lease)).await;
        }
        if interrupted.is_some() || !stopped.is_empty() {
            return Box::pin(turn.stopped(&received, lease)).await;
        }
        let message = match &event.content {
            Content::Message(message) => message,
            Content::Unreadable(why) => return turn.say(why, lease).await,
            Content::Press(press) => return turn.pressed(press, *arrived_at, lease).await,
            Content::Chatter => return Ok(()),
        };
        if let Some(reply) = reply_in(message) {
            let is_stop = reply.stop.is_some();
            if turn.answered(reply, message, *arrived_at, lease).await? {
                return Ok(());
            }
            if is_stop {
                return turn.stopped_nothing(lease).await;
            }
        }
        let Some(member) = turn.identity.speaker() else {
            return Box::pin(turn.hint(lease)).await;
        };
        if turn.identity.last_spoken != Some(member.org.id) {
            Box::pin(turn.enter_org(member)).await?;
        }
        let caller = turn.caller(member);
        let is_caption =
            |typed: &commands::Typed<'_>| typed.takes_pictures() && !message.attachments.is_empty();
        match commands::parse(&message.text)
            .filter(|typed| !message.secondhand || is_caption(typed))
        {
            Some(typed) => {
                Box::pin(commands::run(
                    &turn,
                    &caller,
                    typed,
                    &message.attachments,
                    lease,
                ))
                .await
            }
            None => Box::pin(turn.converse(&caller, event, message, lease)).await,
        }
    }

    async fn give_up(&self, received: Received, lease: &mut Lease) -> Result<()> {
        let mut tx = self.store.begin().await?;
        self.outbox
            .send(
                &mut tx,
                &received.conversation,
                Outgoing::Receipt(GAVE_UP.to_owned()),
            )
            .await?;
        lease.finish(tx).await
    }
}

impl<'a> Turn<'a> {
    pub async fn begin(
        comms: &'a Comms,
        conversation: &'a Conversation,
        reply_token: Option<&'a ReplyToken>,
    ) -> Result<Self> {
        let bot = comms
            .running_bots
            .get(conversation.account.bot)
            .ok_or_else(|| Error::invalid("its bot is not running"))?;
        metrics::TURNS.add([&bot.bot.platform]);
        let mut reads = comms.store.reads();
        let identified =
            identity::identify_later(&mut reads, &conversation.account, conversation.group())
                .await?;
        let waiting = Waiting::read(&mut reads, conversation.thread()).await?;
        let mut identity = identified()?;
        identity
            .members
            .retain(|member| bot.bot.serves(member.org.id));
        Ok(Self {
            comms,
            bot,
            conversation,
            reply_token,
            identity,
            waiting,
        })
    }

    /// Makes the speaker's org this room's for them, and says so if it had another.
    async fn enter_org(&self, speaker: &Member) -> Result<()> {
        let Self {
            comms,
            conversation,
            ..
        } = self;
        let mut tx = comms.store.begin().await?;
        identity::choose(
            &mut tx,
            &conversation.account,
            conversation.group(),
            speaker.org.id,
        )
        .await?;
        if self.identity.last_spoken.is_some() {
            let words = format!(
                "Your org here has changed: you are now speaking in {}.",
                speaker.org.name
            );
            comms
                .outbox
                .send(&mut tx, conversation, Outgoing::Notice(words))
                .await?;
        }
        tx.commit().await
    }

    pub fn caller(&self, member: &Member) -> Caller {
        Caller {
            member: member.clone(),
            mode: Mode::Comms(self.conversation.clone()),
        }
    }

    /// How commands are written on this platform.
    pub fn prefix(&self) -> char {
        self.bot.adapter.capabilities().command_prefix
    }

    /// The member who asked for a finished action, if this account still is them.
    pub fn requester_of(&self, resume: &Resume) -> Option<Caller> {
        self.identity
            .in_org(resume.org)
            .filter(|linked| linked.id == resume.member)
            .map(|member| self.caller(member))
    }

    /// Takes, in one order, the locks of every org that the end of the turn will touch. They must
    /// come before anything is queued.
    pub async fn lock_orgs(&self, tx: &mut Tx, parking: Option<&Parking>) -> Result<()> {
        for org in self
            .waiting
            .orgs()
            .chain(parking.map(Parking::org))
            .collect::<BTreeSet<_>>()
        {
            orgs::lock(tx, org).await?;
        }
        Ok(())
    }

    pub async fn send(&self, tx: &mut Tx, message: Outgoing) -> Result<()> {
        self.comms
            .outbox
            .answer(tx, self.conversation, self.reply_token, message)
            .await
    }

    /// Answers in code's own words, and ends the turn.
    pub async fn say(&self, words: &str, lease: &mut Lease) -> Result<()> {
        let tx = self.comms.store.begin().await?;
        Box::pin(self.end(tx, Some(Outgoing::Notice(words.to_owned())), None, lease)).await
    }

    /// Gets a plan ready to park. If it cannot be, the person is told why and the turn is over.
    pub async fn ready_to_park(
        &self,
        caller: &Caller,
        steps: Vec<Step>,
        by_model: bool,
        lease: &mut Lease,
    ) -> Result<Option<Parking>> {
        let via = &self.bot.bot.platform;
        let name_org = self.identity.members.len() > 1;
        match self
            .comms
            .gate
            .begin_parking(ParkRequest {
                caller,
                steps,
                by_model,
                via,
                name_org,
            })
            .await
        {
            Ok(parking) => Ok(Some(parking)),
            Err(Error::Redis(_)) => self.say(REDIS_AWAY, lease).await.map(|()| None),
            Err(refusal) if refusal.is_refusal() => {
                self.say(&refusal.to_string(), lease).await.map(|()| None)
            }
            Err(error) => Err(error),
        }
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
        let gate = &self.comms.gate;
        let has_reply = reply.is_some();
        self.lock_orgs(&mut tx, parking.as_ref()).await?;
        // A turn that says nothing was no message of the person's, or nothing that they will see.
        if has_reply || parking.is_some() {
            gate.forget_ended(&mut tx, &self.waiting).await?;
        }
        if let Some(reply) = reply {
            self.send(&mut tx, reply).await?;
        }
        match parking {
            Some(parking) => {
                gate.park(&mut tx, parking, &self.waiting, self.reply_token)
                    .await?
            }
            None if has_reply => {
                gate.ask_again(&mut tx, &self.waiting, self.reply_token)
                    .await?
            }
            None => {}
        }
        lease.finish(tx).await
    }
}
