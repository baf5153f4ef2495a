//! Turns a Word document (`.docx`) into Markdown: its headings, paragraphs, lists, tables, text
//! boxes and notes. It reads as it would with every tracked change accepted. Comments, hidden text,
//! headers and footers are left out.

mod body;
mod numbering;
mod styles;
mod xml;

use std::io::{Cursor, Read};

use assent_base::{
    error::{Error, Result},
    text,
};
use assent_core::files::spell_size;
use body::BodyReader;
use numbering::Numbering;
use roxmltree::Document;
use styles::Styles;
use zip::{ZipArchive, result::ZipError};

/// The most that is unpacked of one document. Its pictures are not unpacked.
const MAX_UNPACKED_BYTES: u64 = 64 << 20;

pub fn to_markdown(docx: &[u8]) -> Result<String> {
    let mut package = Package {
        archive: ZipArchive::new(Cursor::new(docx)).map_err(damaged)?,
        bytes_left: MAX_UNPACKED_BYTES,
    };
    let styles = match package.part("word/styles.xml")? {
        Some(xml) => Styles::read(parse(&xml)?.root_element()),
        None => Styles::default(),
    };
    let numbering = match package.part("word/numbering.xml")? {
        Some(xml) => Numbering::read(parse(&xml)?.root_element()),
        None => Numbering::default(),
    };
    let mut reader = BodyReader::new(styles, numbering);
    let mut blocks = Vec::new();
    // Word for the web gives the main part the second name.
    let parts = ["document", "document2", "footnotes", "endnotes"];
    for name in parts {
        if let Some(xml) = package.part(&format!("word/{name}.xml"))? {
            reader.add_blocks(parse(&xml)?.root_element(), &mut blocks);
        }
    }
    Ok(body::join(&blocks))
}

struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    bytes_left: u64,
}

impl Package<'_> {
    /// Counts what comes out, since the size that an archive states may be false.
    fn part(&mut self, name: &str) -> Result<Option<String>> {
        let part = match self.archive.by_name(name) {
            Err(ZipError::FileNotFound) => return Ok(None),
            found => found.map_err(damaged)?,
        };
        let mut bytes = Vec::new();
        let mut capped = part.take(self.bytes_left + 1);
        let size = capped.read_to_end(&mut bytes).map_err(damaged)?;
        let left = self.bytes_left.checked_sub(size as u64);
        self.bytes_left = left.ok_or_else(|| {
            let limit = spell_size(MAX_UNPACKED_BYTES);
            Error::invalid(format!("its text unpacks to over {limit}; split it"))
        })?;
        let xml = text::decode(&bytes).ok_or_else(|| damaged(name))?;
        Ok(Some(xml))
    }
}

/// A document type is refused, and with it the entities that could multiply a text.
fn parse(xml: &str) -> Result<Document<'_>> {
    Document::parse(xml).map_err(damaged)
}

fn damaged<Cause>(_: Cause) -> Error {
    Error::invalid("it is damaged; open it in Word, and save it again as .docx")
}
