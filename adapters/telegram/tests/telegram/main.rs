//! The adapter against a double of its platform.
#![expect(clippy::unwrap_used, reason = "this is test code")]

mod hearing;
mod markdown;
mod people;
mod setup;
mod speaking;

use assent_contract::Rig;
use assent_testkit::doubles::telegram::TelegramDouble;

mod polling {
    use super::*;

    assent_contract::suite!(rig("polling").await);
}

mod webhook {
    use super::*;

    assent_contract::suite!(rig("webhook").await);

    #[tokio::test]
    async fn a_damaged_webhook_harms_nothing() {
        assent_contract::check_damaged_webhooks(rig("webhook").await).await;
    }
}

#[tokio::test]
async fn a_reply_and_a_prompt_are_sent_as_recorded() {
    let payloads = assent_contract::sample_payloads(rig("webhook").await).await;
    insta::assert_json_snapshot!("payloads", payloads);
}

async fn rig(transport: &'static str) -> Rig<TelegramDouble> {
    Rig::start(
        &assent_telegram::Telegram,
        TelegramDouble::start(transport).await,
    )
    .await
}
