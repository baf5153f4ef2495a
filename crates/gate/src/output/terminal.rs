//! Reads output as a terminal would show it: without colour codes, and with only the last state of
//! a line that was redrawn.

use std::collections::VecDeque;

use anstyle_parse::{DefaultCharAccumulator, Params, Parser, Perform};

const BACKSPACE: u8 = 0x08;
const CONTROLS: [char; 3] = ['\x1b', '\r', BACKSPACE as char];
/// How far up a program can go to redraw.
const ROWS: usize = 200;

/// The text that is left on the screen. What is not UTF-8 becomes U+FFFD.
pub fn render(bytes: Vec<u8>) -> String {
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    // A search for one character is much quicker than one for any of three.
    if !CONTROLS.iter().any(|control| text.contains(*control)) {
        return text;
    }
    let mut screen = Screen {
        scrolled: String::new(),
        rows: VecDeque::from([Vec::new()]),
        row: 0,
        column: 0,
    };
    for line in text.split_inclusive('\n') {
        // A sequence that is never closed must not swallow the lines after it.
        let mut parser = Parser::<DefaultCharAccumulator>::new();
        for byte in line.trim_end_matches('\n').bytes() {
            parser.advance(&mut screen, byte);
        }
        if line.ends_with('\n') {
            screen.next_line();
        }
    }
    screen.into_text()
}

struct Screen {
    /// The lines that are out of the cursor's reach.
    scrolled: String,
    rows: VecDeque<Vec<char>>,
    row: usize,
    column: usize,
}

impl Screen {
    fn next_line(&mut self) {
        self.column = 0;
        self.row += 1;
        if self.row == self.rows.len() {
            self.rows.push_back(Vec::new());
        }
        if self.rows.len() > ROWS {
            self.scrolled.extend(self.rows.pop_front().iter().flatten());
            self.scrolled.push('\n');
            self.row -= 1;
        }
    }

    fn into_text(self) -> String {
        let rows: Vec<_> = self.rows.into_iter().map(String::from_iter).collect();
        self.scrolled + &rows.join("\n")
    }
}

impl Perform for Screen {
    fn print(&mut self, c: char) {
        let line = &mut self.rows[self.row];
        if let Some(cell) = line.get_mut(self.column) {
            *cell = c;
            self.column += 1;
            return;
        }
        // A gap of any width is one space, so that a few bytes cannot become a great many.
        if self.column > line.len() {
            line.push(' ');
        }
        line.push(c);
        self.column = line.len();
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\r' => self.column = 0,
            b'\t' => self.print('\t'),
            BACKSPACE => self.column = self.column.saturating_sub(1),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, _: &[u8], _: bool, action: u8) {
        let first = params.iter().flatten().next().copied().unwrap_or(0);
        let count = usize::from(first.max(1));
        let last_row = self.rows.len() - 1;
        match (action, first) {
            (b'A' | b'F', _) => self.row = self.row.saturating_sub(count),
            (b'B' | b'E', _) => self.row = last_row.min(self.row + count),
            (b'C', _) => self.column = self.column.saturating_add(count),
            (b'D', _) => self.column = self.column.saturating_sub(count),
            (b'G', _) => self.column = count - 1,
            (b'K', 0) => self.rows[self.row].truncate(self.column),
            (b'K', _) => {
                self.rows[self.row].clear();
                self.column = 0;
            }
            // Clearing the whole screen is passed over, since a log must not lose its past.
            (b'J', 0) => {
                self.rows[self.row].truncate(self.column);
                self.rows.truncate(self.row + 1);
            }
            _ => {}
        }
        if matches!(action, b'E' | b'F') {
            self.column = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_reads_as_a_terminal_shows_it() {
        for (printed, shown) in [
            ("\x1b[1;32m✓ 完了\x1b[0m\tok\n", "✓ 完了\tok\n"),
            ("one\r\ntwo\r\n", "one\ntwo\n"),
            (" 10% [#  ]\r100% [###]\n", "100% [###]\n"),
            ("downloading\r\x1b[Kdone", "done"),
            ("waiting\x1b[2K\x1b[1Gok", "ok"),
            ("spin |\x08/\x08-", "spin -"),
            ("a: 1%\nb: 1%\n\x1b[2Aa: 9%\nb: 9%\n", "a: 9%\nb: 9%\n"),
            ("\x1b]8;;https://x.example\x07link\x1b]8;;\x07", "link"),
            ("\x1b]never closed\nnext", "\nnext"),
            ("before\n\x1b[H\x1b[2Jafter", "before\nafter"),
            ("a\x1b[9999Cb", "a b"),
        ] {
            assert_eq!(render(printed.into()), shown, "{printed:?}");
        }
    }

    #[test]
    fn lines_that_scroll_out_of_reach_are_kept() {
        let lines: String = (0..3 * ROWS).map(|n| format!("line {n}\n")).collect();
        assert_eq!(render(lines.replace('\n', "\r\n").into()), lines);
    }
}
