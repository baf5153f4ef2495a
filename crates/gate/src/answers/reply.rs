//! Whether a whole message is a YES or a NO. Anything in doubt is neither.

use std::time::Duration;

use assent_adapter::Verdict;
use assent_base::{clock::parse_duration, text::clip};
use assent_core::time::Vocabulary;
use unicode_normalization::UnicodeNormalization;

use super::translation;
use crate::{action::ActionId, ledger::stop_marks::Stop};

const YES: &[&str] = &["yes", "confirm", "approve"];
const NO: &[&str] = &["no", "cancel", "stop"];
const CASUAL_YES: &[&str] = &["y", "yep", "yeah", "ok", "okay", "lgtm", "👍", "✅"];
const CASUAL_YES_PHRASES: &[[&str; 2]] = &[["go", "ahead"], ["do", "it"]];
const CASUAL_NO: &[&str] = &["n", "nope", "👎"];
const COURTESIES: &[&str] = &["please", "thanks"];
/// The longest that an answer can be, not counting its reason.
const MAX_BYTES: usize = 200;
/// The reason that is given with a NO is cut to this length.
pub const MAX_REASON_CHARS: usize = 1000;

/// A message, or a press of a button, that is a YES or a NO.
#[derive(Clone, Debug, PartialEq)]
pub struct ParsedAnswer {
    pub verdict: Verdict,
    /// The action that it names, if it names one.
    pub action: Option<ActionId>,
    /// The numbers of the steps that a YES is for. It is for all of them if it names none.
    pub steps: Vec<usize>,
    /// What follows `no:`.
    pub reason: Option<String>,
    /// It is a word that people also say to each other, such as `ok`, so it counts only when it is
    /// surely meant for the bot.
    pub casual: bool,
    /// It is `stop` or `stop now`, which also cancels what is running.
    pub stop: Option<Stop>,
    /// For how long a YES is also to cover further calls, as in `yes for 30m`.
    pub standing: Option<Duration>,
}

impl ParsedAnswer {
    /// An answer to every step, with no reason.
    pub fn plain(verdict: Verdict, action: Option<ActionId>) -> Self {
        Self {
            verdict,
            action,
            steps: Vec::new(),
            reason: None,
            casual: false,
            stop: None,
            standing: None,
        }
    }

    /// Returns `None` unless the whole text is an answer.
    pub fn parse(text: &str) -> Option<Self> {
        let (answer, reason) = match text.split_once([':', '：']) {
            Some((answer, reason)) => (answer, Some(reason)),
            None => (text, None),
        };
        let words = words(answer)?;
        if reason.is_none() && words == ["stop", "now"] {
            return Some(Self {
                stop: Some(Stop::Now),
                ..Self::plain(Verdict::No, None)
            });
        }
        if reason.is_none() && CASUAL_YES_PHRASES.iter().any(|phrase| words == phrase) {
            return Some(Self {
                casual: true,
                ..Self::plain(Verdict::Yes, None)
            });
        }
        let (first, rest) = words.split_first()?;
        let is = |list: &[&str]| list.contains(&first.as_str());
        let verdict = if is(YES) || is(CASUAL_YES) {
            Verdict::Yes
        } else if is(NO) || is(CASUAL_NO) {
            Verdict::No
        } else {
            return None;
        };
        let casual = !is(YES) && !is(NO);
        let action = rest.first().and_then(|word| word.parse().ok());
        let after_id = if action.is_some() { &rest[1..] } else { rest };
        let standing = standing_time(after_id).filter(|_| verdict == Verdict::Yes);
        let steps = match after_id {
            _ if standing.is_some() => Vec::new(),
            [all] if all == "all" && verdict == Verdict::Yes => Vec::new(),
            words => step_numbers(words)?,
        };

        let fits = match verdict {
            _ if casual => rest.is_empty() && reason.is_none(),
            Verdict::Yes => reason.is_none(),
            Verdict::No => steps.is_empty() && (reason.is_none() || first == "no"),
        };
        let reason = reason
            .map(str::trim)
            .filter(|reason| !reason.is_empty())
            .map(|reason| clip(reason, MAX_REASON_CHARS));
        let stop = (words == ["stop"]).then_some(Stop::LaterSteps);
        fits.then_some(Self {
            verdict,
            action,
            steps,
            reason,
            casual,
            stop,
            standing,
        })
    }
}

/// Reads words such as `for 30m`, `for 30 minutes` and `for an hour`, or a length of time in another
/// language, which may need no word for `for`.
fn standing_time(words: &[String]) -> Option<Duration> {
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let time = match words[..] {
        ["for", "a" | "an" | "one", unit] => format!("1 {unit}"),
        ["for", ref time @ ..] => time.join(" "),
        _ => return translated_time(&words.join(" ")),
    };
    parse_duration(&time)
        .ok()
        .or_else(|| translated_time(&time))
}

fn translated_time(typed: &str) -> Option<Duration> {
    if typed.is_empty() {
        return None;
    }
    Vocabulary::all().iter().find_map(|it| it.duration(typed))
}

/// Reads words such as `3` and `1-5`. A phone may make that dash a longer one.
fn step_numbers(words: &[String]) -> Option<Vec<usize>> {
    let number = |digits: &str| {
        let number: u8 = digits.parse().ok()?;
        (!digits.starts_with('+')).then_some(usize::from(number))
    };
    let mut numbers = Vec::new();
    for word in words {
        let (first, last) = word.split_once(['-', '–']).unwrap_or((word, word));
        let range = number(first)?..=number(last)?;
        if range.is_empty() {
            return None;
        }
        numbers.extend(range);
    }
    Some(numbers)
}

/// The words of an answer, normalised and without courtesies.
fn words(answer: &str) -> Option<Vec<String>> {
    if answer.len() > MAX_BYTES {
        return None;
    }
    let is_emoji_variant = |c: &char| matches!(c, '\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}');
    let text = answer
        .nfkc()
        .filter(|c| !is_emoji_variant(c))
        .collect::<String>()
        .to_lowercase();
    // "yes..." is not a YES.
    if text.contains("..") {
        return None;
    }
    let english = translation::in_english(&split(&text));
    let mut words = split(&english);
    words.retain(|word| !COURTESIES.contains(word));
    Some(words.into_iter().map(str::to_owned).collect())
}

fn split(text: &str) -> Vec<&str> {
    let words = text.split(|c: char| c.is_whitespace() || c == ',' || c == '、');
    let words = words.map(|word| word.trim_end_matches(['.', '!', '。']));
    words.filter(|word| !word.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<(Verdict, bool)> {
        ParsedAnswer::parse(text).map(|reply| (reply.verdict, reply.casual))
    }

    #[test]
    fn an_answer_is_read_as_people_type_it() {
        for text in [
            "yes",
            " Yes! ",
            "ＹＥＳ",
            "yes, please",
            "Please confirm.",
            "Approve. Thanks!",
            "はい、お願いします。",
            "承認お願いします",
            "yes\r\n",
        ] {
            assert_eq!(read(text), Some((Verdict::Yes, false)), "{text}");
        }
        for text in ["NO", "no thanks", "Cancel!", "stop", "いいえ", "ｷｬﾝｾﾙ"] {
            assert_eq!(read(text), Some((Verdict::No, false)), "{text}");
        }
        for text in [
            "ok",
            "Y",
            "yeah!",
            "LGTM",
            "Go ahead.",
            "do it, please",
            "👍🏽",
            "✅\u{fe0f}",
        ] {
            assert_eq!(read(text), Some((Verdict::Yes, true)), "{text}");
        }
        assert_eq!(read("nope"), Some((Verdict::No, true)));
    }

    #[test]
    fn anything_in_doubt_is_no_answer() {
        let doubtful = [
            "yes, but tomorrow",
            "ok?",
            "yes?",
            "yes...",
            "yes no",
            "yes: later",
            "> yes",
            "\"yes\"",
            "ok 2",
        ];
        let others = [
            "no 2",
            "no all",
            "ok all",
            "yes 3-1",
            "yes 1-",
            "yes 1-99999999999",
            "do it tomorrow",
            "go ahead: later",
            "お願いします",
            "stop: that is wrong",
            "yes tomorrow",
            "yes 1.5",
            "yes +1",
            "yes 9:30",
            "please",
            "",
            "y\u{200b}es",
        ];
        for text in doubtful.iter().chain(&others) {
            assert_eq!(read(text), None, "{text}");
        }
    }

    #[test]
    fn japanese_has_each_form_of_an_answer() {
        for (japanese, english) in [
            ("はい、30分間", "yes for 30m"),
            ("はい１時間お願いします", "yes for 1h"),
            ("yes for ３０分", "yes for 30m"),
            ("はい k7mq2xw9ab 1、3", "yes k7mq2xw9ab 1,3"),
            ("はい、すべて", "yes all"),
            ("いいえ：時間外", "no: 時間外"),
            ("中止", "stop"),
            ("今すぐ中止！", "stop now"),
        ] {
            let meant = ParsedAnswer::parse(english).unwrap();
            assert_eq!(ParsedAnswer::parse(japanese), Some(meant), "{japanese}");
        }
        for text in [
            "はい、10分後",
            "はい 9時",
            "はい、30分ごと",
            "はいはい",
            "承認しない",
            "はい？",
            "yes 30m",
        ] {
            assert_eq!(read(text), None, "{text}");
        }
    }

    #[test]
    fn an_answer_may_name_its_action_its_steps_or_its_reason() {
        let id = Some("k7mq2xw9ab".parse().unwrap());
        let yes = ParsedAnswer::parse("YES K7MQ2XW9AB 1, 3").unwrap();
        assert_eq!((yes.action, yes.steps), (id, vec![1, 3]));
        let no = ParsedAnswer::parse("No k7mq2xw9ab: Wrong region: EU").unwrap();
        assert_eq!(
            (no.verdict, no.action, no.reason.as_deref()),
            (Verdict::No, id, Some("Wrong region: EU"))
        );
        let steps = ["yes all", "yes 1-3, 5", "yes 2–3"]
            .map(|text| ParsedAnswer::parse(text).unwrap().steps);
        assert_eq!(steps, [vec![], vec![1, 2, 3, 5], vec![2, 3]]);
        let stops =
            ["Stop!", "stop now, please", "no"].map(|text| ParsedAnswer::parse(text).unwrap().stop);
        assert_eq!(stops, [Some(Stop::LaterSteps), Some(Stop::Now), None]);
    }
}
