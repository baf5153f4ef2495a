//! The adapter against a double of its platform.
#![expect(clippy::unwrap_used, reason = "the double is test code")]

mod double;
mod hearing;
mod server;
mod speaking;

use assent_contract::Rig;

use crate::double::Line;

mod contract {
    assent_contract::suite!(crate::Line::start().await);

    #[tokio::test]
    async fn a_damaged_webhook_harms_nothing() {
        assent_contract::check_damaged_webhooks(
            assent_contract::Rig::start(crate::Line::start().await).await,
        )
        .await;
    }
}

async fn rig() -> Rig<Line> {
    Rig::start(Line::start().await).await
}
