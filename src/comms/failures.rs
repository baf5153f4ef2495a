//! Tells whoever listens in this process that a turn failed. In a chat the reply says so, but a
//! script needs an exit status.

use tokio::sync::watch;

/// Why a message did not get what it asked for. What became of a write is in the ledger instead.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum TurnFailure {
    #[error("the agent could not answer")]
    NoAnswer,
    #[error("the agent could not go on after a write")]
    NotResumed,
    #[error("a request was refused, or failed")]
    Refused,
    #[error("a message was skipped, because too many came at once")]
    Skipped,
    #[error("a message kept failing, and was set aside")]
    SetAside,
}

/// The latest failure among this node's turns. It is cheap to clone.
#[derive(Clone, Default)]
pub struct TurnFailures(watch::Sender<Option<TurnFailure>>);

impl TurnFailures {
    pub(super) fn report(&self, failure: TurnFailure) {
        self.0.send_replace(Some(failure));
    }

    /// Returns the latest failure since the last call, if there was one.
    pub fn take(&self) -> Option<TurnFailure> {
        self.0.send_replace(None)
    }
}
