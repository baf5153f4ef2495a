//! Another language's words for times, which its file puts into English ones. So every language has
//! the same limits, and the same questions about a time that could mean two.

mod rule;
mod terms;

use std::{sync::LazyLock, time::Duration};

use assent_base::{clock::parse_duration, language::Language, text::narrow};
use rule::{Rule, SlotWords};
use terms::Term;
use unicode_normalization::UnicodeNormalization;

/// A longer text is no time.
const MAX_CHARS: usize = 60;

static ALL: LazyLock<Vec<Vocabulary>> =
    LazyLock::new(|| Language::others().map(Vocabulary::of).collect());

/// The words that one language has for times.
pub struct Vocabulary {
    rules: Vec<Rule>,
    slot_words: SlotWords,
    /// Words that may be attached to the end of a time, and add nothing to it.
    endings: Vec<String>,
    /// Words that make it doubtful where a time ends, if they run on from it.
    doubts: Vec<String>,
    has_spaces: bool,
}

impl Vocabulary {
    /// Every language's. Each is read for everyone, whatever their own language.
    pub fn all() -> &'static [Self] {
        &ALL
    }

    pub fn of(language: Language) -> Self {
        let rows = language.table("words-times");
        let rule = |(pattern, english): &(String, String)| Rule::new(pattern, english);
        Self {
            rules: rows.iter().map(rule).collect(),
            slot_words: SlotWords::of(language),
            endings: language.list("words-time_endings"),
            doubts: language.list("words-time_doubts"),
            has_spaces: language.has_spaces(),
        }
    }

    /// The English for a time or a schedule, unless it has words that this language does not.
    pub fn to_english(&self, typed: &str) -> Option<String> {
        terms::join(&self.terms(self.without_ending(typed))?)
    }

    /// Reads a length of time that is wholly in this language.
    pub fn duration(&self, typed: &str) -> Option<Duration> {
        let terms = self.terms(typed)?;
        let is_length = |term: &Term| term.is_by_rule && !term.can_end_a_time();
        if !terms.iter().all(is_length) {
            return None;
        }
        parse_duration(&terms::join(&terms)?).ok()
    }

    /// A time without the ending that is attached to it, if one is.
    pub(super) fn without_ending<'a>(&self, time: &'a str) -> &'a str {
        let time = time.trim();
        let stems = self.endings.iter();
        stems
            .filter_map(|ending| time.strip_suffix(ending.as_str()))
            .filter(|stem| !stem.ends_with(char::is_whitespace))
            .find(|stem| self.terms(stem).is_some())
            .unwrap_or(time)
    }

    /// The offsets at which a time that starts the line could end, with no space after it.
    pub(super) fn ends_in(&self, line: &str) -> Vec<usize> {
        if self.has_spaces || line.is_ascii() {
            return Vec::new();
        }
        let is_ascii_word = |c: char| narrow(c).is_ascii_alphanumeric();
        let pairs = line.chars().zip(line.char_indices().skip(1));
        pairs
            .take(MAX_CHARS)
            .filter(|(last, (_, next))| !last.is_whitespace() && !next.is_whitespace())
            .filter(|(last, (_, next))| !(is_ascii_word(*last) && is_ascii_word(*next)))
            .map(|(_, (end, _))| end)
            .filter(|end| self.is_whole_time(&line[..*end]))
            .collect()
    }

    /// The start of `rest`, if it may well be more of the time that is `before` it.
    pub(super) fn sequel<'a>(&self, before: &str, rest: &'a str) -> Option<&'a str> {
        let time = self.without_ending(before);
        let terms = self.terms(time)?;
        let last = terms.last().filter(|last| last.is_by_rule)?;
        let is_attached = !before.ends_with(char::is_whitespace);
        let has_ending = time != before.trim();
        let first_line = rest.lines().next()?;
        if is_attached && let Some(word) = self.doubtful_word(before, first_line) {
            return Some(word);
        }
        let runs_on = is_attached && !has_ending;
        let is_in_days = last.english.ends_with(" days") || last.english.ends_with(" weeks");
        let is_bare_hour = last.english.ends_with(":00") && !time.ends_with(char::is_numeric);
        let starts = first_line.char_indices().take(MAX_CHARS);
        let starts = starts.map(|(at, c)| &first_line[..at + c.len_utf8()]);
        let is_more = |start: &&str| {
            let Some(term) = self.terms(start).and_then(|mut terms| terms.pop()) else {
                return false;
            };
            let is_minutes = term.english.ends_with(" minutes") && !term.can_end_a_time();
            let is_number = term.english.chars().all(|c| c.is_ascii_digit());
            (term.is_time_of_day() && (runs_on || is_in_days))
                || (is_minutes && is_bare_hour && !has_ending)
                || (is_number && runs_on && last.is_time_of_day())
        };
        starts.filter(is_more).last()
    }

    /// The part in `rest` of one of the doubts, if that starts in `before` or just after it.
    fn doubtful_word<'a>(&self, before: &str, rest: &'a str) -> Option<&'a str> {
        self.doubts.iter().find_map(|word| {
            let mut halves = word.char_indices().map(|(at, _)| word.split_at(at));
            // A doubt that starts after an ending is a word of the text.
            let runs_on = self.without_ending(before) == before.trim();
            let (_, tail) = halves.find(|(head, tail)| {
                (runs_on || !head.is_empty()) && before.ends_with(head) && rest.starts_with(tail)
            })?;
            rest.get(..tail.len())
        })
    }

    /// Whether this can be all of a time, when more text is attached to it.
    fn is_whole_time(&self, start: &str) -> bool {
        let time = self.without_ending(start);
        let Some(terms) = self.terms(time) else {
            return false;
        };
        let Some((last, earlier)) = terms.split_last() else {
            return false;
        };
        let is_date =
            |term: &Term| term.english.contains('-') && !term.english.contains(char::is_alphabetic);
        // One character, such as a weekday's, starts too many ordinary words.
        time.chars().count() > 1
            && last.is_by_rule
            && earlier.iter().all(|term| term.is_by_rule || is_date(term))
            && (last.is_time_of_day() || !earlier.iter().any(Term::can_end_a_time))
    }

    /// Puts a text into English from its start, each time by the rule that matches the most.
    fn terms(&self, typed: &str) -> Option<Vec<Term>> {
        if typed.chars().nth(MAX_CHARS).is_some() {
            return None;
        }
        let text = typed.nfkc().collect::<String>().to_lowercase();
        let mut rest = text.trim();
        let mut terms = Vec::new();
        while !rest.is_empty() {
            let (term, after) = self.first_term(rest)?;
            terms.push(term);
            rest = after.trim_start();
        }
        let ends_with_a_joiner = terms.last()?.english.is_empty();
        (!ends_with_a_joiner).then_some(terms)
    }

    fn first_term<'a>(&self, text: &'a str) -> Option<(Term, &'a str)> {
        let is_inside_a_word =
            |rest: &str| self.has_spaces && rest.starts_with(char::is_alphabetic);
        let matches = self.rules.iter();
        let longest = matches
            .filter_map(|rule| rule.apply(text, &self.slot_words))
            .filter(|(_, rest)| !is_inside_a_word(rest))
            .min_by_key(|(_, rest)| rest.len());
        let is_by_rule = longest.is_some();
        let (english, rest) = longest.or_else(|| {
            let rest = text.trim_start_matches(|c: char| c.is_ascii_graphic());
            let as_typed = text.strip_suffix(rest).filter(|it| !it.is_empty())?;
            Some((as_typed.to_owned(), rest))
        })?;
        let term = Term {
            english,
            is_by_rule,
        };
        Some((term, rest))
    }
}

/// The English for what was typed, by each language that has all its words.
pub(super) fn translations(typed: &str) -> impl Iterator<Item = String> {
    // Plain English gains nothing from the rules of a language that has another script.
    let could_apply = move |it: &&Vocabulary| it.has_spaces || !typed.is_ascii();
    let vocabularies = Vocabulary::all().iter().filter(could_apply);
    vocabularies.filter_map(move |vocabulary| vocabulary.to_english(typed))
}
