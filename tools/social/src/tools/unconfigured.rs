//! The tools that have nothing behind them in an org, and that its model is therefore not offered.

use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_store::{Store, record};

use super::names;

/// All but `watchlist`, which reads other people's profiles, and `integrationList`, which says that
/// there is no channel.
const NEED_A_CHANNEL: &[&str] = &[
    names::INTEGRATION_SCHEMA,
    names::TRIGGER_TOOL,
    names::SCHEDULE_POST,
    names::LIST_POSTS,
    names::GET_POST,
    names::EDIT_POST,
    names::RESCHEDULE_POST,
    names::DELETE_POST,
    names::APPROVE_DRAFT,
    names::MARK_PASTED,
    names::CAMPAIGN_CREATE,
    names::CAMPAIGN_UPDATE,
    names::CAMPAIGN_DASHBOARD,
    names::CAMPAIGN_TAG,
    names::COMMENTS_INBOX,
    names::COMMENT_REPLY,
    names::COMMENT_MARK,
    names::ANALYTICS_OVERVIEW,
    names::BEST_TIME,
    names::RECOMMENDATIONS,
    names::ANALYTICS_POST,
    names::GENERATE_POST,
    names::RUN_GENERATOR,
    names::RUN_PIPELINE,
    names::BRAND_MEMORY_REINDEX,
];

record! {
    struct InUse {
        has_channel: bool,
        has_watch: bool,
    }
}

pub async fn load(store: &Store, org: OrgId) -> Result<Vec<&'static str>> {
    let select = store.read(
        "SELECT EXISTS (SELECT 1 FROM channels WHERE org_id = $1) AS has_channel,
           EXISTS (SELECT 1 FROM watches WHERE org_id = $1) AS has_watch",
    );
    let in_use: InUse = select.bind(org).one().await?;
    let mut unconfigured = Vec::new();
    if !in_use.has_channel {
        unconfigured.extend_from_slice(NEED_A_CHANNEL);
    }
    if !in_use.has_watch {
        unconfigured.push(names::WATCHLIST);
    }
    Ok(unconfigured)
}
