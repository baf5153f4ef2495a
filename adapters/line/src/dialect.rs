//! LINE shows text as it is, with no markup and no mentions.

use assent_adapter::{
    Part,
    markdown::{Dialect, utf16_len},
};

const MAX_TEXT_UNITS: usize = 5000;

pub struct PlainText;

impl Dialect for PlainText {
    fn fits(&self, part: &Part) -> bool {
        utf16_len(&part.markup) <= MAX_TEXT_UNITS
    }

    fn text(&self, text: &str) -> String {
        text.to_owned()
    }
}
