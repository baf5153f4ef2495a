//! The outbox: where every message to a chat is queued. Only the draft of a model's reply is sent
//! directly, by `progress.rs`, and the queued reply then edits that draft.
//!
//! - **Atomic.** A message is queued in the transaction that causes it, so it exists exactly when
//!   its cause does. Any process can queue one, whether or not it runs a bot.
//! - **Order.** Each conversation's messages form one lane of the job queue, and leave in the order
//!   in which they were committed.
//! - **Limit.** A conversation holds up to 1,000 messages. Further replies and notices are dropped,
//!   and anything else is still queued.
//! - **Restarts.** Queued messages are stored, sealed, until they are sent. The
//!   [sender](super::OutboxSender) decides about retries.

use assent_adapter::ReplyToken;
use assent_base::{error::Result, language::Localized, metrics};
use assent_store::{Store, Tx};

use super::{
    Conversation, Outgoing,
    message::QueuedMessage,
    sent_prompts::{self, PromptId, PromptStatus},
};
use crate::{
    catalogue::{Locale, Phrase},
    jobs::Queue,
    say,
    tenancy::{MemberId, OrgId, Role, links, members},
};

/// Past this many for one conversation, replies and notices are dropped. Prompts and receipts
/// always queue.
const MAX_QUEUED: u32 = 1000;

/// Queues messages to chats. It is cheap to clone.
#[derive(Clone)]
pub struct Outbox {
    pub(super) queue: Queue,
}

impl Outbox {
    pub fn new(queue: &Queue) -> Self {
        Self {
            queue: queue.clone(),
        }
    }

    /// Queues a message, which is sent once `tx` has committed.
    pub async fn send(&self, tx: &mut Tx, to: &Conversation, message: Outgoing) -> Result<()> {
        self.reply(tx, to, None, message).await
    }

    /// Like [`send`](Self::send), in answer to the event that `reply_token` came with.
    pub async fn reply(
        &self,
        tx: &mut Tx,
        to: &Conversation,
        reply_token: Option<&ReplyToken>,
        message: Outgoing,
    ) -> Result<()> {
        let send = QueuedMessage {
            reply_token: reply_token.cloned(),
            ..QueuedMessage::new(to, message, tx.now())
        };
        if !matches!(send.message, Outgoing::Reply { .. } | Outgoing::Notice(_)) {
            return self.queue.enqueue(tx, to.outbox(), &send).await;
        }
        let offering = self.queue.offer_later(tx, to.outbox(), &send, MAX_QUEUED);
        let offer = offering.await?;
        let bot = to.account.bot;
        tx.after_commit(move || {
            if offer.was_taken().is_ok_and(|was_taken| !was_taken) {
                tracing::warn!(%bot, "dropped a message for a conversation whose outbox is full");
                metrics::DROPPED.add(["outbox_full"]);
            }
        });
        Ok(())
    }

    /// Sends a receipt that only its reader may see, to someone whom the bot may not be able to
    /// reach. If their platform refuses it, the words of `if_refused` go to its conversation.
    pub async fn send_or_report(
        &self,
        tx: &mut Tx,
        to: &Conversation,
        text: String,
        if_refused: (Conversation, String),
    ) -> Result<()> {
        let send = QueuedMessage {
            if_refused: Some(Box::new(if_refused)),
            ..QueuedMessage::new(to, Outgoing::Receipt(text), tx.now())
        };
        self.queue.enqueue(tx, to.outbox(), &send).await
    }

    /// Sends a member a receipt, in a direct chat on each of their accounts.
    pub async fn tell_member(
        &self,
        tx: &mut Tx,
        org: OrgId,
        member: MemberId,
        message: &(impl Localize + ?Sized),
    ) -> Result<()> {
        self.tell(tx, org, member, |locale| message.localize(locale))
            .await
    }

    /// Sends each of an org's admins a receipt that starts with the org's name.
    pub async fn tell_admins(
        &self,
        tx: &mut Tx,
        org: OrgId,
        message: &(impl Localize + ?Sized),
    ) -> Result<()> {
        let members = members::all(tx, org).await?;
        for admin in members.iter().filter(|member| member.role == Role::Admin) {
            let text = |locale| {
                say::delivery::from_org(&admin.org.name, &message.localize(locale)).text(locale)
            };
            self.tell(tx, org, admin.id, text).await?;
        }
        Ok(())
    }

    async fn tell(
        &self,
        tx: &mut Tx,
        org: OrgId,
        member: MemberId,
        text: impl Fn(Locale) -> String,
    ) -> Result<()> {
        for link in links::list(tx, org, Some(member)).await? {
            let locale = Locale {
                command_prefix: link.command_prefix,
                language: link.language,
            };
            let to = Conversation::direct_with(link.account());
            self.send(tx, &to, Outgoing::Receipt(text(locale))).await?;
        }
        Ok(())
    }

    /// Whether a prompt to this conversation has reached its platform.
    ///
    /// A quick YES can arrive before the platform has confirmed the prompt, so this waits for any
    /// send that is in flight. If the prompt is still queued after that, the YES came too early.
    pub async fn prompt_status(
        &self,
        store: &Store,
        to: &Conversation,
        id: PromptId,
    ) -> Result<PromptStatus> {
        loop {
            let status = sent_prompts::status(store, id).await?;
            if !matches!(status, PromptStatus::Queued) {
                return Ok(status);
            }
            if !self.queue.wait_while_running(&to.outbox_lane()).await? {
                return sent_prompts::status(store, id).await;
            }
        }
    }
}

/// Text that can be worded for each reader: a [`Phrase`], a [`Localized`], or a string, which is
/// the same for all.
pub trait Localize: Sync {
    fn localize(&self, locale: Locale) -> String;
}

impl Localize for Phrase {
    fn localize(&self, locale: Locale) -> String {
        self.text(locale)
    }
}

impl Localize for Localized {
    fn localize(&self, locale: Locale) -> String {
        locale.language.show(self)
    }
}

impl Localize for str {
    fn localize(&self, _: Locale) -> String {
        self.to_owned()
    }
}

impl Localize for String {
    fn localize(&self, _: Locale) -> String {
        self.clone()
    }
}
