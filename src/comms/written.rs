//! Reads a text as its writer saw it, whatever their keyboard or a paste made of it.

use assent_adapter::Message;
use assent_base::text::narrow;
use assent_gate::{ParsedAnswer, usage::closing_quotes};

use super::{commands::Commands, connect};

const NO_BREAK_SPACES: [char; 3] = ['\u{a0}', '\u{2007}', '\u{202f}'];
/// What a Japanese or Chinese keyboard puts between a mention and the words after it.
const WIDE_SEPARATORS: [char; 3] = ['：', '，', '、'];
/// The marks of code, bold and italics. Text that is struck out or quoted does not say what its
/// words do, so those marks stay.
const MARKS: [char; 3] = ['`', '*', '_'];
const DOUBLE_QUOTES: [char; 5] = ['"', '＂', '“', '”', '„'];
const CODE_FENCE: &str = "```";

/// Makes each no-break space a space, and puts a command or an answer in its plain form. Any other
/// text keeps its formatting.
pub fn normalise(commands: &Commands, message: &mut Message, is_direct: bool) {
    let spaced = message.text.replace(NO_BREAK_SPACES, " ");
    let text = if message.mentioned {
        spaced.trim_start_matches(WIDE_SEPARATORS).trim_start()
    } else {
        &spaced
    };
    let is_to_the_bot = is_direct || message.mentioned;
    let plain = plain_command(commands, text, is_to_the_bot).or_else(|| plain_answer(text));
    message.text = plain.unwrap_or_else(|| text.to_owned());
}

/// The formatting may be around all of a command, or around its name and its arguments apart.
fn plain_command(commands: &Commands, text: &str, is_to_the_bot: bool) -> Option<String> {
    let (name, mut rest) = first_word(unformatted(text));
    let mut plain_name = narrow_outside_quotes(name);
    if !commands.is_known(&plain_name) && !connect::is_command(&plain_name) {
        let (name, after_name) = first_word(text.trim());
        plain_name = narrow_outside_quotes(unformatted(name));
        rest = after_name;
        // People also set a command's name in code to talk about it.
        if !is_to_the_bot || !commands.takes_arguments(&plain_name) {
            return None;
        }
    }
    if commands.takes_prose(&plain_name) {
        return Some(format!("{plain_name}{rest}"));
    }
    // A name may start and end with `_`, so only the marks of code are dropped from arguments.
    let arguments = narrow_outside_quotes(without_code_marks(rest));
    let (first, others) = first_word(&arguments);
    let plain = format!(
        "{plain_name} {} {}",
        without_code_marks(first),
        without_code_marks(others)
    );
    Some(plain.trim_end().to_owned())
}

/// The name, less its prefix, and the arguments of a text that is shaped like a command.
pub fn possible_command(text: &str, is_to_the_bot: bool) -> Option<(String, String)> {
    let (name, rest) = first_word(unformatted(text));
    let (name, rest) = match command_name(name) {
        Some(name) => (name, rest),
        None if is_to_the_bot => {
            let (name, rest) = first_word(text.trim());
            (command_name(unformatted(name))?, rest)
        }
        None => return None,
    };
    Some((name, narrow_outside_quotes(without_code_marks(rest))))
}

fn command_name(word: &str) -> Option<String> {
    const MAX_CHARS: usize = 64;
    let mut characters = word.chars().map(narrow);
    characters
        .next()
        .filter(|first| ['/', '!'].contains(first))?;
    let name: String = characters.take(MAX_CHARS + 1).collect();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    ((1..=MAX_CHARS).contains(&name.len()) && name.chars().all(is_plain)).then_some(name)
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()))
}

fn plain_answer(text: &str) -> Option<String> {
    if !text.contains(MARKS) {
        return None;
    }
    let text = unformatted(text);
    let (answer, reason) = text.split_at(text.find([':', '：']).unwrap_or(text.len()));
    // A lone mark is no formatting: `yes*` may point to a condition.
    let is_paired = |mark: &char| answer.matches(*mark).count().is_multiple_of(2);
    let plain = answer.replace(MARKS, "") + reason;
    (MARKS.iter().all(is_paired) && ParsedAnswer::parse(&plain).is_some()).then_some(plain)
}

/// The text inside the marks that enclose all of it.
fn unformatted(text: &str) -> &str {
    let mut text = text.trim();
    while let Some(inner) = ["*", "_"].iter().find_map(|mark| enclosed(text, mark)) {
        text = inner.trim();
    }
    without_code_marks(text)
}

fn without_code_marks(text: &str) -> &str {
    let text = text.trim();
    let block = enclosed(text, CODE_FENCE).map(without_language);
    let span = enclosed(text, "`").filter(|inner| !inner.contains('`'));
    block.or(span).map_or(text, str::trim)
}

fn enclosed<'a>(text: &'a str, mark: &str) -> Option<&'a str> {
    text.strip_prefix(mark)?.strip_suffix(mark)
}

/// A block of code may name its language on its first line. Only names that can be nothing else are
/// dropped, or `no` on one line and `yes` on the next would be a YES.
fn without_language(code: &str) -> &str {
    const LANGUAGES: [&str; 7] = ["json", "js", "sh", "bash", "shell", "text", "txt"];
    match code.split_once('\n') {
        Some((first, rest)) if LANGUAGES.contains(&first.trim()) => rest,
        _ => code,
    }
}

/// What is between quotation marks is a value, and is kept as it was typed.
fn narrow_outside_quotes(text: &str) -> String {
    let mut narrowed = String::with_capacity(text.len());
    let mut closers: Option<&str> = None;
    let mut is_escaped = false;
    let mut characters = text.chars().peekable();
    while let Some(c) = characters.next() {
        let starts_value = narrowed.is_empty() || narrowed.ends_with([' ', '\n', '=']);
        let ends_word = characters.peek().is_none_or(|next| next.is_whitespace());
        // A double quote counts anywhere, as in JSON. Any other mark may be an apostrophe.
        let is_double = DOUBLE_QUOTES.contains(&c);
        let is_closer = closers.is_some_and(|closers| closers.contains(c)) && !is_escaped;
        let ends_value = is_closer && (is_double || ends_word);
        let is_in_value = closers.is_some() && !ends_value;
        narrowed.push(if is_in_value { c } else { narrow(c) });
        is_escaped = c == '\\' && !is_escaped;
        if ends_value {
            closers = None;
        } else if closers.is_none() && (is_double || starts_value) && !MARKS.contains(&c) {
            closers = closing_quotes(c);
        }
    }
    narrowed
}
