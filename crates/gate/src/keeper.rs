//! Turns what a call printed into what is shown and stored, and reads stored logs back.
//!
//! - Secrets are struck out of the whole text, so it does not matter how that arrived.
//! - A log or a picture that cannot be stored never fails its call.
//! - Only a few large outputs are in memory at a time, however many calls end at once.

use std::{sync::Arc, time::Duration};

use assent_core::{
    delivery::Outgoing,
    files::{self, Access, File, FileId, Files},
    say,
    tenancy::OrgId,
};
use assent_store::Store;
use bytes::Bytes;
use tokio::sync::Semaphore;

use crate::{
    caller::Caller,
    output::{Extent, Kept, Output, Printed, terminal, with_cut},
    secrets::Secrets,
    tool_error::{ToolError, ToolResult},
};

const LARGE_OUTPUTS_AT_ONCE: usize = 2;
/// An output of up to this size waits for no other.
const SMALL_OUTPUT_BYTES: u64 = 64 << 10;
/// How long an interrupted call has for its last words. A program keeps real time.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(10);
/// A receipt waits for its log, and a bucket may be slow.
const STORE_TIMEOUT: Duration = Duration::from_mins(1);
/// A cut moves to the edge of a line if one is this near.
const NEAR_BYTES: usize = 1000;

/// Finishes the outputs of a node's calls. It is cheap to clone.
#[derive(Clone)]
pub struct OutputKeeper {
    store: Store,
    /// `None` in a process that runs no tools.
    pub files: Option<Files>,
    large_outputs: Arc<Semaphore>,
}

/// What was printed is one or the other.
enum Contents {
    Text(String),
    Picture(Vec<u8>),
}

impl OutputKeeper {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            files: None,
            large_outputs: Arc::new(Semaphore::new(LARGE_OUTPUTS_AT_ONCE)),
        }
    }

    pub fn new_output(&self) -> Output {
        let in_folder = |files: &Files| Output::spooling_in(files.folder().to_owned());
        self.files.as_ref().map(in_folder).unwrap_or_default()
    }

    /// What a call that is over has printed, or `None` if that is nothing.
    pub async fn finish(
        &self,
        output: &Output,
        caller: &Caller,
        tool: &str,
        extent: Extent,
        secrets: Arc<Secrets>,
    ) -> Option<Printed> {
        let _ = tokio::time::timeout(CLOSE_TIMEOUT, output.closed()).await;
        let mut pictures = output.take_pictures();
        let size = output.size();
        if size == 0 && pictures.is_empty() {
            return None;
        }
        let _slot = match size > SMALL_OUTPUT_BYTES {
            true => self.large_outputs.acquire().await.ok(),
            false => None,
        };
        let org = caller.org();
        let broke_off = output.has_broken_off();
        let output = output.clone();
        let reading =
            tokio::task::spawn_blocking(move || contents(output.kept(), broke_off, &secrets, org));
        let mut printed = Printed::default();
        match reading.await.ok()? {
            Contents::Picture(bytes) => pictures.push(bytes),
            Contents::Text(text) => {
                printed = self.keep_text(caller, tool, extent, text).await;
                printed.bytes = size;
            }
        }
        for bytes in pictures {
            match self.keep_picture(caller, tool, &bytes).await {
                Some(id) => printed.pictures.push(id),
                None => printed.text += &format!("\n{}", say::runs::picture_not_kept()),
            }
        }
        Some(printed)
    }

    /// Stores text that holds no secret as a log, unless chat shows all of it.
    pub async fn keep_text(
        &self,
        caller: &Caller,
        tool: &str,
        extent: Extent,
        text: String,
    ) -> Printed {
        let mut printed = Printed {
            bytes: text.len() as u64,
            text: ends_of(&text, extent.result_bytes),
            ..Printed::default()
        };
        if let Some(files) = self.files.as_ref().filter(|_| !extent.fits(&text)) {
            let access = log_access(caller);
            let stored = self.stored(files.keep_log(&access, tool, text)).await;
            printed.log = stored.map(|file| file.name);
        }
        printed
    }

    async fn keep_picture(&self, caller: &Caller, tool: &str, bytes: &[u8]) -> Option<FileId> {
        let name = format!("{tool}.{}", files::extension(picture_type(bytes)?));
        let access = caller.file_access();
        let keeping = self.files.as_ref()?.keep(&access, &name, bytes);
        Some(self.stored(keeping).await?.id)
    }

    async fn stored(
        &self,
        storing: impl Future<Output = assent_base::error::Result<File>>,
    ) -> Option<File> {
        let clock = self.store.clock();
        let stored = clock.timeout(STORE_TIMEOUT, Box::pin(storing)).await?;
        stored
            .inspect_err(|error| tracing::warn!(%error, "cannot store a call's output"))
            .ok()
    }

    /// A log is read only where its call was made, and only if `may_read` allows it, given its tool
    /// and whether the call was the reader's own.
    pub async fn read_log(
        &self,
        caller: &Caller,
        name: &str,
        may_read: impl FnOnce(&str, bool) -> bool,
    ) -> ToolResult<String> {
        let access = log_access(caller);
        let found = files::find_log_in_place(&self.store, &access, name).await?;
        let is_open = |log: &File| {
            let tool = log.log_of.as_deref().unwrap_or_default();
            may_read(tool, log.is_held_by(&access))
        };
        let log = found.filter(is_open).ok_or_else(no_such_log)?;
        self.text_of(&log).await
    }

    /// Reads a log that the reader is known to be allowed.
    pub async fn text_of(&self, log: &File) -> ToolResult<String> {
        let files = self.files.as_ref().ok_or_else(no_such_log)?;
        let _slot = self.large_outputs.acquire().await;
        Ok(String::from_utf8_lossy(&files.read(log).await?).into_owned())
    }

    /// Those of an output's pictures that the caller may see.
    pub async fn pictures(&self, caller: &Caller, printed: &Printed) -> Vec<(File, Bytes)> {
        let access = caller.file_access();
        let mut pictures = Vec::new();
        for id in &printed.pictures {
            if let Some(files) = &self.files
                && let Ok(file) = files::find(&mut &self.store, &access, &id.to_string()).await
                && let Ok(bytes) = files.read(&file).await
            {
                pictures.push((file, bytes));
            }
        }
        pictures
    }
}

/// The messages that carry an output's pictures and its log to a chat.
pub fn attachments(caller: &Caller, printed: &Printed) -> Vec<Outgoing> {
    let pictures = printed.pictures.iter();
    let pictures = pictures.map(|id| (caller.file_access(), *id));
    let log = printed.log.as_deref().and_then(files::log_id);
    pictures
        .chain(log.map(|id| (log_access(caller), id)))
        .map(|(access, id)| Outgoing::File { access, id })
        .collect()
}

fn no_such_log() -> ToolError {
    ToolError::not_found("no log of that name is kept for you here")
}

/// A log belongs to the room that its call was made in, or to the console's thread.
fn log_access(caller: &Caller) -> Access {
    let place = match caller.mode.shown_in() {
        Some(conversation) => Some(conversation.room_key()),
        None => caller.mode.thread().map(|thread| thread.to_string()),
    };
    let place = place.unwrap_or_else(|| caller.member.id.to_string());
    Access::to_logs(caller.org(), caller.member.id, &place)
}

fn picture_type(bytes: &[u8]) -> Option<&'static str> {
    let head = &bytes[..bytes.len().min(NEAR_BYTES)];
    let media_type = files::detect_media_type(head);
    let is_shown_in_chat = ["image/png", "image/jpeg", "image/gif", "image/webp"];
    is_shown_in_chat.contains(&media_type).then_some(media_type)
}

fn contents(kept: Kept, broke_off: bool, secrets: &Secrets, org: OrgId) -> Contents {
    if kept.left_out == 0 && picture_type(&kept.start).is_some() {
        return Contents::Picture(kept.start);
    }
    let last_part = |bytes| match broke_off {
        true => secrets.redact_unfinished(org, terminal::render(bytes)),
        false => secrets.redact(org, terminal::render(bytes)),
    };
    if kept.left_out == 0 {
        return Contents::Text(last_part(kept.start));
    }
    let mut start = secrets.redact(org, terminal::render(kept.start));
    let end = last_part(kept.end);
    // Half of a secret may lie on either side of the cut.
    let margin = secrets.longest();
    let safe_start = start_within(&start, start.len().saturating_sub(margin)).len();
    let safe_end = end_within(&end, end.len().saturating_sub(margin));
    let margins = start.len() - safe_start + end.len() - safe_end.len();
    start.truncate(safe_start);
    Contents::Text(with_cut(start, kept.left_out + margins as u64, safe_end))
}

/// A text in about `limit` bytes, most of them from its end.
fn ends_of(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let start = start_within(text, limit / 4);
    let end = end_within(text, limit - limit / 4);
    let left_out = text.len() - start.len() - end.len();
    with_cut(start.to_owned(), left_out as u64, end)
}

fn start_within(text: &str, bytes: usize) -> &str {
    let start = &text[..text.floor_char_boundary(bytes)];
    match start.rsplit_once('\n') {
        Some((lines, broken)) if broken.len() < NEAR_BYTES => lines,
        _ => start,
    }
}

/// The last `bytes` of a text, from the start of a line if one is near.
pub fn end_within(text: &str, bytes: usize) -> &str {
    let end = &text[text.ceil_char_boundary(text.len() - bytes)..];
    match end.split_once('\n') {
        Some((broken, lines)) if broken.len() < NEAR_BYTES => lines,
        _ => end,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secrets::Secret;

    const PASSWORD: &str = "correct horse battery";

    fn text_of(start: &str, left_out: u64, end: &str) -> String {
        let secret = Secret {
            value: PASSWORD.into(),
            org: None,
        };
        let kept = Kept {
            start: start.into(),
            left_out,
            end: end.into(),
        };
        let secrets = Secrets::new(&[secret]).unwrap();
        match contents(kept, true, &secrets, "k7mq2xw9ab".parse().unwrap()) {
            Contents::Text(text) => text,
            Contents::Picture(_) => panic!("it is text"),
        }
    }

    #[test]
    fn a_secret_is_struck_out_through_colour_and_where_the_output_breaks_off() {
        let text = text_of("correct \x1b[31mhorse\x1b[0m battery; correct ho", 0, "");
        assert_eq!(text, "[secret]; [secret]");
    }

    #[test]
    fn no_half_of_a_secret_is_left_beside_a_cut() {
        let filler = "-".repeat(2 * NEAR_BYTES);
        for at in 1..PASSWORD.len() {
            let (before, after) = PASSWORD.split_at(at);
            let start = format!("{filler}{before}");
            let text = text_of(&start, 1 << 20, &format!("{after}{filler}"));
            assert_eq!(text.trim_matches('-'), "\n[… 1 MiB cut here …]\n");
        }
    }
}
