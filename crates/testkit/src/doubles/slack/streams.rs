//! Slack's streamed messages.

use std::collections::HashMap;

/// The text of each stream that has not been stopped, by its `ts`.
#[derive(Default)]
pub struct Streams(HashMap<String, String>);

impl Streams {
    /// What the open stream with this `ts` holds.
    pub fn text(&self, ts: &str) -> Option<&str> {
        self.0.get(ts).map(String::as_str)
    }

    pub(super) fn start(
        &mut self,
        ts: &str,
        arguments: &HashMap<String, String>,
    ) -> Result<(), String> {
        if !arguments.contains_key("thread_ts") {
            return Err("invalid_thread_ts".into());
        }
        for recipient in ["recipient_user_id", "recipient_team_id"] {
            if !arguments["channel"].starts_with('D') && !arguments.contains_key(recipient) {
                return Err(format!("missing_{recipient}"));
            }
        }
        self.0.insert(ts.to_owned(), String::new());
        self.append(ts, &arguments["markdown_text"])
    }

    pub(super) fn append(&mut self, ts: &str, markdown: &str) -> Result<(), String> {
        if markdown.chars().count() > 12_000 {
            return Err("msg_too_long".into());
        }
        *self.0.get_mut(ts).ok_or("message_not_in_streaming_state")? += markdown;
        Ok(())
    }

    pub(super) fn stop(&mut self, ts: &str) -> Result<String, String> {
        Ok(self.0.remove(ts).ok_or("message_not_in_streaming_state")?)
    }
}
