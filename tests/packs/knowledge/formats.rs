//! Word documents, saved pages, and the files that cannot be read.

use std::fs;

use assent_knowledge::documents::DocumentFormat;
use assent_testkit::{
    doubles::media::{MP4, png},
    factories::{docx, pdf, utf16, zipped},
    world::assert_says,
};

use super::command_line::home;
use crate::support::cli::{fails, succeeds};

/// As a German Word saves them: only the names are in English.
const STYLES: &str = "
    <w:style w:styleId='Titel'><w:name w:val='Title'/></w:style>
    <w:style w:styleId='berschrift2'><w:name w:val='heading 2'/></w:style>
    <w:style w:styleId='Eigen'><w:basedOn w:val='berschrift2'/></w:style>
    <w:style w:styleId='Kreis'><w:basedOn w:val='Kreis'/></w:style>";
const NUMBERING: &str = "
    <w:abstractNum w:abstractNumId='0'>
        <w:lvl w:ilvl='0'><w:start w:val='3'/><w:numFmt w:val='decimal'/></w:lvl>
        <w:lvl w:ilvl='1'><w:numFmt w:val='bullet'/></w:lvl>
    </w:abstractNum>
    <w:num w:numId='1'><w:abstractNumId w:val='0'/></w:num>";

fn run(text: &str) -> String {
    format!("<w:r><w:t>{text}</w:t></w:r>")
}

fn paragraph(properties: &str, text: &str) -> String {
    format!("<w:p><w:pPr>{properties}</w:pPr>{}</w:p>", run(text))
}

fn styled(style: &str, text: &str) -> String {
    paragraph(&format!("<w:pStyle w:val='{style}'/>"), text)
}

fn handbook() -> Vec<u8> {
    let item = |depth: u8, text| {
        let list = format!("<w:numPr><w:ilvl w:val='{depth}'/><w:numId w:val='1'/></w:numPr>");
        paragraph(&list, text)
    };
    let cell = |span: u8, text| {
        let width = format!("<w:tcPr><w:gridSpan w:val='{span}'/></w:tcPr>");
        format!("<w:tc>{width}{}</w:tc>", paragraph("", text))
    };
    let text_box = format!(
        "<w:txbxContent>{}</w:txbxContent>",
        paragraph("", "Ask Ana.")
    );
    let body = [
        styled("Titel", "Handbook"),
        styled("Eigen", "R&amp;D leave"),
        "<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr>".to_owned(),
        run("You have "),
        "<w:del><w:r><w:delText>20</w:delText></w:r></w:del>".to_owned(),
        "<w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>".to_owned(),
        format!(
            "<w:ins>{}</w:ins><w:hyperlink>{}</w:hyperlink>",
            run("30"),
            run(" days.")
        ),
        format!("<mc:Choice>{text_box}</mc:Choice><mc:Fallback>{text_box}</mc:Fallback></w:p>"),
        item(0, "Apply"),
        item(1, "in writing"),
        item(0, "Wait"),
        format!(
            "<w:tbl><w:tr>{}{}</w:tr>",
            cell(2, "Place"),
            cell(1, "Days")
        ),
        format!(
            "<w:tr>{}{}{}</w:tr></w:tbl>",
            cell(1, "Köln"),
            cell(1, ""),
            cell(1, "1|2")
        ),
        styled("Kreis", "The end."),
    ];
    docx(&[
        ("document", &format!("<w:body>{}</w:body>", body.concat())),
        ("styles", STYLES),
        ("numbering", NUMBERING),
        (
            "footnotes",
            &format!("<w:footnote>{}</w:footnote>", paragraph("", "A note.")),
        ),
    ])
}

#[test]
fn a_word_document_keeps_its_headings_lists_and_tables() {
    let expected = [
        "# Handbook",
        "## R&D leave",
        "You have 30 days.",
        "Ask Ana.",
        "3. Apply\n    - in writing\n4. Wait",
        "| Place |  | Days |\n|---|---|---|\n| Köln |  | 1\\|2 |",
        "The end.",
        "A note.",
    ];
    assert_eq!(
        DocumentFormat::Word.text_of(&handbook()).unwrap(),
        expected.join("\n\n")
    );
}

#[test]
fn the_last_word_of_a_page_is_not_joined_to_the_first_of_the_next() {
    // The page is listed twice, in as many bytes, so the second starts at the height of the first.
    let one_page = pdf("BT /F 12 Tf 50 700 Td (first last) Tj ET", "");
    let two_pages = one_page.replace(
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<</Type/Pages/Kids[3 0 R 3 0 R]/Count 2>>",
    );
    let text = DocumentFormat::Pdf.text_of(two_pages.as_bytes()).unwrap();
    let words: Vec<_> = text.split_whitespace().collect();
    assert_eq!(words, ["first", "last", "first", "last"]);
}

#[tokio::test]
async fn a_document_is_read_however_it_was_named_and_saved() {
    let home = home().await;
    for (name, bytes, title) in [
        ("handbook.DOCX", handbook(), "Handbook"),
        ("download", handbook(), "Handbook"),
        ("notes.txt", utf16("# Café\r\nOpen."), "Café"),
        ("export.txt", b"# Stock\0\nNine boxes.".to_vec(), "Stock"),
        ("mac.md", b"# Hours\rNine to five.".to_vec(), "Hours"),
        (
            "page.aspx",
            b"<!DOCTYPE html><meta charset=latin1><h1>Caf\xe9</h1>".to_vec(),
            "Café",
        ),
        (
            "page.htm",
            utf16("<meta charset=latin1><h1>Café</h1>"),
            "Café",
        ),
    ] {
        fs::write(home.path().join(name), bytes).unwrap();
        let added = succeeds(&home, &format!("knowledge add {name}")).await;
        assert_says(&added, &[&format!("Added: {title} (")]);
    }
}

#[tokio::test]
async fn any_other_file_is_told_by_what_it_is_and_how_to_save_it() {
    let home = home().await;
    let compound = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1\0\0".to_vec();
    let zip = zipped(&[("content.xml", "<a/>")]);
    let nested = docx(&[("document", &"<w:p>".repeat(1_000_000))]);
    let bomb = docx(&[("document", &" ".repeat(65 << 20))]);
    let entities = "<!DOCTYPE a [<!ENTITY b 'c'>]><a>&b;</a>";
    for (name, bytes, what, how) in [
        ("a.doc", compound.clone(), "old Word", ".docx"),
        ("a.docx", compound, "password", "save it"),
        ("a.xlsx", zip.clone(), "spreadsheet", "CSV UTF-8"),
        ("a.pptx", zip.clone(), "presentation", "PDF"),
        ("a.odt", zip.clone(), "OpenDocument", ".docx"),
        ("a.pages", zip.clone(), "Pages", "export"),
        ("a.key", zip.clone(), "Keynote", "PDF"),
        ("backup", zip, "archive", "unpack"),
        ("letter.txt", br"{\rtf1 Hello}".to_vec(), "RTF", ".docx"),
        ("scan", png(), "picture", "OCR"),
        ("talk", MP4.to_vec(), "recording", "transcript"),
        ("a.csv", b"K\xf6ln;1".to_vec(), "not UTF-8", "save it"),
        (
            "wrong.html",
            b"<meta charset=utf-8>K\xf6ln".to_vec(),
            "not UTF-8",
            "save it",
        ),
        ("a.bin", vec![0, 1, 2], "not text", "export"),
        (
            "cut.docx",
            handbook()[..200].to_vec(),
            "damaged",
            "save it again",
        ),
        (
            "entities.docx",
            zipped(&[("word/document.xml", entities)]),
            "damaged",
            "save it again",
        ),
        ("nested.docx", nested, "damaged", ""),
        ("bomb.docx", bomb, "64 MiB", "split it"),
    ] {
        fs::write(home.path().join(name), bytes).unwrap();
        assert_says(
            &fails(&home, &format!("knowledge add {name}")).await,
            &[name, what, how],
        );
    }
}
