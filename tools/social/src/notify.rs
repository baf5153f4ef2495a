//! Telling people in chat what happened while they were away.

use assent_base::error::Result;
use assent_core::{
    catalogue::Locale,
    delivery::{Conversation, Localize, Outbox, Outgoing},
    tenancy::{Member, MemberId, OrgId, identity, links},
};
use assent_gate::Caller;
use assent_store::{Reader, Tx, stored_as_text};
use serde::{Deserialize, Serialize};

use super::Social;

/// What a member can ask to hear of.
#[derive(Clone, Copy, Debug, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Topic {
    Inbox,
    Digest,
}

stored_as_text!(Topic);

/// Turns a subscription on or off.
pub async fn subscribe(tx: &mut Tx, member: &Member, topic: Topic, on: bool) -> Result<()> {
    let sql = if on {
        "INSERT INTO subscriptions (org_id, topic, member_id) \
         VALUES ($1, $2, $3) \
         ON CONFLICT DO NOTHING"
    } else {
        "DELETE FROM subscriptions WHERE org_id = $1 AND topic = $2 AND member_id = $3"
    };
    tx.sql(sql)
        .bind(member.org.id)
        .bind(topic)
        .bind(member.id)
        .run()
        .await
        .map(drop)
}

pub async fn subscribers(db: &mut impl Reader, org: OrgId, topic: Topic) -> Result<Vec<MemberId>> {
    db.sql("SELECT member_id FROM subscriptions WHERE org_id = $1 AND topic = $2")
        .bind(org)
        .bind(topic)
        .all()
        .await
}

/// A member to notify, and the conversation in which they asked for the work.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Addressee {
    pub org: OrgId,
    pub member: MemberId,
    pub conversation: Option<Conversation>,
}

impl Addressee {
    pub fn of(caller: &Caller) -> Self {
        Self {
            org: caller.org(),
            member: caller.member.id,
            conversation: caller.conversation().cloned(),
        }
    }

    /// Where to write to them: where they asked, while that account is still theirs, or else a
    /// direct chat with the account that they linked last.
    pub async fn reach(&self, tx: &mut Tx) -> Result<Option<Conversation>> {
        let accounts: Vec<_> = links::list(tx, self.org, Some(self.member))
            .await?
            .iter()
            .map(links::AccountLink::account)
            .collect();
        let asked_in = self
            .conversation
            .clone()
            .filter(|conversation| accounts.contains(&conversation.account));
        Ok(asked_in.or_else(|| accounts.last().cloned().map(Conversation::direct_with)))
    }

    /// Sends them a message, which names the org if they are in several. Returns whether they could
    /// be reached.
    pub async fn tell(
        &self,
        tx: &mut Tx,
        outbox: &Outbox,
        text: &(impl Localize + ?Sized),
    ) -> Result<bool> {
        let Some(to) = self.reach(tx).await? else {
            return Ok(false);
        };
        let identity = identity::identify(tx, &to.account, None).await?;
        let member = identity.in_org(self.org);
        let mut text = text.localize(Locale {
            language: member.map(|it| to.language_for(it)).unwrap_or_default(),
            ..Locale::default()
        });
        if let Some(member) = member.filter(|_| identity.members.len() > 1) {
            text = format!("[{}] {text}", member.org.name);
        }
        outbox
            .send(tx, &to, Outgoing::Receipt(text))
            .await
            .map(|()| true)
    }
}

impl Social {
    /// What a member's commands start with. If their bot does not run on this node, that is `!`,
    /// which every platform takes.
    pub(super) async fn prefix_for(&self, tx: &mut Tx, whom: &Addressee) -> Result<char> {
        let conversation = whom.reach(tx).await?;
        let bot = conversation.and_then(|to| self.running_bots.get(to.account.bot));
        Ok(bot.map_or('!', |bot| bot.adapter.capabilities().command_prefix))
    }

    /// For news that someone must get: the admins stand in for a member who cannot be reached.
    pub(super) async fn tell(
        &self,
        tx: &mut Tx,
        whom: &Addressee,
        text: &(impl Localize + ?Sized),
    ) -> Result<()> {
        if whom.tell(tx, &self.outbox, text).await? {
            return Ok(());
        }
        self.outbox.tell_admins(tx, whom.org, text).await
    }
}
