//! Files that come with a message, and files that go with a reply.

use std::time::Duration;

use assent_adapter::{Attachment, ErrorKind};
use assent_agent::Attached;
use assent_base::{
    error::Result,
    language::Localized,
    text::{clip, one_line},
};
use assent_core::{
    catalogue::Phrase,
    delivery::file_messages,
    files::{File, FileId, FileKind, spell_size},
    say,
};
use assent_gate::{Caller, ErrorCode, ToolError, ToolResult};
use assent_store::Tx;
use bytes::Bytes;
use futures::future::{join_all, try_join_all};

use super::turn::ChatTurn;

pub const MAX_FILES: usize = 10;
const MAX_BYTES: u64 = 20 << 20;
const DOWNLOAD_TIMEOUT: Duration = Duration::from_mins(1);
const DOWNLOAD_AGAIN_AFTER: Duration = Duration::from_secs(2);
const NAME_CHARS: usize = 80;
/// How much of a transcript the person is shown. The model gets more.
const TRANSCRIPT_CHARS: usize = 3_000;

/// The files of one message.
#[derive(Default)]
pub struct ReceivedFiles {
    pub stored: Vec<Attached>,
    /// A line for the person about each file that could not be taken.
    pub notices: Vec<String>,
}

/// Downloads and stores a message's files, for this conversation alone, or in a group for its
/// thread.
pub async fn receive(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    attachments: &[Attachment],
) -> Result<ReceivedFiles> {
    let taken = &attachments[..attachments.len().min(MAX_FILES)];
    let downloads: Vec<_> = taken.iter().map(|it| store(turn, caller, it)).collect();
    let mut received = ReceivedFiles::default();
    for outcome in try_join_all(downloads).await? {
        match outcome {
            Ok(file) => received.stored.push(file),
            Err(reason) => received.notices.push(one_line(&turn.text(reason))),
        }
    }
    if attachments.len() > MAX_FILES {
        received
            .notices
            .push(turn.text(say::chat::too_many_files(MAX_FILES)));
    }
    Ok(received)
}

/// The inner error is what to tell the person. The outer one is a failure of the store.
async fn store(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    attachment: &Attachment,
) -> Result<Result<Attached, Phrase>> {
    let services = turn.services;
    let name = attachment.name.as_deref().unwrap_or("file");
    let shown = clip(name, NAME_CHARS);
    if attachment.size.is_some_and(|size| size > MAX_BYTES) {
        return Ok(Err(say::chat::file_too_large(
            &shown,
            &spell_size(MAX_BYTES),
        )));
    }
    let downloading = download(turn, attachment);
    let bytes = match services
        .store
        .clock()
        .timeout(DOWNLOAD_TIMEOUT, downloading)
        .await
    {
        Some(Ok(bytes)) => bytes,
        Some(Err(error)) => return Ok(Err(say::chat::file_not_taken(&shown, &error.to_string()))),
        None => return Ok(Err(say::chat::download_too_slow(&shown))),
    };
    match services
        .files
        .keep(&caller.sent_file_access(), name, &bytes)
        .await
    {
        Ok(file) => Ok(Ok(Attached {
            file,
            bytes,
            message: None,
            quoted_from: None,
        })),
        Err(refusal) if refusal.is_refusal() => Ok(Err(say::chat::file_not_taken(
            &shown,
            Localized::new(refusal),
        ))),
        Err(error) => Err(error),
    }
}

/// A platform may still be preparing a recording when it tells of it, so this tries again.
async fn download(turn: &ChatTurn<'_>, attachment: &Attachment) -> assent_adapter::Result<Bytes> {
    loop {
        let outcome = turn.bot.adapter.download(attachment, MAX_BYTES).await;
        let Err(ErrorKind::TryLater(asked)) = outcome.as_ref().map_err(|error| &error.kind) else {
            return outcome;
        };
        let pause = asked.unwrap_or(DOWNLOAD_AGAIN_AFTER);
        turn.services.store.clock().sleep(pause).await;
    }
}

/// Transcribes the recordings among a message's files, and adds their words to `text`. This comes
/// after a YES or a command has been looked for, so a voice note is neither. Returns what to tell
/// the person of each.
pub async fn transcribe(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    declared: &[Attachment],
    stored: &[Attached],
    text: &mut String,
) -> Vec<String> {
    // A voice clip in MP4 or WebM looks like a video to anyone but its sender.
    let is_audio = |it: &Attachment| {
        it.media_type
            .as_ref()
            .is_some_and(|it| it.starts_with("audio/"))
    };
    let is_all_audio = declared.iter().all(is_audio);
    let is_speech = |kind| kind == FileKind::Audio || (kind == FileKind::Video && is_all_audio);
    let files = stored.iter().map(|attached| &attached.file);
    let recordings: Vec<&File> = files.filter(|file| is_speech(file.kind())).collect();
    let transcribing: Vec<_> = recordings
        .iter()
        .map(|file| words_in(turn, caller, file))
        .collect();

    let mut notices = Vec::new();
    for (file, outcome) in recordings.iter().zip(join_all(transcribing).await) {
        let notice = match outcome {
            Ok(words) if words.is_empty() => say::chat::heard_nothing(&file.name),
            Ok(words) => {
                text.push_str(&format!("\n[Transcript of {}] {words}", file.name));
                say::chat::heard(&clip(&words, TRANSCRIPT_CHARS))
            }
            // With words beside it, it may only be a file for a tool.
            Err(why) if why.code == ErrorCode::NotConfigured && !text.trim().is_empty() => continue,
            Err(why) => {
                let reason = why
                    .words()
                    .map(|it| it.trim_end_matches(['.', '。']).to_owned());
                say::chat::not_transcribed(&file.name, reason)
            }
        };
        notices.push(one_line(&turn.text(notice)));
    }
    notices
}

async fn words_in(turn: &ChatTurn<'_>, caller: &Caller, recording: &File) -> ToolResult<String> {
    let outcome = turn.services.inventory.transcribe(caller, recording).await;
    outcome.unwrap_or_else(|| Err(ToolError::not_configured(say::chat::no_transcriber())))
}

/// Queues those of the files that the caller may see, each once.
pub async fn send(turn: &ChatTurn<'_>, tx: &mut Tx, caller: &Caller, ids: &[FileId]) -> Result<()> {
    for message in file_messages(tx, &caller.file_access(), ids).await? {
        turn.send(tx, message).await?;
    }
    Ok(())
}
