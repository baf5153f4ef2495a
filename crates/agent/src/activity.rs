//! A turn's calls, reported to whoever watches it.

use std::ops::Range;

use assent_ai::{Ai, Reply};
use assent_core::tenancy::OrgId;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedSender;

use crate::{arguments::read_arguments, prompts};

/// One thing that happened during a turn. A call and its result have the same `number`.
pub enum Activity {
    /// The whole of what the model said before the calls that follow.
    Said(String),
    Called {
        number: usize,
        name: String,
        args: String,
    },
    Answered {
        number: usize,
        result: String,
    },
}

/// Reports a turn's calls. With no watcher, it does nothing.
pub struct ActivityReporter<'a> {
    watcher: Option<&'a UnboundedSender<Activity>>,
    ai: &'a Ai,
    org: OrgId,
    calls_reported: usize,
}

impl<'a> ActivityReporter<'a> {
    pub fn new(watcher: Option<&'a UnboundedSender<Activity>>, ai: &'a Ai, org: OrgId) -> Self {
        Self {
            watcher,
            ai,
            org,
            calls_reported: 0,
        }
    }

    /// Reports a reply's calls, after its words if `with_text`. Returns the calls' numbers.
    pub async fn calls(&mut self, reply: &Reply, with_text: bool) -> Range<usize> {
        let Some(watcher) = self.watcher else {
            return 0..0;
        };
        let text = reply.text.trim();
        if with_text && !text.is_empty() && text != prompts::NO_WORDS {
            let _ = watcher.send(Activity::Said(text.to_owned()));
        }
        let numbers = self.calls_reported..self.calls_reported + reply.tool_calls.len();
        for (number, call) in numbers.clone().zip(&reply.tool_calls) {
            // They are the model's words too, so the output guardrail sees them before the person
            // does.
            let mut args = read_arguments(call, &Value::Null).unwrap_or_else(|_| json!({}));
            if self.ai.screen_write(self.org, &mut args).await.is_err() {
                args = json!({});
            }
            let _ = watcher.send(Activity::Called {
                number,
                name: call.name.clone(),
                args: args.to_string(),
            });
        }
        self.calls_reported = numbers.end;
        numbers
    }

    pub fn results(&self, numbers: Range<usize>, results: &[String]) {
        let Some(watcher) = self.watcher else {
            return;
        };
        for (number, result) in numbers.zip(results) {
            let result = result.clone();
            let _ = watcher.send(Activity::Answered { number, result });
        }
    }
}
