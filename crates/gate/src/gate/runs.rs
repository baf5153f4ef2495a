//! The part of [`Gate`] that deals with running actions and with what calls printed.

use assent_core::{
    catalogue::Locale,
    files::{self, File, Files},
    say,
};
use bytes::Bytes;
use serde_json::Value;

use super::Gate;
use crate::{
    caller::Caller,
    output::{Extent, Printed},
    tool_error::ToolResult,
    wording::results::{MAX_RESULT_CHARS, ShownRead, show_result},
};

impl Gate {
    /// Stores calls' logs and pictures here.
    #[must_use]
    pub fn with_files(mut self, files: &Files) -> Self {
        self.checks.outputs.files = Some(files.clone());
        self
    }

    /// How many actions are running on this node.
    pub fn running_here(&self) -> usize {
        self.running.receiver_count()
    }

    /// Completes once no action is running on this node. From now on it leaves new ones to the
    /// other nodes, if there are any.
    pub async fn finish_running_here(&self) {
        self.running.send_replace(true);
        self.running.closed().await;
    }

    /// Treats a read's result as its output, which is stored as a log unless chat shows all of it.
    pub async fn keep_result(&self, caller: &Caller, tool: &str, text: String) -> Printed {
        let outputs = &self.checks.outputs;
        outputs.keep_text(caller, tool, Extent::ANSWER, text).await
    }

    /// Words a read's result for a chat. What does not fit there is stored as a log.
    pub async fn show_read(
        &self,
        caller: &Caller,
        tool: &str,
        result: Value,
        locale: Locale,
    ) -> ShownRead {
        let result = match result {
            Value::String(text) if text.trim().contains('\n') || !Extent::ANSWER.fits(&text) => {
                let printed = self.keep_result(caller, tool, text).await;
                printed.add_to(Value::Null)
            }
            other => other,
        };
        let mut shown = ShownRead {
            text: locale.language.scope(|| show_result(tool, &result, locale)),
            printed: Printed::of(&result),
            files: files::attached(&result).collect(),
        };
        if shown.printed.is_none() && shown.text.chars().nth(MAX_RESULT_CHARS).is_some() {
            let printed = self.keep_result(caller, tool, format!("{result:#}")).await;
            if let Some(log) = &printed.log {
                let whereabouts = say::runs::result_is_in_log(log).text(locale);
                shown.text = format!("{}\n{whereabouts}", shown.text);
            }
            shown.printed = Some(printed);
        }
        shown
    }

    /// The text of the log with this name, if the caller may read it where they are.
    pub async fn read_log(&self, caller: &Caller, name: &str) -> ToolResult<String> {
        let org = caller.org();
        let caller = &self.caller_now(&caller.mode, org, caller.member.id).await?;
        let rights = self.rights(caller).await?;
        let is_in_group = caller.conversation().is_some_and(|chat| !chat.direct);
        // A log does not hold its call's arguments, so another's is open only to someone whom no
        // condition could keep from that call.
        let may_read = |tool: &str, is_own: bool| match is_own {
            true => !is_in_group || rights.may_use(tool),
            false => rights.may_use_freely(tool),
        };
        self.checks.outputs.read_log(caller, name, may_read).await
    }

    /// Those of an output's pictures that the caller may see.
    pub async fn pictures(&self, caller: &Caller, printed: &Printed) -> Vec<(File, Bytes)> {
        self.checks.outputs.pictures(caller, printed).await
    }
}
