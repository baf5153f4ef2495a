//! Slack's encodings of text, turned back into what a person sees.

use assent_adapter::{AccountId, Mention};
use serde_json::Value;

/// Where blocks and attachments keep words, in the order shown.
const TEXT_FIELDS: [&str; 14] = [
    "pretext",
    "title",
    "title_link",
    "subtitle",
    "text",
    "body",
    "details",
    "output",
    "value",
    "fields",
    "elements",
    "tasks",
    "blocks",
    "footer",
];

/// The emoji that can answer a prompt, for a message that has no blocks to say what its names mean.
const ANSWER_EMOJI: [(&str, &str); 5] = [
    (":+1:", "👍"),
    (":thumbsup:", "👍"),
    (":-1:", "👎"),
    (":thumbsdown:", "👎"),
    (":white_check_mark:", "✅"),
];
/// Slack numbers these from 2.
const SKIN_TONES: [&str; 5] = ["🏻", "🏼", "🏽", "🏾", "🏿"];

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Returns a message's text without its mentions of the account `me`, and whether it had any.
pub fn typed_text(message: &Value, me: &str) -> (String, bool) {
    let source = message["text"].as_str().unwrap_or_default();
    let mut mentioned = false;
    let mut text = decode(source, |target| {
        let mine = target.strip_prefix('@') == Some(me);
        mentioned |= mine;
        mine
    });
    restore_emoji(&message["blocks"], &mut text);
    let text: String = text
        .split_inclusive(char::is_whitespace)
        .map(with_answer_emoji)
        .collect();
    let addressed = source.trim_start().starts_with(&format!("<@{me}"));
    let text = if addressed {
        without_separator(text.trim_start())
    } else {
        &text
    };
    (text.trim().to_owned(), mentioned)
}

/// The mentions in mrkdwn of anyone but the account `me`.
pub fn mentions(source: &str, me: &str) -> Vec<Mention> {
    const SETS: [&str; 4] = ["!here", "!channel", "!everyone", "!subteam^"];
    let mention = |piece: &str| {
        let (token, _) = piece.split_once('>')?;
        let (target, label) = token.split_once('|').unwrap_or((token, ""));
        let id = target.strip_prefix('@');
        let is_set = SETS.iter().any(|set| target.starts_with(set));
        (is_set || id.is_some_and(|id| id != me)).then(|| Mention {
            id: id.map(AccountId::new),
            name: (!label.is_empty()).then(|| readable(label)),
            text: readable(&format!("<{token}>")),
        })
    };
    source.split('<').skip(1).filter_map(mention).collect()
}

/// Drops the comma or colon after an opening mention, but not the colon that opens an emoji's name.
fn without_separator(text: &str) -> &str {
    let first_word = text.split(char::is_whitespace).next().unwrap_or_default();
    let is_emoji = first_word.len() > 2 && first_word.starts_with(':') && first_word.ends_with(':');
    if is_emoji {
        text
    } else {
        text.trim_start_matches([':', ','])
    }
}

/// Only the start of a word is read, since code such as `a[:-1:]` holds no emoji.
fn with_answer_emoji(word: &str) -> String {
    let found = ANSWER_EMOJI
        .iter()
        .find_map(|(name, emoji)| Some((emoji, word.strip_prefix(name)?)));
    let Some((emoji, rest)) = found else {
        return word.to_owned();
    };
    let toned = SKIN_TONES.iter().zip(2..).find_map(|(tone, number)| {
        Some((*tone, rest.strip_prefix(&format!(":skin-tone-{number}:"))?))
    });
    let (tone, rest) = toned.unwrap_or(("", rest));
    format!("{emoji}{tone}{rest}")
}

/// Decodes mrkdwn into what a person sees.
pub fn readable(source: &str) -> String {
    decode(source, |_| false)
}

/// Resolves each `<target|label>` and entity, and leaves out the targets that `hide` picks.
fn decode(source: &str, mut hide: impl FnMut(&str) -> bool) -> String {
    let mut text = String::with_capacity(source.len());
    let mut rest = source;
    while let Some((before, (token, after))) = rest
        .split_once('<')
        .and_then(|(a, b)| Some((a, b.split_once('>')?)))
    {
        text += before;
        rest = after;
        let (target, label) = token.split_once('|').unwrap_or((token, ""));
        if !hide(target) {
            text += &token_text(target, label);
        } else if text.ends_with(' ') {
            rest = rest.strip_prefix(' ').unwrap_or(rest);
        }
    }
    (text + rest)
        .replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&amp;", "&")
}

/// What Slack shows for one `<target|label>`.
fn token_text(target: &str, label: &str) -> String {
    let bare = ["https://", "http://", "mailto:"]
        .iter()
        .find_map(|it| target.strip_prefix(it))
        .unwrap_or(target);
    let head = label
        .split_once('…')
        .map(|(head, _)| head.trim_end_matches('['))
        .filter(|head| !head.is_empty());
    match (target.split_at_checked(1), label) {
        (Some(("!", group)), "") => format!("@{group}"),
        (_, "") => target.to_owned(),
        (Some((sign @ ("@" | "#"), _)), _) => format!("{sign}{label}"),
        (Some(("!", _)), _) => label.to_owned(),
        // Slack made this link itself, from a bare domain, address or number.
        _ if label == bare || label == target || target.starts_with("tel:") => label.to_owned(),
        // Slack shortened a long address that was pasted.
        _ if head.is_some_and(|head| bare.starts_with(head) || target.starts_with(head)) => {
            target.to_owned()
        }
        _ => format!("{label} ({target})"),
    }
}

/// `text` spells 👍 as `:+1:`. The blocks beside it say which character that was.
fn restore_emoji(node: &Value, text: &mut String) {
    for element in items(node) {
        restore_emoji(&element["elements"], text);
        let (Some(name), Some(points)) = (element["name"].as_str(), element["unicode"].as_str())
        else {
            continue;
        };
        let tone = element["skin_tone"]
            .as_u64()
            .map(|tone| format!(":skin-tone-{tone}:"))
            .unwrap_or_default();
        let emoji = points
            .split('-')
            .map(|point| char::from_u32(u32::from_str_radix(point, 16).ok()?));
        if let Some(emoji) = emoji.collect::<Option<String>>() {
            *text = text.replacen(&format!(":{name}:{tone}"), &emoji, 1);
        }
    }
}

/// All that a message shows: an alert keeps its substance in blocks or attachments.
pub fn full_text(message: &Value) -> String {
    let mut lines = block_lines(&message["text"]);
    // But for tables, a person's blocks only repeat their text.
    if message["bot_id"].is_null() {
        lines.extend(tables(&message["blocks"]));
    } else {
        lines.extend(block_lines(&message["blocks"]));
    }
    lines.extend(block_lines(&message["attachments"]));
    lines.extend(
        items(&message["files"])
            .filter_map(|file| Some(format!("[file: {}]", file["name"].as_str()?))),
    );
    lines.dedup();
    lines.join("\n")
}

/// The lines of text in blocks or attachments, without their buttons and menus.
pub fn block_lines(node: &Value) -> Vec<String> {
    let lines = match (node, node["type"].as_str()) {
        (Value::String(text), _) => vec![readable(text)],
        (Value::Array(nodes), _) => nodes.iter().flat_map(block_lines).collect(),
        (_, Some("actions")) => Vec::new(),
        (_, Some("table")) => vec![table(node)],
        (_, Some("rich_text_section" | "rich_text_preformatted" | "rich_text_quote")) => {
            vec![items(&node["elements"]).filter_map(run_text).collect()]
        }
        (Value::Object(_), _) => {
            let lines: Vec<_> = TEXT_FIELDS
                .iter()
                .flat_map(|field| block_lines(&node[field]))
                .collect();
            if lines.is_empty() {
                block_lines(&node["fallback"])
            } else {
                lines
            }
        }
        _ => Vec::new(),
    };
    lines
        .into_iter()
        .filter(|line| !line.trim().is_empty())
        .collect()
}

/// One stretch of rich text, as `text` would spell it.
fn run_text(run: &Value) -> Option<String> {
    let field = |name: &str| run[name].as_str();
    Some(match field("type") {
        Some("user") => format!("@{}", field("user_id")?),
        Some("channel") => format!("#{}", field("channel_id")?),
        Some("emoji") => format!(":{}:", field("name")?),
        _ => field("text").or(field("url"))?.to_owned(),
    })
}

/// The text of each table among these blocks.
pub fn tables(blocks: &Value) -> Vec<String> {
    items(blocks)
        .filter(|block| block["type"] == "table")
        .map(table)
        .collect()
}

/// A line for each row. An empty cell keeps its place, so that the columns still line up.
fn table(block: &Value) -> String {
    let row = |row| {
        let cells: Vec<_> = items(row).map(cell).collect();
        format!("| {} |", cells.join(" | "))
    };
    items(&block["rows"])
        .map(row)
        .collect::<Vec<_>>()
        .join("\n")
}

fn cell(cell: &Value) -> String {
    let text = match (cell["text"].as_str(), &cell["value"]) {
        (Some(text), _) if !text.is_empty() => text.to_owned(),
        (_, Value::Number(number)) => number.to_string(),
        _ => block_lines(cell).join(" "),
    };
    text.replace('\n', " ").replace('|', "\\|")
}
