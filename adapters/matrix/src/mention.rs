//! Finds the mentions in a message. Clients write one in the plain body as its label alone, as a
//! Markdown link, or as the full id.

use assent_adapter::{AccountId, Mention};
use matrix_sdk::ruma::{MatrixToUri, OwnedUserId, UserId, matrix_uri::MatrixId};

use crate::event::Event;

/// The message's text without its mention of the bot. `None` if it has none.
pub fn strip(event: &Event, bot: &UserId, display_name: Option<&str>) -> Option<String> {
    let body = event.body();
    let mut spellings = Vec::new();
    if let Some(Pill { address, label, .. }) = pills(event.html()).find(|pill| pill.user == bot) {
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

/// Each mention of anyone but the bot. The client's own list is not used, since it also holds the
/// author of a message that is only replied to.
pub fn of_others(event: &Event, bot: &UserId) -> Vec<Mention> {
    /// A body is searched once for each.
    const MAX_PILLS: usize = 200;
    let body = event.body();
    let mut mentions = Vec::new();
    let mut linked = Vec::new();
    for Pill {
        user,
        address,
        label,
    } in pills(event.html()).take(MAX_PILLS)
    {
        let spellings = [
            format!("[{label}]({address})"),
            user.to_string(),
            label.clone(),
        ];
        let text = spellings.into_iter().find(|it| body.contains(it.as_str()));
        let name = if label == user.as_str() {
            user.localpart()
        } else {
            &label
        };
        mentions.push(mention(&user, name, text.unwrap_or_default()));
        linked.push(user);
    }
    for word in body.split_whitespace().filter(|word| word.starts_with('@')) {
        let word = word.trim_end_matches([',', '.', ':', ';', '?', '!']);
        if let Ok(user) = UserId::parse(word)
            && !linked.contains(&user)
        {
            mentions.push(mention(&user, user.localpart(), word.to_owned()));
        }
    }
    let bot = Some(AccountId::new(bot));
    mentions.retain(|mention| mention.id != bot);
    mentions
}

fn mention(user: &UserId, name: &str, text: String) -> Mention {
    Mention {
        id: Some(AccountId::new(user)),
        name: Some(name.to_owned()),
        text,
    }
}

/// A link to a person, which clients draw as a mention.
struct Pill<'a> {
    user: OwnedUserId,
    address: &'a str,
    label: String,
}

fn pills(html: &str) -> impl Iterator<Item = Pill<'_>> {
    html.split("href=\"").skip(1).filter_map(|link| {
        let (address, rest) = link.split_once('"')?;
        let (label, _) = rest.split_once('>')?.1.split_once("</a>")?;
        let MatrixId::User(user) = MatrixToUri::parse(address).ok()?.id().clone() else {
            return None;
        };
        let label = label
            .replace("&lt;", "<")
            .replace("&gt;", ">")
            .replace("&quot;", "\"")
            .replace("&#39;", "'")
            .replace("&#x27;", "'")
            .replace("&amp;", "&");
        Some(Pill {
            user,
            address,
            label,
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
