//! Keeps a build that lacks a pack from touching that pack's unfinished work.
//!
//! Every build has the same tables, so a slim build opens a full build's data. But it would fail
//! each job that it has no worker for, and could not tell whom a removal or a restore concerns.

use assent_base::error::{Error, Result};
use assent_core::tenancy::orgs;
use assent_gate::{Gate, pack::Inventory};
use assent_store::Store;

/// A cargo feature that brings a pack.
struct PackFeature {
    name: &'static str,
    is_built: bool,
    /// The kinds of job that only its pack can do.
    jobs: &'static [&'static str],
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
        ],
    },
    PackFeature {
        name: "media",
        is_built: cfg!(feature = "media"),
        jobs: &["media"],
    },
];

/// Fails, naming the feature, if a job is queued for a pack that this build lacks.
pub async fn require_for_jobs(store: &Store) -> Result<()> {
    let lacking = lacking();
    if lacking.is_empty() {
        return Ok(());
    }
    let queued: Vec<String> = store.read("SELECT DISTINCT kind FROM jobs").all().await?;
    refuse_if_any(&needed_by_jobs(&lacking, &queued))
}

/// Fails in the same way if an action that can still run calls a tool of such a pack.
pub async fn require_for_actions(mut store: &Store, gate: &Gate, tools: &Inventory) -> Result<()> {
    let lacking: Vec<_> = lacking().iter().map(|feature| feature.name).collect();
    if lacking.is_empty() {
        return Ok(());
    }
    let is_missing = |name: &str| tools.built_in().iter().all(|tool| tool.name() != name);
    for org in orgs::all(&mut store).await? {
        for action in gate.unfinished(&mut store, org.id).await? {
            let has_expired =
                action.state().is_waiting() && action.expires_at <= store.clock().now();
            if !has_expired && action.built_in_tools().any(is_missing) {
                return refuse_if_any(&lacking);
            }
        }
    }
    Ok(())
}

fn lacking() -> Vec<&'static PackFeature> {
    PACK_FEATURES.iter().filter(|it| !it.is_built).collect()
}

fn needed_by_jobs(features: &[&PackFeature], kinds: &[String]) -> Vec<&'static str> {
    let mut needed = Vec::new();
    for feature in features {
        if kinds
            .iter()
            .any(|kind| feature.jobs.contains(&kind.as_str()))
        {
            needed.push(feature.name);
        }
    }
    needed
}

fn refuse_if_any(needed: &[&str]) -> Result<()> {
    if needed.is_empty() {
        return Ok(());
    }
    let features = needed.join(",");
    Err(Error::invalid(format!(
        "stored work waits for a feature that this build lacks: {features}. Nothing was changed. \
         Build assent with `--features {features}` too, or end that work with a build that has it"
    )))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn only_the_feature_that_a_queued_job_needs_is_named() {
        let lacking: Vec<_> = PACK_FEATURES.iter().collect();
        let refusal = |kinds: &[&str]| {
            let queued: Vec<_> = kinds.iter().map(ToString::to_string).collect();
            refuse_if_any(&needed_by_jobs(&lacking, &queued))
                .err()
                .map(|it| it.to_string())
        };
        assert_eq!(refusal(&["send", "embed"]), None);
        assert!(
            refusal(&["send", "publish"])
                .unwrap()
                .contains("`--features social`")
        );
        assert!(
            refusal(&["media", "digest"])
                .unwrap()
                .contains("`--features social,media`")
        );
    }

    #[test]
    fn each_feature_lists_the_jobs_that_its_pack_declares() {
        let declaration = regex::Regex::new(r#"const KIND: &'static str = "(\w+)""#).unwrap();
        for feature in &PACK_FEATURES {
            let source = format!("tools/{}/src", feature.name);
            let code =
                assent_testkit::tree::code_in(&assent_testkit::tree::workspace().join(source));
            let declared = declaration
                .captures_iter(&code)
                .map(|it| it.extract::<1>().1[0]);
            let declared: BTreeSet<_> = declared.collect();
            assert_eq!(declared, feature.jobs.iter().copied().collect());
        }
    }
}
