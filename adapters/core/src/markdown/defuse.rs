//! Markdown for a stream, which may take no option against pings or link previews.

const ZERO_WIDTH_SPACE: char = '\u{200b}';

/// Breaks every address, mention and entity in Markdown with an invisible character, and keeps the
/// rest of its markup. The result for a longer text starts with the result for a shorter one, so it
/// can be sent bit by bit.
pub fn defuse(markdown: &str) -> String {
    let mut defused = String::with_capacity(markdown.len());
    let mut previous = ' ';
    for c in markdown.chars() {
        let must_be_parted = match previous {
            '<' | '@' | '&' | '.' => !c.is_whitespace(),
            // A table's rule, such as `|:--:|`, must stay whole.
            ':' => !c.is_whitespace() && !matches!(c, '-' | '|'),
            _ => false,
        };
        if must_be_parted {
            defused.push(ZERO_WIDTH_SPACE);
        }
        defused.push(c);
        previous = c;
    }
    defused
}
