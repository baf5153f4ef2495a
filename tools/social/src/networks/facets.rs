//! The links, mentions and tags in a text, which Bluesky wants marked by their bytes.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use crate::text::{pattern, web_links};

const MAX_TAG_CHARS: usize = 64;

static MARKED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:^|[\s(])(?<marked>@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+|#\w*[\p{Alphabetic}_]\w*)")
});

#[derive(Debug, PartialEq)]
pub enum Facet<'a> {
    Link(&'a str),
    Mention(&'a str),
    Tag(&'a str),
}

pub fn find(text: &str) -> Vec<(Range<usize>, Facet<'_>)> {
    let mut found: Vec<_> = web_links(text)
        .map(|link| (link.start()..link.end(), Facet::Link(link.as_str())))
        .collect();
    for marked in MARKED
        .captures_iter(text)
        .filter_map(|captures| captures.name("marked"))
    {
        let facet = match marked.as_str().split_at_checked(1) {
            Some(("@", handle)) => Facet::Mention(handle),
            Some((_, tag)) if tag.chars().count() <= MAX_TAG_CHARS => Facet::Tag(tag),
            _ => continue,
        };
        if !found
            .iter()
            .any(|(bytes, _)| bytes.contains(&marked.start()))
        {
            found.push((marked.range(), facet));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn facets_are_found_by_their_bytes() {
        assert_eq!(
            find("é @ana.test, see https://example.org/a#b. #1 #été a@b.org"),
            [
                (18..41, Facet::Link("https://example.org/a#b")),
                (3..12, Facet::Mention("ana.test")),
                (46..52, Facet::Tag("été"))
            ]
        );
    }
}
