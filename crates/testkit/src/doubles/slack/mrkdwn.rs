//! Reads text objects as Slack's clients do.

use assent_contract::Shown;

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

fn unescape(text: &str) -> String {
    text.replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&amp;", "&")
}

/// What a reader sees of a text object of this `kind`, or the error with which Slack refuses it.
pub fn read(kind: &str, source: &str) -> Result<Shown, String> {
    if source.trim().is_empty() || source.encode_utf16().count() > 3000 {
        return Err("invalid_blocks".into());
    }
    if kind == "plain_text" {
        return Ok(Shown {
            text: unescape(source),
            code: Some(String::new()),
            links: Vec::new(),
        });
    }
    let mut shown = Shown::default();
    let mut code = String::new();
    let pieces: Vec<_> = source.split("```").collect();
    for (index, piece) in pieces.iter().enumerate() {
        if index % 2 == 1 && index + 1 < pieces.len() {
            code += piece;
            shown.text += piece.trim_matches('\n');
            continue;
        }
        for line in piece.split_inclusive('\n') {
            inline(line.strip_prefix("> ").unwrap_or(line), &mut shown);
        }
    }
    let visible = |text: &str| unescape(text).replace(['\u{ad}', '\u{200b}'], "");
    Ok(Shown {
        text: visible(&shown.text),
        code: Some(visible(&code)),
        links: shown.links,
    })
}

fn inline(mut rest: &str, shown: &mut Shown) {
    let mut in_word = false;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        let closed = |close: char| {
            rest.split_once(close)
                .filter(|(inner, _)| !inner.is_empty())
        };
        match c {
            '<' if let Some((token, after)) = closed('>') => {
                let (target, label) = token.split_once('|').unwrap_or((token, token));
                shown
                    .links
                    .extend((target != label).then(|| unescape(target)));
                shown.text += label;
                rest = after;
            }
            '`' if !in_word && let Some((inner, after)) = closed('`') => {
                shown.text += inner;
                rest = after;
            }
            '*' | '_' | '~'
                if !in_word
                    && !rest.starts_with(' ')
                    && let Some((inner, after)) = closed(c) =>
            {
                inline(inner, shown);
                rest = after;
            }
            ':' if let Some(after) = rest.strip_prefix("tada:") => {
                shown.text.push('🎉');
                rest = after;
            }
            _ => shown.text.push(c),
        }
        in_word = c.is_alphanumeric() || c == '\u{ad}';
    }
}
