//! What a turn has in the console that it lacks in chat: the person's view, and someone who watches
//! its calls.

use std::ops::Range;

use assent_ai::Reply;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedSender;

use super::{View, calls::arguments, prompts, run::Run};

const SURFACE: &str = "\nConversation surface: the web console. Write Markdown, without HTML. A \
                       write is shown as a card, and only its Approve button is a YES.";
const NO_TOOLS: &str =
    "\nYou have no tools here: you can neither look anything up nor change anything.";

#[derive(Default)]
pub struct Surface {
    pub view: Option<View>,
    pub activity: Option<UnboundedSender<Activity>>,
    pub without_tools: bool,
}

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

impl Surface {
    /// For every model of the turn, the specialists too.
    pub(super) fn situation(&self) -> String {
        let surface = match self {
            Self {
                without_tools: true,
                ..
            } => NO_TOOLS,
            Self {
                activity: Some(_), ..
            } => SURFACE,
            _ => "",
        };
        format!(
            "{surface}{}",
            self.view.as_ref().map(View::block).unwrap_or_default()
        )
    }
}

impl Run<'_> {
    /// Tells whoever watches of a reply's calls, and returns their numbers.
    pub(super) async fn announce(&mut self, reply: &Reply, speaks: bool) -> Range<usize> {
        let Some(watcher) = self
            .surface
            .activity
            .as_ref()
            .filter(|_| !self.surface.without_tools)
        else {
            return 0..0;
        };
        let text = reply.text.trim();
        if speaks && !text.is_empty() && text != prompts::NO_WORDS {
            let _ = watcher.send(Activity::Said(text.to_owned()));
        }
        let numbers = self.announced..self.announced + reply.tool_calls.len();
        for (number, call) in numbers.clone().zip(&reply.tool_calls) {
            // They are the model's words too, so the output guardrail sees them before the person
            // does.
            let mut args = arguments::<Value>(call).unwrap_or_else(|_| json!({}));
            if self
                .agent
                .ai
                .screen_write(self.turn.caller.org(), &mut args)
                .await
                .is_err()
            {
                args = json!({});
            }
            let _ = watcher.send(Activity::Called {
                number,
                name: call.name.clone(),
                args: args.to_string(),
            });
        }
        self.announced = numbers.end;
        numbers
    }

    pub(super) fn report(&self, numbers: Range<usize>, results: &[String]) {
        let Some(watcher) = &self.surface.activity else {
            return;
        };
        for (number, result) in numbers.zip(results) {
            let _ = watcher.send(Activity::Answered {
                number,
                result: result.clone(),
            });
        }
    }
}
