//! Turns a message into the calls that its platform needs: parts of text, and uploads.

use std::time::Duration;

use assent_adapter::{Adapter, File, OUTPUT_GUTTER, Part, Text};
use assent_base::error::Result;
use assent_store::Store;

use super::{Card, Conversation, Outgoing, languages};
use crate::{
    catalogue::Phrase,
    files::{self, Access, FileId, Files, spell_size},
    say, spell,
};

/// How long the link to a file that is too large to upload works.
const LINK_LIFETIME: Duration = Duration::from_hours(7 * 24);
/// A prompt that needs more messages than this goes as a file.
const MAX_PROMPT_PARTS: usize = 4;
const LONG_PROMPT_FILE: &str = "request.txt";

/// What one call to the platform sends.
pub enum Piece {
    Text(Part),
    File(File),
}

/// The pieces of a message. For a decided prompt, they are what a platform without edits gets.
pub async fn pieces(
    adapter: &dyn Adapter,
    store: &Store,
    files: &Files,
    to: &Conversation,
    message: &Outgoing,
) -> Result<Vec<Piece>> {
    Ok(match message {
        Outgoing::Reply { markdown, .. } => split(adapter, &Text::Markdown(markdown.clone())),
        Outgoing::Notice(text) | Outgoing::Receipt(text) => plain(adapter, text),
        Outgoing::Announcement { text, .. } => plain(adapter, text),
        Outgoing::File { access, id } => {
            stored_file(adapter, store, files, to, access, *id).await?
        }
        Outgoing::Prompt { card: prompt, .. } => card(adapter, prompt),
        Outgoing::Revised { .. } => Vec::new(),
        Outgoing::Decided { otherwise, .. } => match otherwise {
            Some(text) => plain(adapter, text),
            None => Vec::new(),
        },
    })
}

fn plain(adapter: &dyn Adapter, text: impl Into<String>) -> Vec<Piece> {
    let text = text.into();
    if text.lines().any(|line| line.starts_with(OUTPUT_GUTTER)) {
        return split(adapter, &Text::WithOutput(text));
    }
    split(adapter, &Text::Plain(text))
}

fn split(adapter: &dyn Adapter, text: &Text) -> Vec<Piece> {
    adapter.render(text).into_iter().map(Piece::Text).collect()
}

/// Plain text as one message, or `None` if it needs more.
pub fn in_one_piece(adapter: &dyn Adapter, text: &str) -> Option<Piece> {
    let [only] = <[Piece; 1]>::try_from(plain(adapter, text)).ok()?;
    Some(only)
}

/// A prompt is never cut short. One that is too long goes as a file, followed by its short form.
pub fn card(adapter: &dyn Adapter, card: &Card) -> Vec<Piece> {
    let in_full = plain(adapter, &card.full);
    if in_full.len() <= MAX_PROMPT_PARTS {
        return in_full;
    }
    let mut pieces = vec![Piece::File(File {
        name: LONG_PROMPT_FILE.to_owned(),
        media_type: "text/plain; charset=utf-8".to_owned(),
        bytes: card.full.clone().into(),
        url: None,
    })];
    let short = say::delivery::prompt_too_long(LONG_PROMPT_FILE, &card.short);
    pieces.extend(plain(adapter, card.language.show(short)));
    pieces
}

/// An upload, or a link if the file is too large, or else words that say why it cannot be sent.
async fn stored_file(
    adapter: &dyn Adapter,
    mut store: &Store,
    files: &Files,
    to: &Conversation,
    access: &Access,
    id: FileId,
) -> Result<Vec<Piece>> {
    let words = match upload_or_link(adapter, store, files, access, id).await {
        Ok(Sendable::Upload(file)) => return Ok(vec![Piece::File(file)]),
        Ok(Sendable::Words(words)) => words,
        Err(error) if error.is_refusal() => say::delivery::file_unavailable(&error),
        Err(error) => return Err(error),
    };
    let language = languages::of_reader(&mut store, to).await?;
    Ok(plain(adapter, language.show(words)))
}

/// The form in which a stored file can be sent.
enum Sendable {
    Upload(File),
    Words(Phrase),
}

async fn upload_or_link(
    adapter: &dyn Adapter,
    mut store: &Store,
    files: &Files,
    access: &Access,
    id: FileId,
) -> Result<Sendable> {
    let file = files::find(&mut store, access, &id.to_string()).await?;
    let url = files.link(&file, LINK_LIFETIME);
    let limit = adapter.capabilities().upload_limit;
    if u64::from(file.size) <= limit {
        let bytes = files.read(&file).await?;
        let upload = File {
            name: file.name,
            media_type: file.media_type,
            bytes,
            url,
        };
        return Ok(Sendable::Upload(upload));
    }
    let limit = spell_size(limit);
    let words = match url {
        Some(url) => {
            let lifetime = spell::duration(LINK_LIFETIME);
            say::delivery::file_sent_as_link(&limit, &file, &lifetime, url.as_str())
        }
        None => say::delivery::file_too_large(&limit, &file),
    };
    Ok(Sendable::Words(words))
}
