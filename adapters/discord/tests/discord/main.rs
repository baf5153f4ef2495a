//! The adapter against a double of its platform.
#![expect(clippy::unwrap_used, reason = "this is test code")]

mod answers;
mod events;
mod people;
mod sessions;
mod writing;

use assent_contract::Rig;
use assent_testkit::doubles::discord::DiscordDouble;

mod contract {
    use super::*;

    assent_contract::suite!(rig().await);
}

#[tokio::test]
async fn a_reply_and_a_prompt_are_sent_as_recorded() {
    let payloads = assent_contract::sample_payloads(rig().await).await;
    insta::assert_json_snapshot!("payloads", payloads);
}

async fn rig() -> Rig<DiscordDouble> {
    Rig::start(&assent_discord::Discord, DiscordDouble::start().await).await
}
