//! `assent ask` and `assent notify`, with which a script talks to a room. They use this machine's
//! store, or another gateway's API.

mod local;
mod remote;

use std::time::Duration;

use anyhow::Result;
use assent_base::clock::parse_duration;
use assent_gate::{Answer, QuestionOutcome};
use serde_json::json;
use url::Url;

use super::{OrgFlag, Report};
pub use remote::Remote;

/// The exit code of `ask` for all that is neither a YES nor a NO.
pub const NO_ANSWER: u8 = 2;
/// How long after its deadline a question is still waited for, since a YES may be on its way.
const GRACE: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Ask {
    #[command(flatten)]
    pub message: Notify,
    /// Who may answer: a role, or names and groups between commas [default: anyone but a viewer]
    #[arg(long, value_name = "WHO")]
    approvers: Option<String>,
    /// How many people must say YES [default: 1]
    #[arg(long, value_name = "N")]
    approvals: Option<u32>,
    /// How long to wait [default: 1h]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    wait: Option<Duration>,
}

#[derive(clap::Args)]
pub struct Notify {
    /// What the room is shown
    text: String,
    /// The room, as `!room NAME` named it
    #[arg(long = "in", value_name = "ROOM")]
    room: String,
    /// The gateway's address, if it is on another machine
    #[arg(long, requires = "token")]
    url: Option<Url>,
    /// A token with the scope ask, or @FILE to read it from a file
    #[arg(long, requires = "url")]
    token: Option<String>,
    #[command(flatten)]
    org: OrgFlag,
}

impl Notify {
    /// The other gateway, if one is named.
    pub fn remote(&self) -> Result<Option<Remote>> {
        let named = self.url.as_ref().zip(self.token.as_deref());
        named
            .map(|(url, token)| Remote::new(url, token))
            .transpose()
    }

    fn sent(&self) -> Report {
        let room = self.room.trim_start_matches('#');
        Report::new(json!({ "room": room }), format!("Queued for #{room}."))
    }
}

fn report(outcome: &QuestionOutcome) -> Report {
    let by = outcome.by.join(", ");
    let reason = outcome.reason.as_deref().map(assent_base::text::one_line);
    let (code, text) = match (outcome.answer, reason) {
        (Answer::Yes, _) => (0, format!("YES, from {by}.")),
        (Answer::No, None) => (1, format!("NO, from {by}.")),
        (Answer::No, Some(reason)) => (1, format!("NO, from {by}: {reason}")),
        (Answer::Expired, reason) => (NO_ANSWER, reason.unwrap_or_default()),
    };
    Report::new(json!(outcome), text).exit_code(code)
}
