//! Files that come with a message, and files that go with a reply.

use std::time::Duration;

use assent_adapter::{Attachment, ErrorKind};
use assent_agent::Attached;
use assent_base::{
    error::{Error, Result},
    text::{clip, one_line},
};
use assent_core::{
    delivery::Outgoing,
    files,
    files::{FileId, FileKind, spell_size},
};
use assent_gate::{Caller, ErrorCode};
use assent_store::Tx;
use bytes::Bytes;
use futures::future::{join_all, try_join_all};

use super::turn::Turn;

const MAX_FILES: usize = 10;
const MAX_BYTES: u64 = 20 << 20;
const DOWNLOAD_PATIENCE: Duration = Duration::from_mins(1);
const DOWNLOAD_AGAIN_AFTER: Duration = Duration::from_secs(2);
const NAME_CHARS: usize = 80;
/// How much of a transcript is shown. The model gets more.
const TRANSCRIPT_CHARS: usize = 3_000;

impl Turn<'_> {
    /// Stores a message's files, for this conversation alone. Also returns what to say of those
    /// that it could not.
    pub(super) async fn receive(
        &self,
        caller: &Caller,
        all: &[Attachment],
    ) -> Result<(Vec<Attached>, Vec<String>)> {
        let outcomes = all.iter().take(MAX_FILES).map(|attachment| async move {
            let name = attachment.name.as_deref().unwrap_or("file");
            match self.fetch(caller, name, attachment).await {
                Err(why) if why.is_refusal() => Ok(Err(one_line(&format!(
                    "I could not take {}: {why}.",
                    clip(name, NAME_CHARS)
                )))),
                outcome => outcome.map(Ok),
            }
        });
        let mut attached = Vec::new();
        let mut apologies = Vec::new();
        for outcome in try_join_all(outcomes).await? {
            match outcome {
                Ok(file) => attached.push(file),
                Err(apology) => apologies.push(apology),
            }
        }
        if all.len() > MAX_FILES {
            apologies.push(format!(
                "I took only the first {MAX_FILES} files of that message."
            ));
        }
        Ok((attached, apologies))
    }

    /// Transcribes the recordings among `attached`, and adds their words to `text`. That is after a
    /// YES or a command has been looked for, so a voice note is neither. Returns what to tell
    /// the person of each.
    pub(super) async fn listen(
        &self,
        caller: &Caller,
        (declared, attached): (&[Attachment], &[Attached]),
        text: &mut String,
    ) -> Vec<String> {
        // A voice clip in MP4 or WebM looks like a video to anyone but its sender.
        let all_audio = declared.iter().all(|it| {
            it.media_type
                .as_ref()
                .is_some_and(|it| it.starts_with("audio/"))
        });
        let is_speech = |kind| kind == FileKind::Audio || (kind == FileKind::Video && all_audio);
        let recordings = attached
            .iter()
            .map(|it| &it.file)
            .filter(|file| is_speech(file.kind()));
        let outcomes = recordings
            .map(|file| async move { (file, self.comms.media.transcribe(caller, file).await) });
        let mut told = Vec::new();
        for (file, outcome) in join_all(outcomes.collect::<Vec<_>>()).await {
            told.push(one_line(&match outcome {
                Ok(words) if words.is_empty() => format!("I heard no words in {}.", file.name),
                Ok(words) => {
                    text.push_str(&format!("\n[Transcript of {}] {words}", file.name));
                    format!("I heard: “{}”", clip(&words, TRANSCRIPT_CHARS))
                }
                // It may only be a file to post.
                Err(why) if why.code == ErrorCode::NotConfigured && !text.trim().is_empty() => {
                    continue;
                }
                Err(why) => format!(
                    "I could not transcribe {}: {}.",
                    file.name,
                    why.message.trim_end_matches('.')
                ),
            }));
        }
        told
    }

    async fn fetch(
        &self,
        caller: &Caller,
        name: &str,
        attachment: &Attachment,
    ) -> Result<Attached> {
        if attachment.size.is_some_and(|size| size > MAX_BYTES) {
            return Err(Error::invalid(format!(
                "it is larger than {}",
                spell_size(MAX_BYTES)
            )));
        }
        let bytes = self
            .comms
            .store
            .clock()
            .timeout(DOWNLOAD_PATIENCE, self.download(attachment))
            .await;
        let bytes = bytes
            .ok_or_else(|| Error::invalid("the download took too long"))?
            .map_err(Error::invalid)?;
        Ok(Attached {
            file: self
                .comms
                .files
                .keep(&caller.file_access(), name, &bytes)
                .await?,
            bytes,
        })
    }

    /// A platform may still be preparing a recording when it tells of it.
    async fn download(&self, attachment: &Attachment) -> assent_adapter::Result<Bytes> {
        loop {
            match self.bot.adapter.download(attachment, MAX_BYTES).await {
                Err(assent_adapter::Error {
                    kind: ErrorKind::TryLater(asked),
                    ..
                }) => {
                    self.comms
                        .store
                        .clock()
                        .sleep(asked.unwrap_or(DOWNLOAD_AGAIN_AFTER))
                        .await;
                }
                outcome => return outcome,
            }
        }
    }

    /// Queues what goes ahead of a reply: an apology, and those of the files that the caller may
    /// see, each once.
    pub(super) async fn send_ahead(
        &self,
        tx: &mut Tx,
        caller: &Caller,
        apology: Option<String>,
        ids: &[FileId],
    ) -> Result<()> {
        if let Some(words) = apology {
            self.send(tx, Outgoing::Notice(words)).await?;
        }
        let distinct = ids
            .iter()
            .enumerate()
            .filter(|(position, id)| !ids[..*position].contains(id));
        for &id in distinct
            .map(|(_, id)| id)
            .take(MAX_FILES)
            .collect::<Vec<_>>()
        {
            let access = caller.file_access();
            match files::find(tx, &access, &id.to_string()).await {
                Ok(_) => self.send(tx, Outgoing::File { access, id }).await?,
                Err(error) if error.is_refusal() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
