//! The Markdown of Slack's `markdown` block, which carries a model's text. It is CommonMark with
//! tables, in which Slack's own `<…>` mentions are live too.

use assent_adapter::{
    Part,
    markdown::{Dialect, Style, escape_html, utf16_len},
};

const BLOCK_LIMIT: usize = 12_000;
const ZERO_WIDTH_SPACE: char = '\u{200b}';
const NO_BREAK_SPACE: &str = "\u{a0}";
/// The block has no switch for these, as a section has in `verbatim`.
const BARE_PINGS: [&str; 4] = ["@here", "@channel", "@everyone", "@group"];
/// Nothing can be escaped in code. These are named one by one, so that `<!DOCTYPE` stays whole.
const MENTIONS: [&str; 7] = [
    "<!here",
    "<!channel",
    "<!everyone",
    "<!group",
    "<!subteam",
    "<@U",
    "<@W",
];

pub struct MarkdownBlock;

impl Dialect for MarkdownBlock {
    fn fits(&self, part: &Part) -> bool {
        utf16_len(&part.markup) <= BLOCK_LIMIT
    }

    /// A piece of text may follow a line break, so its start counts as the start of a line.
    fn text(&self, text: &str) -> String {
        let has_pair_of_tildes = text.matches('~').nth(1).is_some();
        let mut escaped = String::with_capacity(text.len());
        for (number, line) in text.split_inclusive('\n').enumerate() {
            let words = line.trim_start_matches(' ');
            // Markdown drops an indent, or takes it for code.
            let space = if number == 0 { " " } else { NO_BREAK_SPACE };
            escaped += &space.repeat(line.len() - words.len());
            for (at, c) in words.char_indices() {
                let after = &words[at + c.len_utf8()..];
                let is_markup = match c {
                    '\\' | '*' | '`' | '[' | ']' => true,
                    '~' => has_pair_of_tildes,
                    '#' | '-' | '+' => at == 0,
                    '_' => {
                        !words[..at].ends_with(char::is_alphanumeric)
                            || !after.starts_with(char::is_alphanumeric)
                    }
                    // A link may follow, and would become a picture.
                    '!' => after.is_empty(),
                    _ => false,
                };
                if is_markup {
                    escaped.push('\\');
                }
                escaped.push(c);
            }
        }
        break_up(&escape_html(&escaped), &BARE_PINGS)
    }

    fn styled(&self, style: Style, markup: &str) -> String {
        let mark = match style {
            Style::Bold => "**",
            Style::Italic => "*",
            Style::Strike => "~~",
        };
        format!("{mark}{markup}{mark}")
    }

    fn link(&self, url: &str, label: Option<&str>) -> String {
        match label {
            Some(label) => {
                let url = url.replace('(', "%28").replace(')', "%29");
                format!("[{}]({url})", self.text(label))
            }
            None => format!("<{url}>"),
        }
    }

    fn code(&self, code: &str) -> String {
        let fence = fence_for(code, 1);
        let gap = if code.contains('`') { " " } else { "" };
        format!("{fence}{gap}{}{gap}{fence}", without_pings(code))
    }

    fn code_block(&self, language: &str, code: &str) -> String {
        let fence = fence_for(code, 3);
        format!("{fence}{language}\n{}\n{fence}", without_pings(code))
    }

    fn quote(&self, markup: &str) -> String {
        format!("> {}", markup.replace('\n', "\n> "))
    }

    fn has_tables(&self) -> bool {
        true
    }

    fn table(&self, rows: &[Vec<&str>]) -> String {
        let columns = rows.iter().map(Vec::len).max().unwrap_or(1);
        let mut lines = Vec::new();
        for cells in rows {
            let mut cells: Vec<_> = cells.iter().map(|it| it.replace('|', "\\|")).collect();
            cells.resize(columns, String::new());
            lines.push(format!("| {} |", cells.join(" | ")));
            if lines.len() == 1 {
                lines.push(format!("|{}", "---|".repeat(columns)));
            }
        }
        lines.join("\n")
    }
}

/// More backticks than the code has in a row, and at least `shortest`.
fn fence_for(code: &str, shortest: usize) -> String {
    let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(shortest.max(longest_run + 1))
}

fn without_pings(code: &str) -> String {
    break_up(&break_up(code, &MENTIONS), &BARE_PINGS)
}

/// Puts an invisible character after the first one of each of these words, in any case.
fn break_up(text: &str, words: &[&str]) -> String {
    let mut broken = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        broken.push(c);
        let starts_here = |word: &&str| {
            let here = text.get(at..at + word.len());
            here.is_some_and(|here| here.eq_ignore_ascii_case(word))
        };
        if matches!(c, '<' | '@') && words.iter().any(starts_here) {
            broken.push(ZERO_WIDTH_SPACE);
        }
    }
    broken
}
