//! Matrix's HTML, and the content of a message that holds it.

use assent_adapter::{
    Part, Purpose,
    markdown::{Dialect, Style, escape_html},
};
use serde_json::{Value, json};

/// An event holds 65,536 bytes. Encryption adds a third, and the homeserver adds its hashes and
/// signatures.
const MAX_TEXT_BYTES: usize = 40_000;

/// The HTML that Matrix clients show.
pub struct Html;

impl Dialect for Html {
    fn fits(&self, part: &Part) -> bool {
        let in_json = |text: &str| json!(text).to_string().len();
        // An edit holds the plain text twice.
        in_json(&part.markup) + 2 * in_json(&part.plain) <= MAX_TEXT_BYTES
    }

    fn text(&self, text: &str) -> String {
        escape_html(text)
            .replace("  ", "&nbsp;&nbsp;")
            .replace('\n', "<br>")
    }

    fn styled(&self, style: Style, markup: &str) -> String {
        let tag = match style {
            Style::Bold => "strong",
            Style::Italic => "em",
            Style::Strike => "del",
        };
        format!("<{tag}>{markup}</{tag}>")
    }

    fn link(&self, url: &str, label: Option<&str>) -> String {
        format!(
            "<a href=\"{}\">{}</a>",
            escape_html(url),
            self.text(label.unwrap_or(url))
        )
    }

    fn code(&self, code: &str) -> String {
        format!("<code>{}</code>", escape_html(code))
    }

    fn code_block(&self, language: &str, code: &str) -> String {
        let class = if language.is_empty() {
            String::new()
        } else {
            format!(" class=\"language-{language}\"")
        };
        format!("<pre><code{class}>{}</code></pre>", escape_html(code))
    }

    fn quote(&self, markup: &str) -> String {
        format!("<blockquote>{markup}</blockquote>")
    }
}

/// Other bots never answer a notice, but the default push rules mute one, even if it mentions its
/// reader.
pub fn message_type(purpose: Purpose) -> &'static str {
    if purpose.notifies() {
        "m.text"
    } else {
        "m.notice"
    }
}

/// A part as the content of a message of this type. It mentions nobody.
pub fn content(part: &Part, message_type: &str) -> Value {
    let mut content = json!({ "msgtype": message_type, "body": part.plain, "m.mentions": {} });
    // Without HTML, clients keep every space.
    if part.markup != Html.text(&part.plain) {
        content["format"] = json!("org.matrix.custom.html");
        content["formatted_body"] = json!(without_breaks_around_blocks(&part.markup));
    }
    content
}

/// Removes the line breaks next to a block, since it has margins of its own.
fn without_breaks_around_blocks(markup: &str) -> String {
    let mut markup = markup.to_owned();
    for tag in ["pre", "blockquote"] {
        let open = format!("<{tag}>");
        let close = format!("</{tag}>");
        for breaks in ["<br><br>", "<br>"] {
            markup = markup
                .replace(&format!("{breaks}{open}"), &open)
                .replace(&format!("{close}{breaks}"), &close);
        }
    }
    markup
}
