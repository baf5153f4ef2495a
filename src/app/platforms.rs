//! The list of chat platforms.

use std::sync::Arc;

use assent_adapter::Platform;

/// The chat platforms that this build has.
pub fn platforms() -> Vec<Arc<dyn Platform>> {
    vec![
        #[cfg(feature = "telegram")]
        Arc::new(assent_telegram::Telegram),
        #[cfg(feature = "slack")]
        Arc::new(assent_slack::Slack),
        #[cfg(feature = "discord")]
        Arc::new(assent_discord::Discord),
        #[cfg(feature = "matrix")]
        Arc::new(assent_matrix::Matrix),
        #[cfg(feature = "line")]
        Arc::new(assent_line::Line),
    ]
}
