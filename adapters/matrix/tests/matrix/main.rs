//! These run against a real Synapse, which `.ci/servers/synapse.sh` starts:
//! `cargo test --workspace --test matrix -- --include-ignored`.
#![expect(clippy::unwrap_used, reason = "this crate is test code")]
#![recursion_limit = "256"]

mod account;
mod client;
mod devices;
mod encrypted;
mod field_cases;
mod people;
mod relay;
mod rendering;
mod rooms;
mod synapse;

mod contract {
    assent_contract::suite!(
        crate::synapse::Synapse::rig().await,
        ignore = "needs Synapse"
    );
}
