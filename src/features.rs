//! Keeps a build that lacks a pack from harming that pack's data.
//!
//! Every build has the same tables, so a slim build opens a full build's data. It must not start
//! while someone's work waits for a pack that it lacks: that work would never be done, and a
//! removal or a restore could not tell whom it concerns. The pack's other jobs, such as a regular
//! sync, stay in the queue for a build that can do them.

use assent_base::error::{Error, Result};
use assent_core::{jobs::Runner, tenancy::orgs};
use assent_gate::{Gate, pack::Inventory};
use assent_store::Store;

/// A cargo feature that brings a pack.
struct PackFeature {
    name: &'static str,
    is_built: bool,
    /// The kinds of job that only its pack can do.
    jobs: &'static [&'static str],
    /// Selects whether anyone waits for work of that pack's.
    has_work: &'static str,
}

static PACK_FEATURES: [PackFeature; 2] = [
    PackFeature {
        name: "social",
        is_built: cfg!(feature = "social"),
        jobs: &[
            "publish",
            "retract",
            "sync_channel",
            "read_profile",
            "digest",
            "digest_timer",
        ],
        // A deleted post leaves its job behind, so the posts are asked and not their jobs.
        has_work: "SELECT EXISTS (SELECT 1 FROM posts
                                  WHERE state IN ('QUEUE', 'PUBLISHING') AND deleted_at IS NULL)
                       OR EXISTS (SELECT 1 FROM jobs WHERE kind IN ('retract', 'digest'))",
    },
    PackFeature {
        name: "media",
        is_built: cfg!(feature = "media"),
        jobs: &["media"],
        has_work: "SELECT EXISTS (SELECT 1 FROM media_jobs
                                  WHERE status NOT IN ('completed', 'failed'))",
    },
];

/// Fails, naming the feature, if work is queued for a pack that this build lacks.
pub async fn require_for_queued_work(store: &Store) -> Result<()> {
    refuse_if_any(&with_work(store, lacking()).await?)
}

/// Fails in the same way if an action that can still run calls a tool of such a pack.
pub async fn require_for_actions(mut store: &Store, gate: &Gate, tools: &Inventory) -> Result<()> {
    let lacking: Vec<_> = lacking().iter().map(|feature| feature.name).collect();
    if lacking.is_empty() {
        return Ok(());
    }
    let now = store.clock().now();
    let is_missing = |name: &str| tools.built_in().iter().all(|tool| tool.name() != name);
    for org in orgs::all(&mut store).await? {
        for action in gate.unfinished(&mut store, org.id).await? {
            let has_expired = action.state().is_waiting() && action.expires_at <= now;
            if !has_expired && action.built_in_tools().any(is_missing) {
                return refuse_if_any(&lacking);
            }
        }
    }
    Ok(())
}

/// Has a node leave alone the jobs of the packs that this build lacks.
pub fn postpone_jobs_of_lacking(runner: &mut Runner) {
    for kind in lacking().iter().flat_map(|feature| feature.jobs) {
        runner.postpone_always(kind);
    }
}

fn lacking() -> Vec<&'static PackFeature> {
    PACK_FEATURES.iter().filter(|it| !it.is_built).collect()
}

async fn with_work(store: &Store, features: Vec<&PackFeature>) -> Result<Vec<&'static str>> {
    let mut names = Vec::new();
    for feature in features {
        if store.read(feature.has_work).one().await? {
            names.push(feature.name);
        }
    }
    Ok(names)
}

fn refuse_if_any(needed: &[&str]) -> Result<()> {
    if needed.is_empty() {
        return Ok(());
    }
    let features = needed.join(",");
    Err(Error::invalid(format!(
        "stored work waits for a feature that this build lacks: {features}. Build assent with \
         it too (on the command line: `--features {features}`), or end that work with a build \
         that has it"
    )))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use assent_store::Reader;
    use assent_testkit::{
        on_both_databases,
        store::TestStore,
        tree::{code_in, workspace},
    };
    use regex::Regex;

    use super::*;

    on_both_databases!(a_feature_is_named_only_if_someone_waits_for_its_work);

    async fn a_feature_is_named_only_if_someone_waits_for_its_work(test: &TestStore) {
        let store = &test.store;
        for (kind, expected) in [
            ("send", &[][..]),
            ("sync_channel", &[]),
            ("publish", &[]),
            ("retract", &["social"]),
        ] {
            let insert = "INSERT INTO jobs (kind, lane, host, body, created_at, wanted_at, due_at)
                          VALUES ($1, $1, '', '', 0, 0, 0)";
            let mut tx = store.begin().await.unwrap();
            tx.sql(insert).bind(kind).run().await.unwrap();
            tx.commit().await.unwrap();
            let named = with_work(store, PACK_FEATURES.iter().collect()).await;
            assert_eq!(named.unwrap(), expected, "{kind}");
        }
        let refusal = refuse_if_any(&["social", "media"]).unwrap_err().to_string();
        assert!(refusal.contains("`--features social,media`"), "{refusal}");
    }

    #[test]
    fn each_feature_lists_the_jobs_that_its_pack_declares() {
        let declaration = Regex::new(r#"const KIND: &'static str = "(\w+)""#).unwrap();
        for feature in &PACK_FEATURES {
            let code = code_in(&workspace().join("tools").join(feature.name).join("src"));
            let found = declaration.captures_iter(&code);
            let declared: BTreeSet<_> = found.filter_map(|it| Some(it.get(1)?.as_str())).collect();
            assert_eq!(declared, feature.jobs.iter().copied().collect());
        }
    }
}
