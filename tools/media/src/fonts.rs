//! The fonts that ship in the binary, so that a drawing looks the same on every machine.

use std::sync::OnceLock;

use resvg::usvg::{Font, FontData, FontKey, FontResolver};

const REGULAR: u16 = 400;

/// Gives an SVG renderer the two built-in weights, and notes any character that they lack.
#[derive(Default)]
pub struct Fonts {
    missing: OnceLock<char>,
}

impl Fonts {
    /// The first character that was asked for and has no glyph.
    pub fn missing(&self) -> Option<char> {
        self.missing.get().copied()
    }
}

impl FontResolver for Fonts {
    fn select_font(&self, font: &Font) -> Option<FontKey> {
        Some(FontKey(u64::from(font.weight() > REGULAR)))
    }

    fn select_fallback(&self, wanted: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        self.missing.get_or_init(|| wanted);
        None
    }

    fn load(&self, key: FontKey) -> Option<FontData> {
        let bytes: &[u8] = match key {
            FontKey(0) => assent_base::fonts::REGULAR,
            _ => assent_base::fonts::SEMIBOLD,
        };
        Some(FontData::new(bytes, 0))
    }
}
