//! Finds the bot's name in a message. Clients write a mention in the plain body as its label alone,
//! as a Markdown link, or as the full id.

use matrix_sdk::ruma::{MatrixToUri, UserId, matrix_uri::MatrixId};

use crate::event::Event;

/// The message's text without its mention of the bot. `None` if it has none.
pub fn strip(event: &Event, bot: &UserId, display_name: Option<&str>) -> Option<String> {
    let body = event.body();
    let mut spellings = Vec::new();
    if let Some((address, label)) = pill(event.html(), bot) {
        spellings.extend([format!("[{label}]({address})"), format!("@{label}"), label]);
    }
    spellings.extend([bot.to_string(), format!("@{}", bot.localpart())]);
    if let Some(name) = display_name.filter(|_| is_listed(event, bot)) {
        spellings.push(format!("@{name}"));
        // Anywhere else in a reply to the bot, its name is a word like any other.
        spellings.extend(body.starts_with(name).then(|| name.to_owned()));
    }
    spellings
        .iter()
        .find_map(|spelling| without(body, spelling))
}

/// The sender's client says that the message is meant for the bot. It also says so of every reply
/// to the bot.
pub fn is_listed(event: &Event, bot: &UserId) -> bool {
    event.content()["m.mentions"]["user_ids"]
        .as_array()
        .is_some_and(|ids| ids.iter().any(|id| id == bot.as_str()))
}

/// The address and label of a link to the bot.
fn pill<'a>(html: &'a str, bot: &UserId) -> Option<(&'a str, String)> {
    html.split("href=\"").skip(1).find_map(|link| {
        let (address, rest) = link.split_once('"')?;
        let (label, _) = rest.split_once('>')?.1.split_once("</a>")?;
        let to_bot =
            matches!(MatrixToUri::parse(address).ok()?.id(), MatrixId::User(user) if user == bot);
        to_bot.then(|| {
            (
                address,
                label
                    .replace("&lt;", "<")
                    .replace("&gt;", ">")
                    .replace("&amp;", "&"),
            )
        })
    })
}

/// Removes the first `name` that stands as a word of its own, and the colon or comma after it.
fn without(body: &str, name: &str) -> Option<String> {
    let in_a_name = |c: char| c.is_ascii_alphanumeric() || "_-@".contains(c);
    let folded = body.to_ascii_lowercase();
    folded
        .match_indices(&name.to_ascii_lowercase())
        .filter(|_| !name.is_empty())
        .find_map(|(at, _)| {
            let before = body.get(..at)?;
            let after = body.get(at + name.len()..)?;
            // `@assent:elsewhere.org` is someone else.
            let goes_on = after
                .strip_prefix([':', '.'])
                .unwrap_or(after)
                .starts_with(in_a_name);
            let rest = after
                .strip_prefix([':', ','])
                .unwrap_or(after)
                .trim_start_matches(' ');
            (!before.ends_with(in_a_name) && !goes_on).then(|| format!("{before}{rest}"))
        })
}
