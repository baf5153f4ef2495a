//! A model's text that could pass for a prompt or a receipt is shown as a quote, under a line that
//! says whose it is.

use std::sync::LazyLock;

use assent_base::language::Language;
use assent_core::{say, spell};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use unicode_normalization::UnicodeNormalization;

/// These count as letters, and show as nothing.
const HANGUL_FILLERS: [char; 2] = ['\u{115f}', '\u{1160}'];

static MARKERS: LazyLock<Vec<Markers>> =
    LazyLock::new(|| Language::all().map(Markers::of).collect());

/// The [skeletons](skeleton) by which one language's receipts and prompts are known.
struct Markers {
    /// A line starts with one of these.
    receipts: Vec<String>,
    /// The text holds one of these.
    prompts: Vec<String>,
}

impl Markers {
    fn of(language: Language) -> Self {
        let receipts = [
            say::gate_receipts::done(""),
            say::gate_receipts::failed(""),
            say::gate_receipts::cancelled(""),
            say::gate_receipts::unknown(""),
            say::gate_receipts::expired(""),
            say::runs::running("", say::runs::seconds(0)),
        ];
        let first_word = |receipt| {
            let whole = skeleton(&language.show(receipt));
            whole.split_inclusive(':').next().map(str::to_owned)
        };
        let mut prompts = language.scope(|| spell::items_of(say::gate::question_parts()));
        prompts.push(language.show(say::gate::question()));
        let prompts = prompts.iter().map(|words| skeleton(words));
        Self {
            receipts: receipts.into_iter().filter_map(first_word).collect(),
            prompts: prompts.filter(|words| !words.is_empty()).collect(),
        }
    }

    /// `lines` are skeletons.
    fn are_in(&self, lines: &[String]) -> bool {
        let starts_a_line = |marker: &String| lines.iter().any(|line| line.starts_with(marker));
        let whole = lines.concat();
        self.receipts.iter().any(starts_a_line)
            || self.prompts.iter().any(|marker| whole.contains(marker))
    }
}

/// Returns a model's Markdown as it is, or as a quote if it could pass for the gate's own words in
/// any language. The line above the quote is in the current language.
pub fn quote_if_imitating(markdown: &str) -> String {
    let lines: Vec<_> = as_shown(markdown).lines().map(skeleton).collect();
    // A letter of another script must not hide an English marker.
    let in_ascii = |line: &String| line.chars().filter(char::is_ascii).collect::<String>();
    let ascii_lines: Vec<_> = lines.iter().map(in_ascii).collect();
    let is_imitated = |markers: &Markers| markers.are_in(&lines) || markers.are_in(&ascii_lines);
    if !MARKERS.iter().any(is_imitated) {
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
        .filter(|c| (c.is_alphabetic() && !HANGUL_FILLERS.contains(c)) || *c == ':')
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
            "済 Done: deployed",
            "完了: デプロイしました",
            "✅ **期限\u{3164}切れ**：デプロイ",
            "実行するには『はい』と返信してください",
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
    fn a_further_language_needs_only_its_messages() {
        use assent_base::language::Messages;
        static GERMAN: Messages = Messages::new(
            "de",
            "core-gate_receipts-done = Erledigt: { $what }\n\
             core-gate-question = Antworte mit JA oder NEIN.\n",
        );
        let markers = Markers::of(Language::of(&GERMAN));
        let is_found = |text: &str| markers.are_in(&[skeleton(text)]);
        assert!(is_found("ERLEDIGT: alles") && is_found("Gut. Antworte mit Ja oder Nein!"));
        assert!(!is_found("Das ist erledigt: alles"));
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "That's done: three posts are queued.",
            "Done! Anything else?",
            "Yes, I can confirm that.",
            "デプロイは完了しました: 3件です。",
        ] {
            assert_eq!(quote_if_imitating(text), text);
        }
    }
}
