//! Looks up people's names. Slack's messages hold only their ids.

use std::collections::HashMap;

use assent_adapter::mention_name;
use futures::future::join_all;

use crate::{accounts, api::Api};

/// How many people are looked up for one message or thread. The rest keep their ids.
const MAX_LOOKUPS: usize = 30;

/// The names of some people, by id.
pub struct Names(HashMap<String, String>);

impl Names {
    /// Looks up these people, as far as Slack tells.
    pub async fn of(api: &Api, people: Vec<&str>) -> Self {
        let mut distinct = Vec::new();
        for id in people {
            if distinct.len() < MAX_LOOKUPS && !distinct.contains(&id) {
                distinct.push(id);
            }
        }
        let lookups: Vec<_> = distinct.into_iter().map(|id| look_up(api, id)).collect();
        Self(join_all(lookups).await.into_iter().flatten().collect())
    }

    pub fn get(&self, id: &str) -> Option<&str> {
        self.0.get(id).map(String::as_str)
    }

    /// Writes each `@ID` as `@Name (ID)`. The id stays, since a tool may need it.
    pub fn added_to(&self, text: &str) -> String {
        let mut pieces = text.split('@');
        let mut named = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (id, rest) = split_word(piece);
            named += &match self.get(id) {
                Some(name) => format!("@{} ({id}){rest}", mention_name(name)),
                None => format!("@{piece}"),
            };
        }
        named
    }
}

/// The people whom a decoded text mentions.
pub fn mentioned_in(text: &str) -> Vec<&str> {
    let words = text.split('@').skip(1).map(|piece| split_word(piece).0);
    words.filter(|word| is_user_id(word)).collect()
}

fn split_word(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric());
    text.split_at(end.unwrap_or(text.len()))
}

fn is_user_id(word: &str) -> bool {
    word.len() > 2 && word.starts_with(['U', 'W']) && !word.contains(char::is_lowercase)
}

async fn look_up(api: &Api, id: &str) -> Option<(String, String)> {
    let user = accounts::user(api, id).await.ok()?;
    Some((id.to_owned(), accounts::name(&user)?.to_owned()))
}
