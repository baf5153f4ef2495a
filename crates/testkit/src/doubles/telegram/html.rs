//! Reads a message's text as Telegram does.

use assent_contract::Shown;

const TAGS: [&str; 8] = ["b", "i", "u", "s", "a", "code", "pre", "blockquote"];

/// A text as Telegram has parsed it.
#[derive(Default)]
pub struct Reading {
    pub shown: Shown,
    /// The text outside code and links, in which Telegram looks for usernames.
    live: String,
}

impl Reading {
    /// `code` says whether the UTF-16 unit at an offset is inside a code entity.
    pub fn plain(text: &str, code: impl Fn(usize) -> bool) -> Result<Self, String> {
        let live = text
            .encode_utf16()
            .enumerate()
            .map(|(at, unit)| if code(at) { b' '.into() } else { unit });
        let live = String::from_utf16_lossy(&live.collect::<Vec<_>>());
        Self {
            shown: Shown {
                text: text.into(),
                ..Shown::default()
            },
            live,
        }
        .checked()
    }

    pub fn html(markup: &str) -> Result<Self, String> {
        if markup.len() > 32_768 {
            return Err("message is too long".into());
        }
        let mut reading = Self::default();
        let mut open = Vec::new();
        let mut entities = 0;
        reading.shown.code = Some(String::new());
        let mut pieces = markup.split('<');
        reading.add(pieces.next().unwrap(), &open);
        for piece in pieces {
            let (tag, text) = piece
                .split_once('>')
                .ok_or("can't parse entities: Unclosed start tag")?;
            if let Some(name) = tag.strip_prefix('/') {
                if open.pop() != Some(name) {
                    return Err("can't parse entities: Unmatched end tag".into());
                }
            } else {
                let name = tag.split(' ').next().unwrap();
                if !TAGS.contains(&name) || open.contains(&name) {
                    return Err("can't parse entities: Unsupported start tag".into());
                }
                reading.shown.links.extend(
                    tag.strip_prefix("a href=")
                        .map(|url| unescape(url.trim_matches('"'))),
                );
                open.push(name);
                entities += 1;
            }
            reading.add(text, &open);
        }
        assert!(
            entities <= 100,
            "Telegram would drop some of the formatting"
        );
        if open.is_empty() {
            reading.checked()
        } else {
            Err("can't parse entities: Can't find end tag".into())
        }
    }

    /// Whether it would notify anyone whom it names.
    pub fn pings(&self) -> bool {
        let username = |(at, _)| {
            !self.live[..at].ends_with(|c: char| c.is_alphanumeric())
                && self.live[at + 1..].starts_with(|c: char| c.is_ascii_alphanumeric())
        };
        self.live.match_indices('@').any(username)
            || self.shown.links.iter().any(|link| link.starts_with("tg:"))
    }

    fn add(&mut self, escaped: &str, open: &[&str]) {
        let text = unescape(escaped);
        self.shown.text += &text;
        self.live += if open.iter().any(|tag| ["a", "code", "pre"].contains(tag)) {
            " "
        } else {
            &text
        };
        if open.contains(&"pre") {
            *self.shown.code.get_or_insert_default() += &text;
        }
    }

    fn checked(self) -> Result<Self, String> {
        match self.shown.text.trim().encode_utf16().count() {
            0 => Err("message text is empty".into()),
            4097.. => Err("message is too long".into()),
            _ => Ok(self),
        }
    }
}

fn unescape(text: &str) -> String {
    text.replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&quot;", "\"")
        .replace("&amp;", "&")
}
