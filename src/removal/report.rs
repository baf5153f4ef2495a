//! What the command line and the console say of a removal.

/// Lines under a heading, to follow a sentence. It is empty if there are none.
pub fn listed(heading: &str, lines: &[String]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    format!("\n{heading}\n- {}", lines.join("\n- "))
}

/// What to say of a removal that is done.
pub fn report(removed: impl std::fmt::Display, ended: &[String]) -> String {
    let ended = listed("That ended the work that waited on it:", ended);
    format!("Removed {removed}.{ended}")
}
