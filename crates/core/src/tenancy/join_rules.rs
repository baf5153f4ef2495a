//! The rules by which a bot adds a whole workspace to an org. They are kept apart from the bot's
//! settings, and name the workspace, so that new credentials neither lose nor widen one.

use assent_adapter::WorkspaceId;
use assent_base::error::Result;
use assent_store::{Reader, Tx, record};

use super::{BotId, OrgId, Role};

record! {
    /// A full member of `workspace` who writes to the bot becomes a member of the org.
    #[derive(Clone, Debug, PartialEq)]
    pub struct JoinRule {
        pub bot_id: BotId,
        pub org_id: OrgId,
        pub role: Role,
        pub workspace: WorkspaceId,
    }
}

pub async fn of_bot(db: &mut impl Reader, bot: BotId) -> Result<Option<JoinRule>> {
    let select = db.sql("SELECT * FROM join_rules WHERE bot_id = $1");
    select.bind(bot).optional().await
}

/// Stores a rule for a bot that has none.
pub async fn add(tx: &mut Tx, rule: &JoinRule) -> Result<()> {
    let insert =
        tx.sql("INSERT INTO join_rules (bot_id, org_id, role, workspace) VALUES ($1, $2, $3, $4)");
    insert
        .bind(rule.bot_id)
        .bind(rule.org_id)
        .bind(rule.role)
        .bind(&rule.workspace)
        .run()
        .await?;
    Ok(())
}

/// Deletes a bot's rule, and returns it.
pub async fn take(tx: &mut Tx, bot: BotId) -> Result<Option<JoinRule>> {
    let delete = tx.sql("DELETE FROM join_rules WHERE bot_id = $1 RETURNING *");
    delete.bind(bot).optional().await
}
