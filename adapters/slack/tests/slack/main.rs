//! The adapter against a double of its platform.
#![expect(clippy::unwrap_used, reason = "this is test code")]

mod events;
mod people;
mod progress;
mod replies;
mod transports;
mod writing;

use assent_contract::Rig;
use assent_testkit::doubles::slack::SlackDouble;

mod socket {
    use super::*;

    assent_contract::suite!(rig("socket").await);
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

async fn rig(transport: &'static str) -> Rig<SlackDouble> {
    Rig::start(&assent_slack::Slack, SlackDouble::start(transport).await).await
}
