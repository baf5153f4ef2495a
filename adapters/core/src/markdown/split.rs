//! Cuts a document into parts. Only the dialect knows what escaping costs, so each candidate is
//! rendered and measured: a search of a dozen renderings for each part.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::{
    dialect::{Dialect, Unmarked},
    document::{Document, Kind, Span, leaf_around, write},
};
use crate::outbound::Part;

/// Text of up to this many bytes, which is nearly all, is rendered once if it fits.
const FIRST_TRY_BYTES: usize = 4096;

pub(super) fn split(document: &Document, dialect: &impl Dialect) -> Vec<Part> {
    let text = document.text.as_str();
    let marked = Splitter {
        dialect,
        text,
        spans: &document.spans,
    };
    // For a link whose address leaves no room for its label.
    let unmarked = Splitter {
        dialect,
        text,
        spans: &[],
    };
    let mut parts = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let (end, part) = marked
            .next(start)
            .or_else(|| unmarked.next(start))
            .unwrap_or_else(|| {
                let end = text.ceil_char_boundary(start + 1);
                (end, unmarked.part(start..end))
            });
        if !text[start..end].trim().is_empty() {
            parts.push(part);
        }
        start = text.len() - text[end..].trim_start_matches(['\r', '\n']).len();
    }
    parts
}

/// How good a place is for a cut, worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Boundary {
    Character,
    SpaceInLinkOrCode,
    Word,
    Line,
    Paragraph,
}

struct Splitter<'a, D> {
    dialect: &'a D,
    text: &'a str,
    spans: &'a [Span],
}

impl<D: Dialect> Splitter<'_, D> {
    /// The part that begins at `start`, and where it ends. `None` if not one character fits.
    fn next(&self, start: usize) -> Option<(usize, Part)> {
        let (end, longest) = self.longest(start)?;
        if end == self.text.len() {
            return Some((end, longest));
        }
        let cut = self.best_cut(start..end);
        let trimmed = start + self.text[start..cut].trim_end().len();
        Some(
            self.fitting(start..trimmed)
                .map_or((end, longest), |part| (cut, part)),
        )
    }

    /// Doubles the length until it is too long, then halves the difference.
    fn longest(&self, start: usize) -> Option<(usize, Part)> {
        let mut best = None;
        let mut fits = start;
        let mut too_long = None;
        loop {
            let step = too_long.map_or(FIRST_TRY_BYTES.max(fits - start), |too_long: usize| {
                (too_long - fits) / 2
            });
            let end = self
                .text
                .floor_char_boundary(fits + step)
                .max(self.text.ceil_char_boundary(fits + 1));
            if end == fits || Some(end) == too_long {
                return best;
            }
            match self.fitting(start..end) {
                Some(part) => (best, fits) = (Some((end, part)), end),
                None => too_long = Some(end),
            }
        }
    }

    /// Picks the best boundary in the second half of what fits. If that half has none as good as
    /// the end of a word, picks the last such one before it.
    fn best_cut(&self, fits: Range<usize>) -> usize {
        // One character more shows whether the end is inside a grapheme.
        let window = &self.text[fits.start..self.text.ceil_char_boundary(fits.end + 1)];
        let middle = fits.start + fits.len() / 2;
        let cuts = window
            .grapheme_indices(true)
            .skip(1)
            .map(|(offset, _)| fits.start + offset);
        let quality = |&at: &usize| {
            if at >= middle {
                self.boundary(at)
            } else {
                self.boundary(at).min(Boundary::Word)
            }
        };
        cuts.max_by_key(quality).unwrap_or(fits.end)
    }

    fn boundary(&self, at: usize) -> Boundary {
        let (before, after) = self.text.split_at(at);
        let spaced = before.ends_with(char::is_whitespace) || before.ends_with(['。', '、', '，']);
        match leaf_around(self.spans, at) {
            None if before.ends_with("\n\n") => Boundary::Paragraph,
            None | Some(Kind::CodeBlock { .. })
                if before.ends_with('\n') || after.starts_with('\n') =>
            {
                Boundary::Line
            }
            None if spaced || leaf_around(self.spans, at + 1).is_some() => Boundary::Word,
            // An address in a script that has no spaces.
            None if after.starts_with("http") && before.ends_with(|c: char| !c.is_ascii()) => {
                Boundary::Word
            }
            Some(_) if spaced => Boundary::SpaceInLinkOrCode,
            _ => Boundary::Character,
        }
    }

    fn fitting(&self, range: Range<usize>) -> Option<Part> {
        Some(self.part(range)).filter(|part| self.dialect.fits(part))
    }

    fn part(&self, range: Range<usize>) -> Part {
        Part {
            markup: write(self.dialect, self.text, self.spans, range.clone()),
            plain: write(&Unmarked, self.text, self.spans, range),
            is_verbatim: false,
        }
    }
}
