//! The outbox: a message is queued in the transaction that causes it, and [sent](super::OutboxSender)
//! afterwards.

use assent_adapter::{MessageId, ReplyToken};
use assent_base::{error::Result, metrics};
use assent_store::{Store, Tx};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Conversation, bots,
    sent_prompts::{self, PromptId, PromptStatus},
};
use crate::{
    catalogue::{Locale, Phrase},
    files::{Access, FileId},
    jobs::{Job, Queue},
    tenancy::{MemberId, OrgId, Role, links, members},
};

/// Past this many for one conversation, replies and notices are dropped. Prompts and receipts
/// always queue.
const MAX_QUEUED: u32 = 1000;

/// Only a reply is Markdown. All that code writes is plain text, shown character for character.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outgoing {
    /// A model's words, in place of the draft that showed them as they came.
    Reply {
        markdown: String,
        draft: Option<MessageId>,
    },
    /// An answer that is only worth having soon, such as a command's.
    Notice(String),
    /// What happened to something: an action, a post, a budget. It is never dropped.
    Receipt(String),
    /// A stored file. One that is too large for the platform goes as a link.
    File { access: Access, id: FileId },
    /// A question with Yes and No buttons. Its fate is kept in
    /// [`sent_prompts`](super::sent_prompts).
    Prompt {
        id: PromptId,
        action: String,
        card: Card,
        expires_at: Timestamp,
    },
    /// Rewrites a prompt once it is decided, where the platform can. Where it cannot, `otherwise`
    /// is sent.
    Decided {
        prompt: PromptId,
        card: Card,
        otherwise: Option<String>,
    },
}

impl Outgoing {
    /// It is sent until it is accepted, and waits behind no other conversation's chatter.
    pub(super) fn must_arrive(&self) -> bool {
        matches!(self, Self::Prompt { .. } | Self::Receipt(_))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Card {
    pub full: String,
    /// Shown instead when `full` is so long that it goes as a file.
    pub short: String,
}

/// One queued message, and how far it has got.
#[derive(Serialize, Deserialize)]
pub struct Send {
    pub(super) to: Conversation,
    pub(super) message: Outgoing,
    pub(super) reply_token: Option<ReplyToken>,
    pub(super) key: u128,
    pub(super) queued_at: Timestamp,
    pub(super) parts_sent: usize,
    /// Failed tries of the next part.
    pub(super) tries: u32,
    /// How many of those may have got through.
    pub(super) doubts: u32,
}

impl Job for Send {
    const KIND: &'static str = "send";
    const WHILE_STOPPING: bool = true;
}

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

    pub async fn send(&self, tx: &mut Tx, to: &Conversation, message: Outgoing) -> Result<()> {
        self.answer(tx, to, None, message).await
    }

    /// Sends a message in answer to the event that `reply_token` came with.
    pub async fn answer(
        &self,
        tx: &mut Tx,
        to: &Conversation,
        reply_token: Option<&ReplyToken>,
        message: Outgoing,
    ) -> Result<()> {
        let reply_token = reply_token.cloned();
        let key = rand::random();
        let queued_at = tx.now();
        let send = Send {
            to: to.clone(),
            message,
            reply_token,
            key,
            queued_at,
            parts_sent: 0,
            tries: 0,
            doubts: 0,
        };
        if !matches!(send.message, Outgoing::Reply { .. } | Outgoing::Notice(_)) {
            return self.queue.enqueue(tx, to.outbox(), &send).await;
        }
        if !self.queue.offer(tx, to.outbox(), &send, MAX_QUEUED).await? {
            tracing::warn!(bot = %to.account.bot, "dropped a message for a conversation whose outbox is full");
            metrics::DROPPED.add(["outbox_full"]);
        }
        Ok(())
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
            let text = |locale| format!("[{}] {}", admin.org.name, message.localize(locale));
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
            let locale = bots::locale(tx, link.bot_id).await?;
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

/// Text that can be worded for each reader: a [`Phrase`], or a string, which is the same for all.
pub trait Localize: Sync {
    fn localize(&self, locale: Locale) -> String;
}

impl Localize for Phrase {
    fn localize(&self, locale: Locale) -> String {
        self.text(locale)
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
