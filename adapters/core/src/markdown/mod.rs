//! Markdown, parsed once, then rendered and split for each platform.
//!
//! What holds in every dialect:
//! - Each part fits, is not blank, and stands alone: styles, quotes and code blocks are closed and
//!   reopened.
//! - A split falls between paragraphs, lines or words where it can. A character, link or code span
//!   is cut only if it would not fit in a message of its own.
//! - Raw HTML stays text, a picture becomes a link, and only `http`, `https` and `mailto` links
//!   stay links.
//! - Lists are laid out as lines of text, which read well on a phone. So are tables, unless the
//!   dialect has its own.
//! - No style nests in itself, so depth is bounded, and time is linear in the input.
//!
//! A dialect says what fits and how to escape text, then overrides the markup that its platform
//! has:
//!
//! ```
//! use assent_adapter::{Part, Text, markdown::{self, Dialect, Style}};
//!
//! struct Html;
//!
//! impl Dialect for Html {
//!     fn fits(&self, part: &Part) -> bool {
//!         markdown::utf16_len(&part.markup) <= 4000
//!     }
//!
//!     fn text(&self, text: &str) -> String {
//!         markdown::escape_html(text)
//!     }
//!
//!     fn styled(&self, style: Style, markup: &str) -> String {
//!         match style {
//!             Style::Bold => format!("<b>{markup}</b>"),
//!             Style::Italic => format!("<i>{markup}</i>"),
//!             Style::Strike => format!("<s>{markup}</s>"),
//!         }
//!     }
//! }
//!
//! let parts = markdown::render(&Html, &Text::Markdown("**1 < 2**".into()));
//! assert_eq!(parts[0].markup, "<b>1 &lt; 2</b>");
//! assert_eq!(parts[0].plain, "1 < 2");
//! ```

mod defuse;
mod dialect;
mod document;
mod output;
mod parse;
mod split;
mod table;

pub use defuse::defuse;
pub use dialect::{Dialect, Style, escape_html, utf16_len};
use document::Document;

use crate::outbound::{Part, Text};

/// Renders text as messages that each fit. Blank text gives none.
pub fn render(dialect: &impl Dialect, text: &Text) -> Vec<Part> {
    let document = match text {
        Text::Markdown(source) => parse::parse(source, dialect.has_tables()),
        Text::Plain(text) => Document {
            text: text.clone(),
            spans: Vec::new(),
        },
        Text::WithOutput(text) => output::parse(text),
    };
    let mut parts = split::split(&document, dialect);
    for part in &mut parts {
        part.is_verbatim = !matches!(text, Text::Markdown(_));
    }
    parts
}
