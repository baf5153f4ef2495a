//! Reads a PDF's text layer, with a break between its pages.

use pdf_extract::{Document, MediaBox, OutputDev, OutputError, PlainTextOutput, Transform};

type Written = Result<(), OutputError>;

/// The library's plain output starts a new line only where the text moves up or down, so it would
/// join the last word of a page to a first word at the same height. Its function for single pages
/// ends silently at one that it cannot read.
struct PageBreaks<'a>(PlainTextOutput<&'a mut String>);

impl OutputDev for PageBreaks<'_> {
    fn begin_page(
        &mut self,
        number: u32,
        media_box: &MediaBox,
        art_box: Option<(f64, f64, f64, f64)>,
    ) -> Written {
        self.0.begin_page(number, media_box, art_box)
    }

    fn end_page(&mut self) -> Written {
        self.output_character(&Transform::identity(), 0.0, 0.0, 0.0, "\n\n")
    }

    fn output_character(
        &mut self,
        place: &Transform,
        width: f64,
        spacing: f64,
        font_size: f64,
        text: &str,
    ) -> Written {
        self.0
            .output_character(place, width, spacing, font_size, text)
    }

    fn begin_word(&mut self) -> Written {
        self.0.begin_word()
    }

    fn end_word(&mut self) -> Written {
        self.0.end_word()
    }

    fn end_line(&mut self) -> Written {
        self.0.end_line()
    }
}

pub fn text_of(bytes: &[u8]) -> Result<String, OutputError> {
    let mut document = Document::load_mem(bytes)?;
    // One that only forbids printing or copying opens with an empty password.
    if document.is_encrypted() {
        document.decrypt("")?;
    }
    let mut text = String::new();
    let mut output = PageBreaks(PlainTextOutput::new(&mut text));
    pdf_extract::output_doc(&document, &mut output)?;
    Ok(text)
}
