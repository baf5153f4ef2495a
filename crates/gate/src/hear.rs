//! Whether a YES or NO counts. Where in doubt, ask again.

use assent_adapter::{MessageId, MessageOrder, ReplyToken, Verdict};
use assent_base::error::{Error, Result};
use assent_core::{
    audit::Actor,
    delivery::{
        Conversation, Outgoing,
        sent_prompts::{PromptId, PromptStatus},
    },
    jobs::Lease,
    tenancy::identity::Identity,
};
use jiff::Timestamp;

use super::{
    Action, ActionId, Gate, Reply, State, Waiting, action::Ask, ending::Ending, ledger, room_talk,
    target::Target, waiting::Reminder, wording,
};

const NOT_HERE: &str = "That request was shown in another chat, or before this one's members \
                        changed. Answer it there, or ask again.";
const NEVER_SHOWN: &str = "I could not show you that request, so you can't confirm it.";
const REDIS_AWAY: &str =
    "I can't reach Redis, so nothing ran. The request still waits: answer again in a moment.";

/// A YES or NO, with all that bears on whether it counts.
pub struct ChatAnswer<'a> {
    pub reply: Reply,
    pub conversation: &'a Conversation,
    pub identity: &'a Identity,
    pub via: &'a str,
    pub form: AnswerForm<'a>,
    pub mentioned: bool,
    pub arrived_at: Timestamp,
    pub order: Option<MessageOrder>,
    pub reply_token: Option<&'a ReplyToken>,
    /// When the model last spoke here. Needed only if [`Waiting::has_other_than_own`].
    pub model_spoke_at: Option<Timestamp>,
    /// Before this, the bot may have missed what was said in the room.
    pub listening_since: Option<Timestamp>,
}

/// How an answer was given.
#[derive(Clone, Copy)]
pub enum AnswerForm<'a> {
    /// By a button or a reaction, which only a prompt that was shown can have.
    Pressed(Option<&'a MessageId>),
    /// As a reply that quotes this message.
    Quoting(&'a MessageId),
    /// In the thread under this message, which is a prompt.
    InThreadUnder(&'a MessageId),
    Typed,
}

impl ChatAnswer<'_> {
    /// It may be a word to somebody else in the group, for all that it shows.
    fn is_bare_in_group(&self) -> bool {
        let is_bare = matches!(self.form, AnswerForm::InThreadUnder(_) | AnswerForm::Typed)
            && self.reply.action.is_none();
        is_bare && !self.mentioned && !self.conversation.direct
    }
}

enum Ruling<'a> {
    Counts(&'a Action),
    /// It may have been meant for something else.
    InDoubt(&'a Action),
    /// It was written before the prompt was shown.
    TooEarly(&'a Action),
    SlotLost(&'a Action),
    /// It changes nothing, for this reason.
    Void(String),
}

impl Gate {
    /// Acts on an answer and ends its job. Returns `false`, having done nothing, if it answers
    /// nothing here.
    pub async fn answer_in_chat(
        &self,
        heard: &ChatAnswer<'_>,
        waiting: &Waiting,
        lease: &mut Lease,
    ) -> Result<bool> {
        let target = self.target(heard, waiting).await?;
        let quotes_prompt = matches!(
            (heard.form, &target),
            (AnswerForm::Quoting(_), Target::Named(..))
        );
        if heard.reply.casual && !(heard.conversation.direct || heard.mentioned || quotes_prompt) {
            return Ok(false);
        }
        let ruling = match target {
            Target::Named(action, ask) if !heard.is_bare_in_group() => {
                self.rule(heard, waiting, action, ask, ask.prompt).await?
            }
            Target::Named(action, ask) | Target::Only(action, ask) => {
                let latest = ask.renewed.map_or(ask.prompt, |(reminder, _)| reminder);
                self.rule(heard, waiting, action, ask, latest).await?
            }
            Target::Doubtful(action) => Ruling::InDoubt(action),
            Target::Several(actions) => Ruling::Void(wording::which_one(&actions)),
            Target::Elsewhere(id) => Ruling::Void(self.why_not_here(heard, id).await?),
            Target::None => return Ok(false),
        };
        let reminder = |lead, renews| Reminder {
            lead,
            renews,
            reply_token: heard.reply_token,
        };
        match ruling {
            Ruling::Counts(action) => self.decide(heard, waiting, action, lease).await?,
            Ruling::InDoubt(action) => {
                self.ask_once_more(
                    heard,
                    waiting,
                    action,
                    reminder("To be sure that you mean this one:", true),
                    lease,
                )
                .await?;
            }
            // The next YES need not follow this reminder too, or a quick typist could chase it for
            // ever.
            Ruling::TooEarly(action) => {
                let reminder = reminder(
                    "That came before this was shown, so nothing ran. Still waiting:",
                    false,
                );
                self.ask_once_more(heard, waiting, action, reminder, lease)
                    .await?;
            }
            Ruling::SlotLost(action) => self.expire_early(heard, waiting, action, lease).await?,
            Ruling::Void(words) => self.tell(heard, waiting, words, lease).await?,
        }
        Ok(true)
    }

    /// `question` is the prompt, or the short form of it, that a YES must follow.
    async fn rule<'a>(
        &self,
        heard: &ChatAnswer<'_>,
        waiting: &Waiting,
        action: &'a Action,
        ask: &Ask,
        question: PromptId,
    ) -> Result<Ruling<'a>> {
        if !waiting.is_live(action) {
            return Ok(Ruling::Void(wording::too_late(action, Some(ask))));
        }
        if heard.reply.verdict == Verdict::No {
            return Ok(Ruling::Counts(action));
        }
        if action.decision_of(ask.person.id).is_some() {
            return Ok(Ruling::Void(format!(
                "You have confirmed this, and it still needs approval: {}",
                action.summary()
            )));
        }
        let fate = match self.fate(ask, ask.prompt).await? {
            PromptStatus::Lost => return Ok(Ruling::Void(NEVER_SHOWN.to_owned())),
            PromptStatus::Shown(_) if question != ask.prompt => self.fate(ask, question).await?,
            fate => fate,
        };
        match fate {
            _ if matches!(heard.form, AnswerForm::Pressed(_)) => {}
            PromptStatus::Lost => return Ok(Ruling::InDoubt(action)),
            PromptStatus::Shown(shown) if Some(&shown.room) != heard.conversation.room() => {
                return Ok(Ruling::Void(NOT_HERE.to_owned()));
            }
            PromptStatus::Shown(shown)
                if heard.arrived_at > shown.began_at
                    && heard
                        .order
                        .zip(shown.sent.order)
                        .is_none_or(|(answer, prompt)| answer >= prompt) =>
            {
                if heard.is_bare_in_group()
                    && !self
                        .was_quiet_since(shown.began_at, heard, waiting, action)
                        .await?
                {
                    return Ok(Ruling::InDoubt(action));
                }
            }
            PromptStatus::Shown(_) | PromptStatus::Queued => return Ok(Ruling::TooEarly(action)),
        }
        match self.slot_holds(action).await {
            Ok(true) => Ok(Ruling::Counts(action)),
            Ok(false) => Ok(Ruling::SlotLost(action)),
            Err(Error::Redis(_)) => Ok(Ruling::Void(REDIS_AWAY.to_owned())),
            Err(error) => Err(error),
        }
    }

    /// Whether it is sure that nobody else has spoken there since the question was shown.
    async fn was_quiet_since(
        &self,
        shown_at: Timestamp,
        heard: &ChatAnswer<'_>,
        waiting: &Waiting,
        action: &Action,
    ) -> Result<bool> {
        let with_threads = matches!(heard.form, AnswerForm::InThreadUnder(_));
        let spoke_at =
            room_talk::other_spoke_at(&self.store, &waiting.thread, action.id, with_threads)
                .await?;
        Ok(spoke_at.is_some_and(|at| at <= shown_at)
            && heard.listening_since.is_none_or(|since| since <= shown_at))
    }

    pub(super) async fn fate(&self, ask: &Ask, prompt: PromptId) -> Result<PromptStatus> {
        self.outbox
            .prompt_status(&self.store, &ask.conversation, prompt)
            .await
    }

    async fn why_not_here(&self, heard: &ChatAnswer<'_>, id: ActionId) -> Result<String> {
        for member in &heard.identity.members {
            let Some(action) = ledger::load(&mut &self.store, member.org.id, id).await? else {
                continue;
            };
            let Some(ask) = action.asks.iter().find(|ask| ask.person.id == member.id) else {
                continue;
            };
            let may_be_told_here =
                heard.conversation.direct || action.was_asked_in(heard.conversation);
            return Ok(match action.state.is_waiting() || !may_be_told_here {
                true => NOT_HERE.to_owned(),
                false => wording::too_late(&action, Some(ask)),
            });
        }
        Ok(wording::NOT_YOURS.to_owned())
    }

    /// Answers in words, and changes nothing that waits.
    pub(super) async fn tell(
        &self,
        heard: &ChatAnswer<'_>,
        waiting: &Waiting,
        words: String,
        lease: &mut Lease,
    ) -> Result<()> {
        let mut tx = self.store.begin().await?;
        self.forget_ended(&mut tx, waiting).await?;
        self.outbox
            .answer(
                &mut tx,
                heard.conversation,
                heard.reply_token,
                Outgoing::Notice(words),
            )
            .await?;
        lease.finish(tx).await
    }

    async fn ask_once_more(
        &self,
        heard: &ChatAnswer<'_>,
        waiting: &Waiting,
        action: &Action,
        reminder: Reminder<'_>,
        lease: &mut Lease,
    ) -> Result<()> {
        let mut tx = self.store.begin().await?;
        let mut action = ledger::lock(&mut tx, action).await?;
        if !action.state.is_waiting() {
            drop(tx);
            return self.tell(heard, waiting, action.verdict(), lease).await;
        }
        self.forget_ended(&mut tx, waiting).await?;
        self.remind(&mut tx, &mut action, &waiting.thread, reminder)
            .await?;
        ledger::save(&mut tx, &mut action).await?;
        lease.finish(tx).await
    }

    async fn expire_early(
        &self,
        heard: &ChatAnswer<'_>,
        waiting: &Waiting,
        action: &Action,
        lease: &mut Lease,
    ) -> Result<()> {
        let mut tx = self.store.begin().await?;
        let mut action = ledger::lock(&mut tx, action).await?;
        if action.state != State::Parked {
            drop(tx);
            return self.tell(heard, waiting, action.verdict(), lease).await;
        }
        let ending = Ending::new(State::Expired, Actor::Gateway, wording::ASK_AGAIN);
        let resume = self
            .end(
                &mut tx,
                &mut action,
                ending.heard_in(&waiting.thread, heard.reply_token),
            )
            .await?;
        self.finish(tx, resume, lease).await
    }
}
