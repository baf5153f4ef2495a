//! The tests that every adapter must pass, written once.
//!
//! To plug an adapter in, implement [`Double`] for a loopback server that plays its platform, in
//! `assent-testkit`, and name it in the adapter's test binary, once for each transport:
//!
//! ```ignore
//! mod polling {
//!     assent_contract::suite!(Rig::start(&Irc, IrcDouble::start().await).await);
//! }
//! ```
//!
//! That makes one test for each function in [`cases`], the property check [`check_rendering`] among
//! them. What a platform cannot do is skipped by its `Capabilities`, or by its double answering
//! `None`.
//!
//! An adapter's own tests use the same [`Rig`]: a bot that is checked, opened, registered and
//! listening.
#![expect(clippy::unwrap_used, reason = "this crate is test code")]

pub mod cases;
mod damage;
mod double;
mod host;
mod rendering;
mod rig;
mod samples;
mod wait;

pub use damage::check_damaged_webhooks;
pub use double::{Act, Double, Person, Post, Request, Shown, Upload};
pub use host::RecordingHost;
pub use rendering::check_rendering;
pub use rig::{Rig, message_of};
pub use samples::{KeepsPayloads, SAMPLE_PROMPTS, SAMPLE_REPLY, SamplePayloads, sample_payloads};
pub use wait::within;

/// Makes the contract's tests. The argument is an expression that starts a fresh [`Rig`]; it may
/// `.await`. An attribute for each test may follow, such as `ignore = "needs a server"`.
#[macro_export]
macro_rules! suite {
    ($rig:expr) => {
        $crate::suite!($rig, cfg(test));
    };
    ($rig:expr, $attribute:meta) => {
        $crate::suite!($rig, $attribute;
            a_direct_message_is_heard_as_typed
            a_mention_is_marked_and_removed
            a_thread_keeps_its_place
            a_redelivery_keeps_its_id
            bots_and_edits_are_dropped
            what_was_not_stored_comes_again
            nothing_is_missed_while_down
            a_forged_webhook_is_refused
            a_press_names_its_prompt
            order_tells_before_from_after
            an_edit_replaces_text_and_buttons
            a_draft_can_be_deleted
            nobody_is_pinged_and_nothing_unfurls
            long_text_arrives_whole
            rendering_breaks_nothing
            a_repeated_send_is_delivered_once
            a_rate_limit_is_try_later
            a_missing_setting_is_named
            bad_credentials_are_told_apart
            an_outage_is_not_bad_credentials
            a_received_file_is_fetched_within_its_limit
            a_file_is_sent_within_its_limit
            a_direct_chat_can_be_opened
        );
    };
    ($rig:expr, $attribute:meta; $($case:ident)+) => {
        $(
            #[tokio::test]
            #[$attribute]
            async fn $case() {
                $crate::cases::$case($rig).await;
            }
        )+
    };
}
