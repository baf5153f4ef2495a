//! Takes thinking and tool calls out of a model's text, as that streams in.
//!
//! A server that does not know its model's markup passes it on as text. None of it may be shown,
//! even in a draft. A tag in Markdown code or among the words of a sentence is left alone, since an
//! answer may be about it.

/// A stretch of text that is not for the reader.
struct Markup {
    opens: &'static str,
    /// `None` if it runs to the end of the text.
    closes: Option<&'static str>,
    is_thinking: bool,
}

const fn thinking(opens: &'static str, closes: &'static str) -> Markup {
    Markup {
        opens,
        closes: Some(closes),
        is_thinking: true,
    }
}

const fn call(opens: &'static str, closes: Option<&'static str>) -> Markup {
    Markup {
        opens,
        closes,
        is_thinking: false,
    }
}

const MARKUP: [Markup; 13] = [
    thinking("<think>", END_OF_THINKING),
    thinking("<thinking>", "</thinking>"),
    thinking("<thought>", "</thought>"),
    thinking("[THINK]", "[/THINK]"),
    call("<tool_call>", Some("</tool_call>")),
    call("<function=", Some("</function>")),
    call("<function_calls>", Some("</function_calls>")),
    call("<minimax:tool_call>", Some("</minimax:tool_call>")),
    call("<|tool_calls_section_begin|>", None),
    call("<｜tool▁calls▁begin｜>", None),
    call("<｜DSML｜", None),
    call("<|python_tag|>", None),
    call("[TOOL_CALLS]", None),
];
/// It may come without its opening tag, and then ends thinking that began with the text.
const END_OF_THINKING: &str = "</think>";
const FENCE: &str = "```";
/// How a reply starts that may turn out to be nothing but a tool call in JSON.
const JSON_STARTS: [&str; 4] = ["{", "[{", "```json", "```\n{"];

/// A model's text, sorted by what it is.
#[derive(Default)]
pub struct SortedText {
    pub shown: String,
    pub thinking: String,
    /// Each tool call as it was written, with its opening tag.
    pub calls: Vec<String>,
}

/// What may be expected of the model that writes a text.
#[derive(Clone, Copy, Default)]
pub struct Habits {
    /// Its server parses its markup reliably, so a tag in the middle of a line is a quotation.
    pub is_parsed: bool,
    /// Its prompt already holds `<think>`, so it writes only the end tag.
    pub thinks_unmarked: bool,
}

/// Sorts a text that comes in pieces, in time proportional to its length.
#[derive(Default)]
pub struct InlineText {
    habits: Habits,
    sorted: SortedText,
    /// The end of the text so far, which may be the start of a tag.
    undecided: String,
    inside: Option<&'static Markup>,
    is_in_fence: bool,
    is_in_span: bool,
    has_thought: bool,
    /// How much of the shown text is in the draft.
    drafted: usize,
}

impl InlineText {
    pub fn new(habits: Habits) -> Self {
        Self {
            habits,
            ..Self::default()
        }
    }

    pub fn push(&mut self, more: &str) {
        let mut text = std::mem::take(&mut self.undecided);
        text.push_str(more);
        let mut rest = text.as_str();
        while let Some(used) = self.step(rest) {
            rest = &rest[used..];
        }
        self.undecided = rest.to_owned();
    }

    /// Whether all the text so far may yet turn out to be thinking.
    pub fn may_be_thinking(&self) -> bool {
        self.habits.thinks_unmarked && !self.has_thought
    }

    /// The thinking has come in a field of its own, so the text holds none that is unmarked.
    pub fn note_separate_thinking(&mut self) {
        self.habits.thinks_unmarked = false;
    }

    /// Brings `draft`, which starts empty, up to what can safely be shown so far. Returns whether
    /// it changed.
    pub fn update_draft(&mut self, draft: &mut String) -> bool {
        let shown = self.sorted.shown.as_str();
        let start = shown.trim_start();
        let may_be_call = |opening: &&str| start.starts_with(opening) || opening.starts_with(start);
        let showable = if JSON_STARTS.iter().any(may_be_call) {
            ""
        } else {
            shown
        };
        let added = showable.get(self.drafted..).unwrap_or_default();
        let has_changed = draft.len() != self.drafted || !added.is_empty();
        draft.truncate(self.drafted);
        draft.push_str(added);
        self.drafted = draft.len();
        has_changed
    }

    pub fn finish(mut self) -> SortedText {
        let rest = std::mem::take(&mut self.undecided);
        self.current().push_str(&rest);
        self.sorted
    }

    /// Sorts the start of `text`, and returns its length. `None` if that needs more text.
    fn step(&mut self, text: &str) -> Option<usize> {
        let first = text.chars().next()?;
        let outcome = match self.inside {
            Some(markup) => self.look_for_end(markup, text),
            None if first == '`' => self.look_at_backticks(text),
            None if first == '<' && self.may_be_thinking() => self.look_for_start(text),
            None if self.is_in_fence || self.is_in_span => Look::Absent,
            None => self.look_for_start(text),
        };
        match outcome {
            Look::Found(length) => return Some(length),
            Look::Undecided => return None,
            Look::Absent => {}
        }
        if first == '\n' {
            self.is_in_span = false;
        }
        let is_gap = self.inside.is_none() && self.has_thought && self.sorted.shown.is_empty();
        if !(is_gap && first.is_whitespace()) {
            self.current().push(first);
        }
        Some(first.len_utf8())
    }

    fn look_for_end(&mut self, markup: &Markup, text: &str) -> Look {
        let outcome = markup.closes.map_or(Look::Absent, |tag| look(text, tag));
        if let Look::Found(_) = outcome {
            self.inside = None;
            self.has_thought |= markup.is_thinking;
        }
        outcome
    }

    fn look_at_backticks(&mut self, text: &str) -> Look {
        let outcome = look(text, FENCE);
        match outcome {
            Look::Found(_) => {
                self.is_in_fence = !self.is_in_fence;
                self.sorted.shown.push_str(FENCE);
            }
            Look::Absent => self.is_in_span = !self.is_in_span,
            Look::Undecided => {}
        }
        outcome
    }

    fn look_for_start(&mut self, text: &str) -> Look {
        if !text.starts_with(['<', '[']) {
            return Look::Absent;
        }
        let mut outcome = self.look_for_tag(text, END_OF_THINKING);
        if let Look::Found(_) = outcome {
            let thought = std::mem::take(&mut self.sorted.shown);
            self.sorted.thinking.push_str(&thought);
            self.drafted = 0;
            self.is_in_fence = false;
            self.is_in_span = false;
            self.has_thought = true;
            return outcome;
        }
        if self.is_in_fence || self.is_in_span {
            return outcome;
        }
        for markup in &MARKUP {
            match self.look_for_tag(text, markup.opens) {
                Look::Absent => {}
                Look::Undecided => outcome = Look::Undecided,
                found @ Look::Found(_) => {
                    self.inside = Some(markup);
                    if !markup.is_thinking {
                        self.sorted.calls.push(markup.opens.to_owned());
                    }
                    return found;
                }
            }
        }
        outcome
    }

    /// Like [`look`], but a tag that is quoted, or stands between words, is absent.
    fn look_for_tag(&self, text: &str, tag: &str) -> Look {
        let outcome = look(text, tag);
        let before = self.sorted.shown.chars().next_back().unwrap_or('\n');
        if before == '\n' || !matches!(outcome, Look::Found(_)) {
            return outcome;
        }
        if self.habits.is_parsed {
            return Look::Absent;
        }
        match text[tag.len()..].chars().next() {
            _ if !" (\"'".contains(before) => outcome,
            None => Look::Undecided,
            Some(after) if " ,.:;)\"'".contains(after) => Look::Absent,
            Some(_) => outcome,
        }
    }

    /// Where text goes at this point.
    fn current(&mut self) -> &mut String {
        match (self.inside, self.sorted.calls.last_mut()) {
            (Some(markup), _) if markup.is_thinking => &mut self.sorted.thinking,
            (Some(_), Some(call)) => call,
            _ => &mut self.sorted.shown,
        }
    }
}

/// Whether a text starts with a tag.
enum Look {
    /// It does, and the tag is this long.
    Found(usize),
    /// The text is too short to tell.
    Undecided,
    Absent,
}

fn look(text: &str, tag: &str) -> Look {
    if text.starts_with(tag) {
        Look::Found(tag.len())
    } else if tag.starts_with(text) {
        Look::Undecided
    } else {
        Look::Absent
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Streams a text a character at a time, and returns it sorted, with every draft.
    fn streamed(text: &str) -> (SortedText, String) {
        let mut inline = InlineText::default();
        let mut draft = String::new();
        let mut drafts = String::new();
        for character in text.chars() {
            inline.push(&character.to_string());
            inline.update_draft(&mut draft);
            drafts.push_str(&draft);
        }
        let mut whole = InlineText::default();
        whole.push(text);
        let sorted = inline.finish();
        assert_eq!(whole.finish().shown, sorted.shown);
        (sorted, drafts)
    }

    #[test]
    fn thinking_and_calls_are_in_no_draft() {
        for (text, shown) in [
            ("<think>\nXX `\n</think>\n\nAll is wëll.", "All is wëll."),
            ("[THINK]XX[/THINK]Fine", "Fine"),
            ("<think>XX, and never ends", ""),
            (
                "Looking.<tool_call>{XX}</tool_call> Done.",
                "Looking. Done.",
            ),
            ("[TOOL_CALLS]XX[ARGS]{}", ""),
            ("<｜tool▁calls▁begin｜>XX", ""),
        ] {
            let (sorted, drafts) = streamed(text);
            assert_eq!(sorted.shown, shown);
            assert!(!drafts.contains(['X', '<', '[']), "{drafts}");
        }
    }

    #[test]
    fn an_end_tag_alone_ends_thinking_that_began_with_the_text() {
        let (sorted, _) = streamed("Let me see.\n</think>\n\nFine.");
        assert_eq!(
            (&*sorted.thinking, &*sorted.shown),
            ("Let me see.\n", "Fine.")
        );
    }

    #[test]
    fn tags_in_code_and_lookalikes_are_text() {
        for text in [
            "Qwen writes `<think>` and `</think>`.",
            "So:\n```xml\n<tool_call>\n</think>\n```\nSee?",
            "Qwen emits a <think> tag, then (</think>), then <tool_call>.",
            "a < b, <thin ice>, [TOOL], and <thi",
        ] {
            assert_eq!(streamed(text).0.shown, text);
        }
    }

    fn shown(habits: Habits, text: &str) -> String {
        let mut inline = InlineText::new(habits);
        inline.push(text);
        inline.finish().shown
    }

    #[test]
    fn code_left_open_in_unmarked_thinking_does_not_hide_its_end() {
        let habits = Habits {
            thinks_unmarked: true,
            ..Habits::default()
        };
        assert_eq!(shown(habits, "Maybe ```sh\nls\n</think>\nFine."), "Fine.");
    }

    #[test]
    fn a_hosted_model_may_quote_a_call() {
        let habits = Habits {
            is_parsed: true,
            ..Habits::default()
        };
        let text = r#"The log says <tool_call>{"name": "restart"}</tool_call>"#;
        assert_eq!(shown(habits, text), text);
    }

    #[test]
    fn a_reply_that_starts_as_json_has_no_draft() {
        for text in [r#" {"name": "status"}"#, "```json\n{}\n```"] {
            let (sorted, drafts) = streamed(text);
            assert_eq!((&*sorted.shown, &*drafts), (text, ""));
        }
    }
}
