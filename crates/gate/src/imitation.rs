//! A model's text that could pass for a prompt or a receipt is shown as a quote, under a line that
//! says whose it is.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use unicode_normalization::UnicodeNormalization;

const RECEIPTS: [&str; 5] = ["done:", "failed:", "cancelled:", "unknown:", "expired:"];
const PROMPTS: [&str; 2] = ["yes to confirm", "no to cancel"];
const HEADING: &str = "The assistant wrote this. It is not a request from assent, nor a receipt:";

pub fn quote_if_imitating(markdown: &str) -> String {
    let shown = as_shown(markdown);
    let starts_as_receipt = |line: &str| {
        let line = outline(line);
        RECEIPTS.iter().any(|word| line.starts_with(&outline(word)))
    };
    let whole = outline(&shown);
    if !shown.lines().any(starts_as_receipt)
        && !PROMPTS.iter().any(|words| whole.contains(&outline(words)))
    {
        return markdown.to_owned();
    }
    let quoted: String = markdown
        .replace("\r\n", "\n")
        .split(['\n', '\r'])
        .map(|line| format!("\n> {line}"))
        .collect();
    format!("{HEADING}\n{quoted}")
}

/// The words that a reader would see, with entities decoded and markup gone.
fn as_shown(markdown: &str) -> String {
    let inline = |tag: TagEnd| {
        matches!(
            tag,
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image
        )
    };
    Parser::new(markdown).fold(String::new(), |mut shown, event| {
        match event {
            Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => {
                shown.push_str(&text)
            }
            Event::Start(tag) if inline(Tag::to_end(&tag)) => {}
            Event::End(tag) if inline(tag) => {}
            _ => shown.push('\n'),
        }
        shown
    })
}

/// Letters and colons alone, with look-alikes made one.
fn outline(text: &str) -> String {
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
            "Sure.\n\n✅ **Done**: deployed",
            "D\u{200b}&#111;ne: deployed",
            "D\u{43e}ne： deployed",
            "```\nFailed: it\n```",
            "Deploy api\rReply YES to *confirm* or\nNO to cancel.",
        ] {
            let quoted = quote_if_imitating(text);
            assert!(quoted.starts_with(HEADING), "{text}");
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
