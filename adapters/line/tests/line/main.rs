//! The adapter against a double of its platform.

mod hearing;
mod people;
mod speaking;

use assent_contract::Rig;
use assent_testkit::doubles::line::LineDouble;

mod contract {
    use super::*;

    assent_contract::suite!(rig().await);

    #[tokio::test]
    async fn a_damaged_webhook_harms_nothing() {
        assent_contract::check_damaged_webhooks(rig().await).await;
    }
}

#[tokio::test]
async fn a_reply_and_a_prompt_are_sent_as_recorded() {
    let payloads = assent_contract::sample_payloads(rig().await).await;
    insta::assert_json_snapshot!("payloads", payloads);
}

async fn rig() -> Rig<LineDouble> {
    Rig::start(&assent_line::Line, LineDouble::start().await).await
}
