//! Stores a slow step's last lines while it runs, for the console and the API on any node.

use std::time::Duration;

use assent_store::Store;
use jiff::Timestamp;
use tokio::sync::oneshot;

use super::status::RunningStep;
use crate::{
    keeper::end_within,
    ledger::live_outputs::{self, LiveOutput},
    wording::running::SLOW_AFTER,
};

const PAUSE: Duration = Duration::from_secs(2);

/// Keeps the stored output up to date until `ended` completes. A quick step stores nothing, and a
/// quiet one only that it has started.
pub async fn keep_stored(
    store: &Store,
    running: RunningStep<'_>,
    mut ended: oneshot::Receiver<()>,
) {
    let clock = store.clock();
    let started_at = clock.now();
    let mut due_at = started_at + SLOW_AFTER;
    let mut stored = None;
    loop {
        tokio::select! {
            biased;
            _ = &mut ended => return,
            () = clock.sleep_until(due_at) => {}
        }
        due_at = clock.after(PAUSE);
        let output = output_now(&running, started_at);
        if stored.as_ref() == Some(&output) {
            continue;
        }
        match live_outputs::save(store, running.action, running.step, &output).await {
            Ok(()) => stored = Some(output),
            Err(error) => tracing::debug!(%error, "cannot store an action's live output"),
        }
    }
}

fn output_now(running: &RunningStep<'_>, started_at: Timestamp) -> LiveOutput {
    let secrets = running.secrets;
    let redact = |text| secrets.redact_unfinished(running.action.org, text);
    let tail = running.output.tail();
    let lines = redact(tail.last_lines);
    // The rest of a secret may be at the start of what was kept.
    let margin = if tail.is_cut { secrets.longest() } else { 0 };
    let last_lines = match margin {
        0 => lines.as_str(),
        _ => end_within(&lines, lines.len().saturating_sub(margin)),
    };
    LiveOutput {
        started_at,
        bytes: tail.bytes,
        last_lines: last_lines.to_owned(),
        progress: tail.progress.map(redact),
    }
}
