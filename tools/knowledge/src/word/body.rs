//! Writes a document's paragraphs and tables as Markdown.

use roxmltree::Node;

use super::{numbering::Numbering, styles::Styles, xml};

const MAX_HEADING_LEVEL: u32 = 6;
/// Word's own limit.
const MAX_COLUMNS: u32 = 63;
/// Tracked changes that take text away, and the copy of a drawing that is kept for older programs.
const LEFT_OUT: [&str; 3] = ["del", "moveFrom", "Fallback"];

/// A heading, a paragraph, a list item or a table.
pub struct Block {
    markdown: String,
    is_list_item: bool,
}

pub struct BodyReader {
    styles: Styles,
    numbering: Numbering,
}

impl BodyReader {
    pub fn new(styles: Styles, numbering: Numbering) -> Self {
        Self { styles, numbering }
    }

    pub fn add_blocks(&mut self, parent: Node<'_, '_>, blocks: &mut Vec<Block>) {
        for node in parent.children() {
            match xml::name(node) {
                "p" => self.add_paragraph(node, blocks),
                "tbl" => self.add_table(node, blocks),
                name if LEFT_OUT.contains(&name) => {}
                _ => self.add_blocks(node, blocks),
            }
        }
    }

    fn add_paragraph(&mut self, paragraph: Node<'_, '_>, blocks: &mut Vec<Block>) {
        let mut text = String::new();
        let mut text_boxes = Vec::new();
        self.add_text(paragraph, &mut text, &mut text_boxes);
        let text = text.trim();
        if !text.is_empty() {
            let properties = self.styles.properties_of(paragraph);
            let depth = properties.list_level.unwrap_or(0) as usize;
            let mark = properties
                .list
                .and_then(|list| self.numbering.next_mark(list, depth));
            let (markdown, is_list_item) = match (properties.heading_level(), mark) {
                (Some(level), _) => {
                    let signs = "#".repeat(level.min(MAX_HEADING_LEVEL) as usize);
                    (format!("{signs} {}", on_one_line(text)), false)
                }
                (None, Some(mark)) => (format!("{mark} {}", on_one_line(text)), true),
                (None, None) => (text.to_owned(), false),
            };
            blocks.push(Block {
                markdown,
                is_list_item,
            });
        }
        blocks.append(&mut text_boxes);
    }

    fn add_text(&mut self, parent: Node<'_, '_>, text: &mut String, text_boxes: &mut Vec<Block>) {
        for node in parent.children() {
            match xml::name(node) {
                "t" => text.push_str(node.text().unwrap_or_default()),
                "tab" | "ptab" => text.push('\t'),
                "br" | "cr" => text.push('\n'),
                "noBreakHyphen" => text.push('-'),
                "txbxContent" => self.add_blocks(node, text_boxes),
                "r" if xml::is_on(node, &["rPr", "vanish"]) => {}
                // Properties list tab stops as `tab`, and `rt` is a Japanese word's reading.
                "pPr" | "rt" => {}
                name if LEFT_OUT.contains(&name) => {}
                _ => self.add_text(node, text, text_boxes),
            }
        }
    }

    fn add_table(&mut self, table: Node<'_, '_>, blocks: &mut Vec<Block>) {
        let mut lines = Vec::new();
        for row in parts_of(table, "tr") {
            let cells = self.cells_of(row);
            if cells.iter().all(String::is_empty) {
                continue;
            }
            lines.push(format!("| {} |", cells.join(" | ")));
            if lines.len() == 1 {
                lines.push(format!("|{}", "---|".repeat(cells.len())));
            }
        }
        if !lines.is_empty() {
            blocks.push(Block {
                markdown: lines.join("\n"),
                is_list_item: false,
            });
        }
    }

    /// A text for each column, so that a merged cell does not shift those after it.
    fn cells_of(&mut self, row: Node<'_, '_>) -> Vec<String> {
        let columns = |node, path| xml::number(node, path).unwrap_or(0).min(MAX_COLUMNS) as usize;
        let mut cells = vec![String::new(); columns(row, &["trPr", "gridBefore"])];
        for cell in parts_of(row, "tc") {
            let mut blocks = Vec::new();
            self.add_blocks(cell, &mut blocks);
            cells.push(on_one_line(&join(&blocks)).replace('|', "\\|"));
            let covered = columns(cell, &["tcPr", "gridSpan"]).saturating_sub(1);
            cells.resize(cells.len() + covered, String::new());
        }
        cells
    }
}

/// A table's rows or a row's cells, which a form's controls may wrap.
fn parts_of<'a, 'input>(parent: Node<'a, 'input>, wanted: &str) -> Vec<Node<'a, 'input>> {
    let mut parts = Vec::new();
    for node in parent.children() {
        if xml::name(node) == wanted {
            parts.push(node);
        } else {
            parts.extend(parts_of(node, wanted));
        }
    }
    parts
}

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Puts an empty line between blocks, but none between the items of a list.
pub fn join(blocks: &[Block]) -> String {
    let mut markdown = String::new();
    let mut follows_item = false;
    for block in blocks {
        if !markdown.is_empty() {
            let is_same_list = follows_item && block.is_list_item;
            markdown.push_str(if is_same_list { "\n" } else { "\n\n" });
        }
        markdown.push_str(&block.markdown);
        follows_item = block.is_list_item;
    }
    markdown
}
