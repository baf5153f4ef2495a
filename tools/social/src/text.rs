//! Small things that several parts do with text.

use assent_base::text::{clip, one_line};
use linkify::{Link, LinkFinder, LinkKind};
use regex::Regex;

const EXCERPT_CHARS: usize = 60;

/// Compiles a constant pattern. It panics on an invalid one, so a test must use each.
pub fn pattern(source: &'static str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

pub fn web_links(text: &str) -> impl Iterator<Item = Link<'_>> {
    let links = LinkFinder::new().kinds(&[LinkKind::Url]).links(text);
    links.filter(|link| {
        link.as_str().starts_with("https://") || link.as_str().starts_with("http://")
    })
}

/// A text in pieces, each with whether it is a link.
pub fn split_links(text: &str) -> Vec<(&str, bool)> {
    let mut pieces = Vec::new();
    let mut done = 0;
    for link in web_links(text) {
        pieces.extend([(&text[done..link.start()], false), (link.as_str(), true)]);
        done = link.end();
    }
    pieces.push((&text[done..], false));
    pieces
}

/// The start of a text in quotes, for one line of a message.
pub fn excerpt(text: &str) -> String {
    format!("“{}”", one_line(&clip(text, EXCERPT_CHARS)))
}

/// Trims a text, and normalises its line ends, as it is stored and sent.
pub fn tidy(text: &str) -> String {
    text.replace("\r\n", "\n")
        .replace('\0', "")
        .trim()
        .to_owned()
}
