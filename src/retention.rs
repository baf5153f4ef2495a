//! How long things are kept. Every node prunes, hourly and in small batches. The audit log is never
//! pruned, and each pack decides for its own tables.

use std::{sync::Arc, time::Duration};

use assent_agent::history;
use assent_base::{config::Config, error::Result};
use assent_core::{delivery::bots, files::Files};
use assent_gate::pack::Pack;
use assent_store::Store;

/// Soon enough that a node which is restarted often still gets to it.
pub const FIRST_AFTER: Duration = Duration::from_mins(5);
pub const EVERY: Duration = Duration::from_hours(1);
/// Longer than any platform goes on delivering an event, or anyone takes to answer an expired
/// prompt.
const WEEK: Duration = Duration::from_hours(7 * 24);

const ENDED_ACTION: &str = "created_at < $1 AND due_at IS NULL AND state <> 'running'";
const ENDED_WAIT: &str =
    "EXISTS (SELECT 1 FROM actions WHERE id = action_id AND created_at < $1 AND due_at IS NULL)";
/// A YES is held against its prompt for as long as the action waits.
const SETTLED_PROMPT: &str = "began_at < $1 AND began_at < COALESCE((SELECT MIN(created_at) FROM \
                              actions WHERE due_at IS NOT NULL), $1)";
const SETTLED_CALL: &str = "created_at < $1 AND NOT EXISTS (SELECT 1 FROM actions WHERE id = \
                            action_id AND due_at IS NOT NULL)";
/// A bot also goes with its org, and a job can be queued for it just as it is removed.
const HOSTLESS_JOB: &str = "created_at < $1 AND host <> '' AND host NOT IN (SELECT id FROM bots)";

/// Deletes what has been kept for long enough.
pub async fn prune(store: &Store, config: &Config, packs: &[Arc<dyn Pack>]) -> Result<()> {
    let clock = store.clock();
    let keep = config.retention;
    // Every part is tried, so that one that fails stops no other.
    let mut outcomes = Vec::new();
    for (table, condition, age) in [
        ("seen_events", "seen_at < $1", WEEK),
        ("sent_prompts", SETTLED_PROMPT, WEEK),
        ("status_messages", "shown_at < $1", WEEK),
        ("waiting", ENDED_WAIT, WEEK),
        ("actions", ENDED_ACTION, keep.actions),
        ("recent_runs", "ran_at < $1", assent_gate::REPEAT_WINDOW),
        ("knocks", "expires_at < $1", Duration::ZERO),
        ("connect_codes", "expires_at < $1", Duration::ZERO),
        ("invitations", "expires_at < $1", Duration::ZERO),
        ("sign_ins", "expires_at < $1", Duration::ZERO),
        ("standing_approvals", "expires_at < $1", Duration::ZERO),
        ("tokens", "expires_at < $1", Duration::ZERO),
        ("held_settings", "expires_at < $1", Duration::ZERO),
        ("oauth_codes", "expires_at < $1", Duration::ZERO),
        ("mcp_calls", SETTLED_CALL, EVERY),
        ("mcp_messages", "created_at < $1", EVERY),
        ("a2a_tasks", "updated_at < $1", keep.actions),
        ("ai_answers", "expires_at < $1", Duration::ZERO),
        ("idempotency_keys", "expires_at < $1", Duration::ZERO),
        ("agent_entries", "at < $1", keep.history),
        ("agent_threads", "updated_at < $1", keep.history),
        ("jobs", HOSTLESS_JOB, Duration::ZERO),
    ] {
        outcomes.push(store.prune(table, condition, clock.ago(age)).await);
    }
    outcomes.push(history::prune(store, clock.ago(keep.history)).await);
    outcomes.push(bots::prune_folders(store, &config.data_dir).await);
    outcomes.push(Files::new(store, config).prune().await);
    for pack in packs {
        outcomes.push(pack.prune().await);
    }
    outcomes.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use assent_core::tenancy::Role;
    use assent_store::Reader;
    use assent_testkit::{factories, on_both_databases, store::TestStore};
    use sqlx::AssertSqlSafe;

    use super::*;

    on_both_databases!(what_is_old_and_over_goes_and_what_is_live_stays);

    async fn what_is_old_and_over_goes_and_what_is_live_stays(test: &TestStore) {
        let store = &test.store;
        let ana = factories::member(store, "acme", "ana", Role::Member).await;
        let bot = factories::account(store).await.bot;
        let org = ana.org.id;
        let member = ana.id;
        let now = store.clock().now().as_microsecond();
        let soon = now + 60_000_000;
        let old = store.clock().ago(20 * WEEK).as_microsecond();
        let recent = store.clock().ago(2 * WEEK).as_microsecond();
        let action = |id, state, at, due: &str| {
            format!("('{id}', '{org}', '{member}', '{state}', 0, '', {at}, {due}, NULL, NULL)")
        };
        let many =
            "WITH RECURSIVE many (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM many WHERE n < 2500)";
        let mut tx = store.begin().await.unwrap();
        for insert in [
            format!("seen_events {many} SELECT '{bot}', 'e' || n, {old} FROM many"),
            format!("seen_events VALUES ('{bot}', 'new', {now})"),
            format!("actions VALUES {}", action("old", "succeeded", old, "NULL")),
            format!(
                "actions VALUES {}",
                action("running", "running", old, "NULL")
            ),
            format!(
                "actions VALUES {}",
                action("expired", "expired", recent, "NULL")
            ),
            format!(
                "actions VALUES {}",
                action("parked", "parked", recent, &soon.to_string())
            ),
            "waiting (thread, action_id) VALUES ('thread', 'old'), ('thread', 'expired'), \
             ('thread', 'parked')"
                .to_owned(),
            format!(
                "sent_prompts (id, began_at) VALUES ('old', {old}), ('of parked', {})",
                recent + 1
            ),
            format!("recent_runs VALUES ('{org}', 'old', {recent}), ('{org}', 'new', {now})"),
            format!(
                "knocks VALUES ('{bot}', 'old', 'hint', 1, {old}), ('{bot}', 'new', 'hint', 1, \
                 {soon})"
            ),
            format!("connect_codes VALUES ('old', '{org}', '{member}', 'operator', {old})"),
            format!("connect_codes VALUES ('new', '{org}', '{member}', 'operator', {soon})"),
            format!(
                "turns (org_id, member_id, thread, at, body) VALUES ('{org}', '{member}', 'old', \
                 {old}, '')"
            ),
            format!(
                "turns (org_id, member_id, thread, at, body) VALUES ('{org}', '{member}', 'new', \
                 {recent}, '')"
            ),
            format!(
                "jobs (kind, lane, host, body, created_at, wanted_at, due_at) VALUES ('k', 'any', \
                 '', '', 0, 0, 0), ('k', 'hosted', '{bot}', '', 0, 0, 0), ('k', 'hostless', \
                 'gone', '', 0, 0, 0)"
            ),
        ] {
            tx.sql(AssertSqlSafe(format!("INSERT INTO {insert}")))
                .run()
                .await
                .unwrap();
        }
        tx.commit().await.unwrap();

        let folders = [
            bots::folder(&test.config.data_dir, bot),
            test.config.data_dir.join("bots/gone"),
        ];
        folders
            .iter()
            .for_each(|folder| std::fs::create_dir_all(folder).unwrap());

        prune(store, &test.config, &[]).await.unwrap();

        assert_eq!(folders.map(|folder| folder.exists()), [true, false]);

        for (what, kept) in [
            ("event_id FROM seen_events", &["new"][..]),
            ("id FROM actions", &["expired", "parked", "running"]),
            ("action_id FROM waiting", &["parked"]),
            ("id FROM sent_prompts", &["of parked"]),
            ("fingerprint FROM recent_runs", &["new"]),
            ("account FROM knocks", &["new"]),
            ("hash FROM connect_codes", &["new"]),
            ("thread FROM turns", &["new"]),
            ("lane FROM jobs", &["any", "hosted"]),
        ] {
            let left: Vec<String> = store
                .read(AssertSqlSafe(format!("SELECT {what} ORDER BY 1")))
                .all()
                .await
                .unwrap();
            assert_eq!(left, kept, "{what}");
        }
    }
}
