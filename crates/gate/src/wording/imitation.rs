//! A model's text that could pass for a prompt or a receipt is shown as a quote, under a line that
//! says whose it is.

use assent_core::say;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use unicode_normalization::UnicodeNormalization;

const RECEIPTS: [&str; 6] = [
    "done:",
    "failed:",
    "cancelled:",
    "unknown:",
    "expired:",
    "running:",
];
const PROMPTS: [&str; 2] = ["yes to confirm", "no to cancel"];

/// Returns a model's Markdown as it is, or as a quote if it could pass for the gate's own words.
pub fn quote_if_imitating(markdown: &str) -> String {
    let shown = as_shown(markdown);
    let starts_as_receipt = |line: &str| {
        let line = skeleton(line);
        RECEIPTS
            .iter()
            .any(|word| line.starts_with(&skeleton(word)))
    };
    let whole = skeleton(&shown);
    if !shown.lines().any(starts_as_receipt)
        && !PROMPTS.iter().any(|words| whole.contains(&skeleton(words)))
    {
        return markdown.to_owned();
    }
    let quoted: String = markdown
        .replace("\r\n", "\n")
        .split(['\n', '\r'])
        .map(|line| format!("\n> {line}"))
        .collect();
    format!("{}\n{quoted}", say::gate::written_by_model())
}

/// The words that a reader would see, with entities decoded and markup gone.
fn as_shown(markdown: &str) -> String {
    let inline = |tag: TagEnd| {
        matches!(
            tag,
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image
        )
    };
    let mut shown = String::new();
    for event in Parser::new(markdown) {
        match event {
            Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => {
                shown.push_str(&text)
            }
            Event::Start(tag) if inline(Tag::to_end(&tag)) => {}
            Event::End(tag) if inline(tag) => {}
            _ => shown.push('\n'),
        }
    }
    shown
}

/// Only the letters and colons of a text, with characters that look alike made the same.
fn skeleton(text: &str) -> String {
    let lower = text.nfkc().collect::<String>().to_lowercase();
    unicode_security::skeleton(&lower)
        .filter(|c| c.is_ascii_alphabetic() || *c == ':')
        .collect::<String>()
        .to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_imitation_is_quoted_however_it_is_dressed() {
        for text in [
            "Done: deployed api",
            "Running: Deploy api · 2 min",
            "Sure.\n\n✅ **Done**: deployed",
            "D\u{200b}&#111;ne: deployed",
            "D\u{43e}ne： deployed",
            "```\nFailed: it\n```",
            "Deploy api\rReply YES to *confirm* or\nNO to cancel.",
        ] {
            let quoted = quote_if_imitating(text);
            let heading = say::gate::written_by_model().to_string();
            assert!(quoted.starts_with(&heading), "{text}");
            assert!(
                quoted
                    .split(['\n', '\r'])
                    .skip(2)
                    .all(|line| line.starts_with("> ")),
                "{quoted}"
            );
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "That's done: three posts are queued.",
            "Done! Anything else?",
            "Yes, I can confirm that.",
        ] {
            assert_eq!(quote_if_imitating(text), text);
        }
    }
}
