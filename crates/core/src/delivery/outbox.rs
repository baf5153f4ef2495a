//! The outbox: a message is queued in the transaction that causes it, and [sent](super::Sender)
//! afterwards.

use assent_adapter::{MessageId, ReplyToken};
use assent_base::{error::Result, metrics};
use assent_store::Tx;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Conversation, sent_prompts::PromptId};
use crate::{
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

    /// Tells a member, in a direct chat on each of their accounts.
    pub async fn tell_member(
        &self,
        tx: &mut Tx,
        org: OrgId,
        member: MemberId,
        text: &str,
    ) -> Result<()> {
        for link in links::list(tx, org, Some(member)).await? {
            self.send(
                tx,
                &Conversation::direct_with(link.account()),
                Outgoing::Receipt(text.to_owned()),
            )
            .await?;
        }
        Ok(())
    }

    /// Tells each of an org's admins, naming the org.
    pub async fn tell_admins(&self, tx: &mut Tx, org: OrgId, text: &str) -> Result<()> {
        for admin in members::all(tx, org)
            .await?
            .iter()
            .filter(|member| member.role == Role::Admin)
        {
            self.tell_member(tx, org, admin.id, &format!("[{}] {text}", admin.org.name))
                .await?;
        }
        Ok(())
    }
}
