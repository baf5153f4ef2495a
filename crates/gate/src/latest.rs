//! A member's latest actions, read one at a time, since each may hold many megabytes of results.

use assent_base::error::Result;
use assent_core::tenancy::Member;
use futures::{Stream, TryStreamExt, stream};

use super::{Action, ActionId, Gate, ledger};

impl Gate {
    /// Up to `limit` of them, newest first. Each is loaded only when it is asked for.
    pub async fn latest_actions(
        &self,
        member: &Member,
        limit: u32,
    ) -> Result<impl Stream<Item = Result<Action>>> {
        let org = member.org.id;
        let sql = "SELECT id FROM actions WHERE org_id = $1 AND member_id = $2 ORDER BY \
                   created_at DESC LIMIT $3";
        let ids: Vec<ActionId> = self
            .store
            .read(sql)
            .bind(org)
            .bind(member.id)
            .bind(limit)
            .all()
            .await?;
        let load =
            move |id| async move { ledger::load_if_readable(&mut &self.store, org, id).await };
        Ok(stream::iter(ids.into_iter().map(Ok)).try_filter_map(load))
    }
}
