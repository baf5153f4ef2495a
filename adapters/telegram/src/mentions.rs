//! The people whom a message mentions. Telegram gives the id only of someone who is mentioned by
//! name, and never of one who is mentioned by `@username`.

use assent_adapter::{AccountId, Mention, Profile};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    rich,
    wire::{Message, User},
};

/// Each mention of anyone but the bot.
pub fn of_others(message: &Message, bot: &Profile) -> Vec<Mention> {
    let mut mentions = Vec::new();
    match &message.rich_message {
        Some(blocks) => add_from_blocks(blocks, &mut mentions),
        None => add_from_entities(message, &mut mentions),
    }
    mentions.retain(|mention| match &mention.id {
        Some(id) => *id != bot.account,
        None => !mention.text.eq_ignore_ascii_case(&bot.handle),
    });
    mentions
}

fn add_from_entities(message: &Message, mentions: &mut Vec<Mention>) {
    if message.entities.is_empty() {
        return;
    }
    let units: Vec<u16> = message.text.encode_utf16().collect();
    for entity in message.entities.iter().filter(|it| is_mention(&it.kind)) {
        let end = entity.offset.saturating_add(entity.length);
        if let Some(words) = units.get(entity.offset..end) {
            mentions.push(mention(
                entity.user.as_ref(),
                String::from_utf16_lossy(words),
            ));
        }
    }
}

fn add_from_blocks(node: &Value, mentions: &mut Vec<Mention>) {
    match node {
        _ if node["type"].as_str().is_some_and(is_mention) => {
            let user = User::deserialize(&node["user"]).ok();
            mentions.push(mention(user.as_ref(), rich::text(node, &|_| false)));
        }
        Value::Array(nodes) => nodes.iter().for_each(|it| add_from_blocks(it, mentions)),
        Value::Object(fields) => fields.values().for_each(|it| add_from_blocks(it, mentions)),
        _ => {}
    }
}

fn is_mention(kind: &str) -> bool {
    matches!(kind, "mention" | "text_mention")
}

fn mention(user: Option<&User>, text: String) -> Mention {
    Mention {
        id: user.map(|user| AccountId::new(user.id)),
        name: user.map(User::name),
        text,
    }
}
