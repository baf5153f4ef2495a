//! A model's Markdown as a tree, which the page turns into elements without ever parsing HTML.
//!
//! The model's own HTML stays text, and its pictures become links, so that nothing is fetched on
//! its word.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde::Serialize;
use url::Url;

/// What is nested deeper keeps its words and loses its markup.
const MAX_DEPTH: usize = 24;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Node {
    Text(String),
    Element(Element),
}

#[derive(Default, Serialize)]
pub struct Element {
    tag: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    href: Option<Url>,
    /// The number of a list's first item.
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<u64>,
    children: Vec<Node>,
}

impl Element {
    fn new(tag: &'static str) -> Self {
        Self {
            tag,
            ..Self::default()
        }
    }

    fn of(tag: &Tag<'_>) -> Self {
        match tag {
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                let href = Url::parse(dest_url)
                    .ok()
                    .filter(|url| ["http", "https", "mailto"].contains(&url.scheme()));
                Self {
                    tag: if href.is_some() { "a" } else { "span" },
                    href,
                    ..Self::default()
                }
            }
            Tag::List(start) => Self {
                start: *start,
                ..Self::new(if start.is_some() { "ol" } else { "ul" })
            },
            Tag::Paragraph | Tag::HtmlBlock => Self::new("p"),
            Tag::Heading { .. } => Self::new("h2"),
            Tag::BlockQuote(_) => Self::new("blockquote"),
            Tag::CodeBlock(_) => Self::new("pre"),
            Tag::Item => Self::new("li"),
            Tag::Table(_) => Self::new("table"),
            Tag::TableHead | Tag::TableRow => Self::new("tr"),
            Tag::TableCell => Self::new("td"),
            Tag::Emphasis => Self::new("em"),
            Tag::Strong => Self::new("strong"),
            Tag::Strikethrough => Self::new("del"),
            _ => Self::new("span"),
        }
    }
}

pub fn nodes(markdown: &str) -> Vec<Node> {
    children(
        &mut Parser::new_ext(
            markdown,
            Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH,
        ),
        0,
    )
}

/// Reads up to the end of the element that is open.
fn children(events: &mut Parser<'_>, depth: usize) -> Vec<Node> {
    let mut nodes = Vec::new();
    let mut flattened = 0_usize;
    while let Some(event) = events.next() {
        match event {
            Event::Start(_) if depth == MAX_DEPTH => flattened += 1,
            Event::Start(tag) => {
                nodes.push(Node::Element(Element {
                    children: children(events, depth + 1),
                    ..Element::of(&tag)
                }));
            }
            Event::End(_) if flattened > 0 => flattened -= 1,
            Event::End(_) => break,
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                nodes.push(Node::Text(text.into_string()))
            }
            Event::Code(code) => {
                nodes.push(Node::Element(Element {
                    children: vec![Node::Text(code.into_string())],
                    ..Element::new("code")
                }));
            }
            Event::SoftBreak | Event::HardBreak => nodes.push(Node::Element(Element::new("br"))),
            Event::Rule => nodes.push(Node::Element(Element::new("hr"))),
            _ => {}
        }
    }
    nodes
}
