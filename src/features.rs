//! Keeps a build that lacks a pack from touching that pack's unfinished work.
//!
//! Every build has the same tables, so a slim build opens a full build's data. But it would fail
//! each job that it has no worker for, and could not tell whom a removal or a restore concerns.

use assent_base::error::{Error, Result};
use assent_store::Store;

/// A cargo feature that brings a pack.
struct PackFeature {
    name: &'static str,
    is_built: bool,
    /// The kinds of job that only its pack can do.
    jobs: &'static [&'static str],
}

const PACK_FEATURES: [PackFeature; 2] = [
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
pub async fn require_for_stored_work(store: &Store) -> Result<()> {
    let lacking: Vec<_> = PACK_FEATURES.iter().filter(|it| !it.is_built).collect();
    if lacking.is_empty() {
        return Ok(());
    }
    let queued: Vec<String> = store.read("SELECT DISTINCT kind FROM jobs").all().await?;
    refuse_if_needed(&lacking, &queued)
}

fn refuse_if_needed(lacking: &[&PackFeature], queued: &[String]) -> Result<()> {
    let mut needed = Vec::new();
    for feature in lacking {
        if queued
            .iter()
            .any(|kind| feature.jobs.contains(&kind.as_str()))
        {
            needed.push(feature.name);
        }
    }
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
    use super::*;

    #[test]
    fn only_the_feature_that_a_queued_job_needs_is_named() {
        let lacking: Vec<_> = PACK_FEATURES.iter().collect();
        let refusal = |kinds: &[&str]| {
            let queued: Vec<_> = kinds.iter().map(ToString::to_string).collect();
            refuse_if_needed(&lacking, &queued)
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
}
