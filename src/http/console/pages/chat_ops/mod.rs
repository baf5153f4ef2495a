//! The pages for a team's commands, runs, routines, rooms, people and memory.

pub mod command;
pub mod commands;
pub mod memory;
pub mod people;
pub mod rooms;
pub mod routine;
pub mod routines;
pub mod run;
pub mod runs;

use assent_base::text::count;

/// Sentences to follow a notice, one for each warning.
fn warned(warnings: impl IntoIterator<Item = String>) -> String {
    let sentence = |warning| format!(" Warning: {warning}.");
    warnings.into_iter().map(sentence).collect()
}

/// The notice after a removal. Its dialog has named the work, so this only counts it.
fn removed(thing: &str, ended: &[String]) -> String {
    if ended.is_empty() {
        return format!("Removed {thing}.");
    }
    let pieces = count(ended.len(), "piece");
    format!("Removed {thing}. That ended {pieces} of work that waited on it.")
}
