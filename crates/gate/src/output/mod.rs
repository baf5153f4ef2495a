//! What a call prints, and how far it has got, while it runs.

use std::sync::{Arc, Mutex, PoisonError};

/// Where a running call writes. The gate shows it, stores it and strikes secrets out of it.
#[derive(Clone, Default)]
pub struct Output(Arc<Mutex<Vec<u8>>>);

impl Output {
    /// Adds to what the call has printed.
    pub fn write(&self, bytes: &[u8]) {
        let mut printed = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        printed.extend(bytes);
    }

    /// What has been printed so far.
    pub fn text(&self) -> String {
        let printed = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        String::from_utf8_lossy(&printed).into_owned()
    }
}
