//! The parts that pages are made of. An [`Html`] comes only out of a template, so text that goes in
//! stays text.

use std::fmt::{self, Display};

use askama::Template;
use assent_base::text::with_thousands;
use serde_json::Value;

/// Markup that is safe to put in a page. Text that is converted into it is escaped.
#[derive(Clone, Default)]
pub struct Html(String);

pub const NOTHING: Html = Html(String::new());

/// Joins anything that turns into [`Html`]: parts, text, and options and lists of those.
macro_rules! html {
    ($($part:expr),* $(,)?) => {
        $crate::http::console::parts::Html::from_iter([
            $($crate::http::console::parts::Html::from($part)),*
        ])
    };
}
pub(super) use html;

/// Like `html!`, but keeps the parts apart, as the cells of a table's row.
macro_rules! cells {
    ($($part:expr),* $(,)?) => { vec![$($crate::http::console::parts::Html::from($part)),*] };
}
pub(super) use cells;

impl Html {
    pub(super) fn of(template: &impl Template) -> Self {
        Self(template.to_string())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Display for Html {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl askama::filters::HtmlSafe for Html {}

impl From<&str> for Html {
    fn from(text: &str) -> Self {
        Self::of(&Part::Text(text))
    }
}

impl From<&String> for Html {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<String> for Html {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<&Value> for Html {
    fn from(value: &Value) -> Self {
        plain(value).into()
    }
}

impl<T: Into<Self>> From<Option<T>> for Html {
    fn from(part: Option<T>) -> Self {
        part.map(T::into).unwrap_or_default()
    }
}

impl FromIterator<Self> for Html {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect())
    }
}

/// A value from a tool's result, as a person reads it.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

/// The colour of a badge or a notice.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    Plain,
    Good,
    Warn,
    Bad,
    Info,
}

#[derive(Template)]
#[template(path = "console/parts.html")]
enum Part<'a> {
    Text(&'a str),
    Element(&'static str, &'static str, Html),
    Toned(&'static str, Tone, Html),
    Link(&'a str, &'static str, Html),
    Tabs(&'static str, Vec<(String, String, bool)>),
    Table(&'a [&'a str], Vec<Vec<Html>>),
    Meter(u32, &'a str),
    Secret(&'a str),
    #[cfg_attr(not(feature = "social"), expect(dead_code))]
    CopyButton(&'a str),
    Picture(&'a str, &'a str),
    Qr(String),
}

/// An HTML element. `class` is one of the stylesheet's classes, or empty.
pub fn element(tag: &'static str, class: &'static str, inside: impl Into<Html>) -> Html {
    Html::of(&Part::Element(tag, class, inside.into()))
}

pub fn block(class: &'static str, inside: impl Into<Html>) -> Html {
    element("div", class, inside)
}

/// The part of a page that its script keeps up to date, for as long as `may_change` holds.
pub fn live(may_change: bool, inside: Html) -> Html {
    block(if may_change { "live" } else { "settled" }, inside)
}

/// Text in a fainter colour.
pub fn soft(text: impl Into<Html>) -> Html {
    element("span", "soft", text)
}

pub fn code(text: impl Into<Html>) -> Html {
    element("code", "", text)
}

/// A paragraph of our own words, in which what stands between backticks is set as code.
pub fn note(words: &str) -> Html {
    let pieces = words.split('`').zip([false, true].into_iter().cycle());
    element(
        "p",
        "soft",
        Html::from_iter(
            pieces.map(|(piece, is_code)| if is_code { code(piece) } else { piece.into() }),
        ),
    )
}

/// Someone's text, with its line breaks.
pub fn prose(text: impl Into<Html>) -> Html {
    element("p", "prose", text)
}

/// A name, with a lesser line under it.
pub fn titled(title: impl Into<Html>, under: impl Into<Html>) -> Html {
    block(
        "titled",
        html![element("strong", "", title), element("small", "", under)],
    )
}

pub fn badge(tone: Tone, text: impl Into<Html>) -> Html {
    Html::of(&Part::Toned("badge", tone, text.into()))
}

pub fn notice(tone: Tone, text: impl Into<Html>) -> Html {
    Html::of(&Part::Toned("notice", tone, text.into()))
}

/// A link with a class. Networks supply some addresses, so one that is neither the console's nor a
/// web page's is not linked.
pub fn link_as(class: &'static str, address: &str, inside: impl Into<Html>) -> Html {
    let safe_starts = ["/", "?", "https://", "http://"];
    if safe_starts.iter().any(|start| address.starts_with(start)) {
        Html::of(&Part::Link(address, class, inside.into()))
    } else {
        inside.into()
    }
}

pub fn link(address: &str, inside: impl Into<Html>) -> Html {
    link_as("", address, inside)
}

pub fn button_to(address: &str, label: &str) -> Html {
    link_as("button", address, label)
}

/// `path?key=value`, without the pairs whose value is empty.
pub fn address(path: &str, pairs: &[(&str, &str)]) -> String {
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    let query = query
        .extend_pairs(pairs.iter().filter(|(_, value)| !value.is_empty()))
        .finish();
    if query.is_empty() {
        path.to_owned()
    } else {
        format!("{path}?{query}")
    }
}

/// A row of tabs. Each is a label, an address, and whether it is the current one.
pub fn tabs(name: &'static str, tabs: impl IntoIterator<Item = (String, String, bool)>) -> Html {
    Html::of(&Part::Tabs(name, tabs.into_iter().collect()))
}

/// A column with no name is for buttons. With no rows, `otherwise` is shown.
pub fn table(columns: &[&str], rows: impl IntoIterator<Item = Vec<Html>>, otherwise: Html) -> Html {
    let rows: Vec<_> = rows.into_iter().collect();
    if rows.is_empty() {
        otherwise
    } else {
        Html::of(&Part::Table(columns, rows))
    }
}

/// What stands in for a list with no items: a title, and what to do next.
pub fn empty(title: &str, next: &str) -> Html {
    block("empty", html![element("strong", "", title), note(next)])
}

/// Labelled values, without those that are empty.
pub fn facts<L: Into<Html>>(facts: impl IntoIterator<Item = (L, Html)>) -> Html {
    let given = facts.into_iter().filter(|(_, value)| !value.is_empty());
    let rows =
        given.map(|(label, value)| html![element("dt", "", label), element("dd", "", value)]);
    element("dl", "facts", Html::from_iter(rows))
}

pub fn card(inside: impl Into<Html>) -> Html {
    element("section", "card", inside)
}

/// A title with a line about it, and buttons beside them.
pub fn heading(tag: &'static str, title: impl Into<Html>, about: &str, buttons: Html) -> Html {
    let words = html![
        element(tag, "", title),
        (!about.is_empty()).then(|| note(about))
    ];
    block(
        "heading",
        html![
            block("", words),
            (!buttons.is_empty()).then(|| block("row", buttons))
        ],
    )
}

/// A card with a heading.
pub fn section(title: &str, about: &str, buttons: Html, inside: Html) -> Html {
    card(html![heading("h2", title, about, buttons), inside])
}

/// One large number with its label, and a smaller line under it.
pub fn figure(label: &str, value: impl Into<Html>, under: impl Into<Html>) -> Html {
    block(
        "figure",
        html![
            soft(label),
            element("strong", "", value),
            element("small", "", under)
        ],
    )
}

pub fn meter(percent: u32, label: &str) -> Html {
    Html::of(&Part::Meter(percent.min(100), label))
}

/// A secret that is shown once, with a button that copies it.
pub fn secret(text: &str) -> Html {
    Html::of(&Part::Secret(text))
}

#[cfg(feature = "social")]
pub fn copy_button(text: &str) -> Html {
    Html::of(&Part::CopyButton(text))
}

#[cfg_attr(not(feature = "media"), expect(dead_code))]
pub fn picture(address: &str, alt: &str) -> Html {
    Html::of(&Part::Picture(address, alt))
}

/// A QR code, or nothing if the text is too long for one.
pub fn qr_code(text: &str) -> Html {
    let Ok(code) = qrcode::QrCode::new(text) else {
        return Html::default();
    };
    let drawn = code.render::<qrcode::render::svg::Color<'_>>().build();
    Html::of(&Part::Qr(
        drawn
            .find("<svg")
            .map_or("", |start| &drawn[start..])
            .to_owned(),
    ))
}

/// A whole number with commas between its thousands: `12,345`.
pub fn number(value: i64) -> String {
    let sign = if value < 0 { "-" } else { "" };
    format!("{sign}{}", with_thousands(value.unsigned_abs()))
}

/// A time or a word, which is not broken over lines.
pub fn short(text: impl Into<Html>) -> Html {
    element("span", "short", text)
}

/// The most that a tool lists at once, and so the most that a tile counts.
pub const MAX_COUNTED: usize = 50;

/// A count that links to what it counts.
pub fn count_tile(address: &str, label: &str, count: usize) -> Html {
    let value = if count >= MAX_COUNTED {
        format!("{MAX_COUNTED}+")
    } else {
        count.to_string()
    };
    link_as("card", address, figure(label, value, ""))
}
