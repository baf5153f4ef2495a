//! What a call prints, and how far it has got, while it runs.
//!
//! - Memory is bounded, however much is printed. The [`spool`] keeps the start and the end.
//! - Writing never fails and never waits for a chat.
//! - Nothing here is fit to show until [`OutputKeeper`](crate::keeper::OutputKeeper) has struck the
//!   secrets out of it.

mod printed;
mod spool;
pub mod terminal;

use std::{path::PathBuf, sync::Arc};

use assent_base::text::first_words;
use assent_core::{files::spell_size, say};
use parking_lot::Mutex;
pub use printed::{Extent, Printed};
use spool::Spool;
pub use spool::{Kept, MAX_OUTPUT_BYTES};
use tokio::sync::watch;

const MAX_PICTURES: usize = 10;
const MAX_PROGRESS_CHARS: usize = 1000;

/// Where a running call writes. The gate shows it, stores it and strikes secrets out of it. Clones
/// write to the same place.
#[derive(Clone, Default)]
pub struct Output(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    /// Each [`OpenOutput`] holds a receiver.
    writers: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    spool: Spool,
    /// What the call said of its progress, if it has printed nothing since.
    progress: Option<String>,
    pictures: Vec<Vec<u8>>,
    repeats_result: bool,
    has_broken_off: bool,
}

/// The end of an output that may still grow.
pub struct Tail {
    /// How much has been printed in all.
    pub bytes: u64,
    pub last_lines: String,
    /// More was printed before those lines.
    pub is_cut: bool,
    pub progress: Option<String>,
}

/// While this lives, more may be printed although the call has been dropped.
pub struct OpenOutput {
    _writer: watch::Receiver<()>,
}

impl Output {
    /// Adds to what the call has printed. If all of that is a picture, it is shown as one.
    pub fn write(&self, bytes: &[u8]) {
        let mut state = self.0.state.lock();
        state.progress = None;
        state.spool.write(bytes);
    }

    /// Prints text that the call also returns, in its result or its error. The receipt shows this
    /// in their place, and the result does not get it a second time.
    pub fn echo(&self, text: &str) {
        self.write(text.as_bytes());
        self.0.state.lock().repeats_result = true;
    }

    /// Says how far the call has got. It is shown in place of the latest line, and is not kept.
    pub fn set_progress(&self, words: &str) {
        self.0.state.lock().progress = Some(first_words(words, MAX_PROGRESS_CHARS));
    }

    /// Adds a picture, for the room and for a model that can see. A call may have ten.
    pub fn add_picture(&self, bytes: Vec<u8>) {
        let pictures = &mut self.0.state.lock().pictures;
        if pictures.len() < MAX_PICTURES {
            pictures.push(bytes);
        }
    }

    /// Makes the gate wait a few seconds for the last words of work that outlives a dropped call.
    pub fn keep_open(&self) -> OpenOutput {
        OpenOutput {
            _writer: self.0.writers.subscribe(),
        }
    }

    /// What has been printed so far, as a terminal would show it.
    pub fn text(&self) -> String {
        let kept = self.kept();
        let start = terminal::render(kept.start);
        if kept.left_out == 0 {
            return start;
        }
        with_cut(start, kept.left_out, &terminal::render(kept.end))
    }

    pub(crate) fn spooling_in(folder: PathBuf) -> Self {
        let output = Self::default();
        output.0.state.lock().spool = Spool::in_folder(folder);
        output
    }

    /// Completes once no [`OpenOutput`] is left.
    pub async fn closed(&self) {
        self.0.writers.closed().await;
    }

    /// How many bytes have been printed, kept or not.
    pub(crate) fn size(&self) -> u64 {
        self.0.state.lock().spool.size()
    }

    /// This may read megabytes from the disk.
    pub(crate) fn kept(&self) -> Kept {
        self.0.state.lock().spool.kept()
    }

    /// The call's own word on its progress, or else the last lines that it printed.
    pub(crate) fn latest(&self) -> String {
        let state = self.0.state.lock();
        let bytes = match &state.progress {
            Some(words) => format!("{words}\n").into_bytes(),
            None => state.spool.last_lines(),
        };
        drop(state);
        terminal::render(bytes)
    }

    pub(crate) fn tail(&self) -> Tail {
        let state = self.0.state.lock();
        let bytes = state.spool.size();
        let last_lines = state.spool.last_lines();
        let progress = state.progress.clone();
        drop(state);
        Tail {
            bytes,
            is_cut: bytes > last_lines.len() as u64,
            last_lines: terminal::render(last_lines),
            progress,
        }
    }

    pub(crate) fn take_pictures(&self) -> Vec<Vec<u8>> {
        std::mem::take(&mut self.0.state.lock().pictures)
    }

    /// The call did not succeed, so its last word may be unfinished.
    pub(crate) fn break_off(&self) {
        self.0.state.lock().has_broken_off = true;
    }

    pub(crate) fn has_broken_off(&self) -> bool {
        self.0.state.lock().has_broken_off
    }

    pub(crate) fn repeats_result(&self) -> bool {
        self.0.state.lock().repeats_result
    }
}

/// The two ends of a text, with a line between them that says how much is missing.
pub fn with_cut(mut start: String, left_out: u64, end: &str) -> String {
    let cut = say::runs::cut_here(&spell_size(left_out)).to_string();
    start.truncate(start.trim_end_matches('\n').len());
    start.reserve_exact(cut.len() + end.len() + 2);
    start.extend(["\n", &cut, "\n", end]);
    start
}
