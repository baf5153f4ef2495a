//! Cuts a text into chunks, the pieces that a search finds.

use assent_base::error::{Error, Result};
use sha2::{Digest, Sha256};
use text_splitter::{ChunkConfig, MarkdownSplitter};

const CHUNK_CHARS: usize = 500;
const OVERLAP_CHARS: usize = 100;
pub(super) const MAX_CHUNKS: usize = 2_000;
const MAX_BLOCK_BYTES: usize = 16 << 10;
/// The places at which a block may end, best first.
const BLOCK_ENDS: [&str; 6] = ["\n#", "\n\n", "\n", "。", ". ", " "];

/// A text that is ready to be indexed.
pub struct ChunkedText {
    /// It is matched and embedded as a part of each chunk. A post has none.
    pub title: String,
    pub(super) chunks: Vec<String>,
    /// Whether the text had more chunks than one source may hold.
    pub(super) is_truncated: bool,
}

impl ChunkedText {
    /// Cuts between Markdown's sections where it can, and else between paragraphs, sentences or
    /// words.
    pub fn new(title: &str, body: &str) -> Result<Self> {
        let config = ChunkConfig::new(CHUNK_CHARS)
            .with_overlap(OVERLAP_CHARS)
            .map_err(Error::invalid)?;
        let splitter = MarkdownSplitter::new(config);
        let mut pieces = blocks(body)
            .flat_map(|block| splitter.chunks(block))
            .map(str::to_owned);
        let chunks = pieces.by_ref().take(MAX_CHUNKS).collect();
        Ok(Self {
            title: title.to_owned(),
            chunks,
            is_truncated: pieces.next().is_some(),
        })
    }

    pub fn chunks(&self) -> &[String] {
        &self.chunks
    }

    pub(super) fn hash(&self) -> String {
        let mut hash = Sha256::new();
        for part in std::iter::once(&self.title).chain(&self.chunks) {
            hash.update(part);
            hash.update([0]);
        }
        hex::encode(hash.finalize())
    }
}

/// The splitter looks at all of the remaining text for each chunk, so it is given a bounded block
/// at a time.
fn blocks(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = long_run_end(rest).unwrap_or_else(|| block_end(rest));
        let (block, after) = rest.split_at(end);
        rest = after;
        Some(block).filter(|block| !block.is_empty())
    })
}

fn block_end(text: &str) -> usize {
    if text.len() <= MAX_BLOCK_BYTES {
        return text.len();
    }
    let earliest = text.floor_char_boundary(MAX_BLOCK_BYTES / 2);
    let latest = text.floor_char_boundary(MAX_BLOCK_BYTES);
    let found = BLOCK_ENDS
        .iter()
        .find_map(|end| text[earliest..latest].rfind(end));
    found.map_or(latest, |at| text.ceil_char_boundary(earliest + at + 1))
}

/// Ends a block early where an unbroken run of letters has filled a whole chunk, as in Japanese
/// with no punctuation. Finding the words in such a run takes quadratic time.
fn long_run_end(text: &str) -> Option<usize> {
    let mut letters = 0;
    let (at, _) = text
        .char_indices()
        .take_while(|(at, _)| *at < MAX_BLOCK_BYTES)
        .find(|(_, c)| {
            letters = if c.is_alphabetic() { letters + 1 } else { 0 };
            letters > CHUNK_CHARS
        })?;
    Some(at)
}

/// A chunk as it is matched and embedded.
pub(super) fn with_title(title: &str, chunk: &str) -> String {
    format!("{title}\n\n{chunk}").trim_start().to_owned()
}

#[test]
fn the_splitter_is_given_bounded_blocks_and_no_text_is_lost() {
    let samples = [
        ("日本語の文章", CHUNK_CHARS * 3),
        ("日本語の文。", MAX_BLOCK_BYTES),
        ("One line.\n\n", MAX_BLOCK_BYTES),
    ];
    for (sample, longest) in samples {
        let body = sample.repeat(5_000);
        assert!(
            blocks(&body).all(|block| block.len() <= longest),
            "{sample}"
        );
        assert_eq!(blocks(&body).collect::<String>(), body);
    }
    let body = "# Part\n\nSome words here.\n\n".repeat(2_000);
    assert!(blocks(&body).all(|block| block.starts_with("# Part")));
}
