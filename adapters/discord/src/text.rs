//! Discord's encodings of text, turned back into what a person sees.

use assent_adapter::{AccountId, Mention, mention_name};
use serenity::all::UserId;

use crate::wire::{Message, Role, User};

/// Returns a message's text without the bot's mention, and whether it had one. `roles` are those
/// that it mentions. The bot's own has the bot's name, so people often mention it in its place.
pub fn typed_text(message: &Message, me: UserId, roles: &[Role]) -> (String, bool) {
    let source = message.body.content.trim();
    let mut text = source.to_owned();
    let mut mentions = vec![format!("<@{me}>"), format!("<@!{me}>")];
    let own_roles = roles.iter().filter(|role| role.belongs_to(me));
    mentions.extend(own_roles.map(|role| format!("<@&{}>", role.id)));
    for mention in mentions {
        if let Some(rest) = text.strip_prefix(&mention) {
            text = rest.trim_start().trim_start_matches([':', ',']).to_owned();
        }
        text = text
            .replace(&format!(" {mention} "), " ")
            .replace(&mention, "");
    }
    let mentioned = text != source;
    (readable(text.trim(), &message.mentions, roles), mentioned)
}

/// The mentions in a text of anyone but the bot, each as [`readable`] writes it. Discord's own list
/// also holds the author of a message that is only replied to.
pub fn mentions(source: &str, me: UserId, people: &[User], roles: &[Role]) -> Vec<Mention> {
    let mention = |piece: &str| {
        let (token, _) = piece.split_once('>')?;
        let target = token.strip_prefix('@')?;
        let text = readable(&format!("<{token}>"), people, roles);
        if let Some(id) = target.strip_prefix('&') {
            let is_own = |role: &Role| role.id.to_string() == id && role.belongs_to(me);
            return (!roles.iter().any(is_own)).then_some(Mention {
                id: None,
                name: None,
                text,
            });
        }
        let id: UserId = target.trim_start_matches('!').parse().ok()?;
        let person = people.iter().find(|person| person.id == id);
        (id != me).then(|| Mention {
            id: Some(AccountId::new(id)),
            name: person.map(User::name),
            text,
        })
    };
    source.split('<').skip(1).filter_map(mention).collect()
}

/// Writes each `<…>` that Discord draws as a name, an emoji or a link as it is drawn.
pub fn readable(source: &str, people: &[User], roles: &[Role]) -> String {
    let mut pieces = source.split('<');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let drawn = piece
            .split_once('>')
            .and_then(|(token, rest)| Some(token_text(token, people, roles)? + rest));
        text += &drawn.unwrap_or_else(|| format!("<{piece}"));
    }
    text
}

fn token_text(token: &str, people: &[User], roles: &[Role]) -> Option<String> {
    if let Some(id) = token.strip_prefix("@&") {
        let role = roles.iter().find(|role| role.id.to_string() == id)?;
        return Some(format!("@{}", mention_name(role.name.as_ref()?)));
    }
    if let Some(id) = token.strip_prefix("@!").or(token.strip_prefix('@')) {
        let person = people.iter().find(|person| person.id.to_string() == id)?;
        return Some(format!("@{}", mention_name(&person.name())));
    }
    // The brackets only turn a link's preview off.
    if token.starts_with("https://") || token.starts_with("http://") {
        return (!token.contains(char::is_whitespace)).then(|| token.to_owned());
    }
    let (name, id) = token.rsplit_once(':')?;
    id.parse::<u64>().ok()?;
    if name.starts_with('/') {
        return Some(name.to_owned());
    }
    let emoji = name.strip_prefix("a:").or(name.strip_prefix(':'))?;
    Some(format!(":{emoji}:"))
}
