//! The `standing_approvals` table: each YES that covers a member's further calls of one tool.

use assent_base::error::Result;
use assent_core::{
    delivery::{Conversation, ThreadId},
    tenancy::{Account, Member, OrgId},
};
use assent_store::{Reader, Store, Tx, record};
use jiff::Timestamp;

use crate::action::ActionId;

/// One standing YES covers no more actions than this, so that a model in a loop is stopped.
const MAX_USES: u32 = 100;

record! {
    /// A YES that covers its giver's calls of one tool, in one conversation.
    #[derive(Clone)]
    pub struct StandingYes {
        pub tool: String,
        /// The request that it was said to.
        pub action_id: ActionId,
        pub granted_at: Timestamp,
        pub expires_at: Timestamp,
    }
}

/// Stores it in place of any earlier one for that tool there.
pub async fn insert(
    tx: &mut Tx,
    member: &Member,
    here: &Conversation,
    yes: &StandingYes,
) -> Result<()> {
    let upsert = tx.sql(
        "INSERT INTO standing_approvals \
         (thread, tool, org_id, member_id, account, place, action_id, granted_at, expires_at, uses) \
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 0) \
         ON CONFLICT (thread, tool) DO UPDATE \
         SET org_id = $3, member_id = $4, action_id = $7, granted_at = $8, expires_at = $9, uses = 0",
    );
    upsert
        .bind(here.thread())
        .bind(&yes.tool)
        .bind(member.org.id)
        .bind(member.id)
        .bind(account_key(&here.account))
        .bind(here.shared_thread().map(|place| place.to_string()))
        .bind(yes.action_id)
        .bind(yes.granted_at)
        .bind(yes.expires_at)
        .defer()
        .await
}

/// Those of a member's that still hold in a thread.
pub async fn list(store: &Store, member: &Member, thread: &ThreadId) -> Result<Vec<StandingYes>> {
    let select = store.read(
        "SELECT tool, action_id, granted_at, expires_at FROM standing_approvals \
         WHERE thread = $1 AND org_id = $2 AND member_id = $3 AND expires_at > $4 AND uses < $5 \
         ORDER BY tool",
    );
    let select = select.bind(thread).bind(member.org.id).bind(member.id);
    select.bind(store.clock().now()).bind(MAX_USES).all().await
}

/// Whether anybody's still holds in a thread.
pub async fn any_in(store: &Store, thread: &ThreadId) -> Result<bool> {
    let select = store.read(
        "SELECT EXISTS (SELECT 1 FROM standing_approvals WHERE thread = $1 AND expires_at > $2)",
    );
    select.bind(thread).bind(store.clock().now()).one().await
}

/// Counts one use. Returns `false` if it has ended since it was read.
pub async fn count_use(tx: &mut Tx, thread: &ThreadId, yes: &StandingYes) -> Result<bool> {
    let now = tx.now();
    let update = tx.sql(
        "UPDATE standing_approvals SET uses = uses + 1 \
         WHERE thread = $1 AND action_id = $2 AND expires_at > $3",
    );
    let update = update.bind(thread).bind(yes.action_id).bind(now);
    Ok(update.run().await? == 1)
}

pub async fn end_in_thread(tx: &mut Tx, thread: &ThreadId) -> Result<()> {
    let delete = tx.sql("DELETE FROM standing_approvals WHERE thread = $1");
    delete.bind(thread).defer().await
}

/// Ends everyone's in a group's place, or the one person's in a direct chat.
pub async fn end_in_place(tx: &mut Tx, here: &Conversation) -> Result<()> {
    let delete = tx.sql("DELETE FROM standing_approvals WHERE place = $1 OR thread = $2");
    delete
        .bind(here.shared_thread())
        .bind(here.thread())
        .defer()
        .await
}

pub async fn end_in_org(tx: &mut Tx, org: OrgId) -> Result<()> {
    let delete = tx.sql("DELETE FROM standing_approvals WHERE org_id = $1");
    delete.bind(org).defer().await
}

/// Ends all that an account has said, anywhere. Returns whether any still held.
pub async fn end_of_account(store: &Store, account: &Account) -> Result<bool> {
    let mut tx = store.begin().await?;
    let now = tx.now();
    let delete = tx.sql("DELETE FROM standing_approvals WHERE account = $1 AND expires_at > $2");
    let ended = delete.bind(account_key(account)).bind(now).run().await?;
    tx.commit().await?;
    Ok(ended > 0)
}

/// Ends everyone else's in this place. Where there is none, it writes nothing.
pub async fn end_of_others(store: &Store, here: &Conversation) -> Result<()> {
    let Some(place) = here.shared_thread() else {
        return Ok(());
    };
    let select = store
        .read("SELECT EXISTS (SELECT 1 FROM standing_approvals WHERE place = $1 AND thread <> $2)");
    let has_any: bool = select.bind(&place).bind(here.thread()).one().await?;
    if !has_any {
        return Ok(());
    }
    let mut tx = store.begin().await?;
    let delete = tx.sql("DELETE FROM standing_approvals WHERE place = $1 AND thread <> $2");
    delete.bind(&place).bind(here.thread()).run().await?;
    tx.commit().await
}

fn account_key(account: &Account) -> ThreadId {
    Conversation::direct_with(account.clone()).thread()
}
