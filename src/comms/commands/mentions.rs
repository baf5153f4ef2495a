//! Reading a command's arguments around the people that it mentions.

use std::cmp::Reverse;

use assent_adapter::Mention;
use assent_base::text::narrow;
use assent_core::tenancy::Role;

/// What was typed besides the mentions. People choose their own names, and a name such as
/// `Bo Admin` must not pass for a role. So this is `None` unless every mention is found.
pub fn words_besides(typed: &str, mentions: &[Mention]) -> Option<String> {
    let mut longest_first: Vec<_> = mentions.iter().map(|it| plain(&it.text)).collect();
    longest_first.sort_by_key(|text| Reverse(text.len()));
    let mut rest = plain(typed);
    for text in longest_first {
        let (before, after) = rest.split_once(&text).filter(|_| !text.is_empty())?;
        rest = format!("{before} {after}");
    }
    let words = rest.split([' ', ',', ':', '、']);
    let words: Vec<_> = words
        .filter(|word| !["", "@", "and", "&"].contains(word))
        .collect();
    Some(words.join(" "))
}

/// A command's arguments have been narrowed, and a mention's text has not.
fn plain(text: &str) -> String {
    let narrow: String = text.chars().map(narrow).collect();
    narrow.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A name may have spaces, so the last word is a role only if it is spelt like one.
pub fn name_and_role(typed: &str) -> (&str, Option<Role>) {
    if let Some((name, last_word)) = typed.rsplit_once(char::is_whitespace)
        && let Ok(role) = last_word.parse()
    {
        return (name, Some(role));
    }
    (typed, None)
}
