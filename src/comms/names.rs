//! Puts members' names in place of their chat accounts, in what a model is to read.

use std::collections::HashMap;

use assent_adapter::{AccountId, Message, Quote};
use assent_base::error::Result;
use assent_core::tenancy::{BotId, OrgId, account_names::member_names};
use assent_store::Store;

/// How many accounts are looked up at once. The rest keep their platform's names.
const MAX_ACCOUNTS: usize = 128;

/// The members of one org behind some accounts.
pub struct MemberNames {
    looked_up: Vec<AccountId>,
    names: HashMap<AccountId, String>,
}

impl MemberNames {
    pub async fn of(
        store: &Store,
        org: OrgId,
        bot: BotId,
        accounts: Vec<&AccountId>,
    ) -> Result<Self> {
        let mut looked_up = Vec::new();
        for account in accounts {
            if looked_up.len() < MAX_ACCOUNTS && !looked_up.contains(account) {
                looked_up.push(account.clone());
            }
        }
        let names = member_names(store, org, bot, &looked_up).await?;
        Ok(Self { looked_up, names })
    }

    /// Names the members in a quote, and its author if they are one. Any other author chose their
    /// own name, which must not pass for a member's.
    pub fn name_in(&self, quote: &mut Quote) {
        quote.text = self.in_place_of_ids(&quote.text);
        let Some(account) = &quote.account else {
            return;
        };
        if let Some(name) = self.names.get(account) {
            quote.author = Some(name.clone());
        } else if self.looked_up.contains(account) {
            let shown = quote.author.as_deref().unwrap_or("someone");
            quote.author = Some(format!("{shown} (not a member)"));
        }
    }

    /// A message's text, with each mention of a member as `@NAME`.
    pub fn text_of(&self, message: &Message) -> String {
        let mut named = String::new();
        let mut rest = message.text.as_str();
        for mention in message.mentions.iter().filter(|it| !it.text.is_empty()) {
            let name = mention.id.as_ref().and_then(|id| self.names.get(id));
            if let (Some(name), Some(start)) = (name, find_word(rest, &mention.text)) {
                named.extend([&rest[..start], "@", name]);
                rest = &rest[start + mention.text.len()..];
            }
        }
        self.in_place_of_ids(&(named + rest))
    }

    /// Replaces each member's account where a text spells it out: as `@ID`, or after a name as
    /// `(ID)`.
    fn in_place_of_ids(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (account, name) in &self.names {
            let id = account.as_str().trim_start_matches('@');
            text = replace_word(&text, &format!("@{id}"), &format!("@{name}"));
            text = text.replace(&format!(" ({id})"), &format!(" ({name})"));
        }
        text
    }
}

/// The people who wrote these, but for the bot.
pub fn authors<'a>(quotes: impl Iterator<Item = &'a Quote>) -> Vec<&'a AccountId> {
    let of_others = quotes.filter(|quote| !quote.ours);
    of_others.filter_map(|it| it.account.as_ref()).collect()
}

fn replace_word(mut text: &str, word: &str, with: &str) -> String {
    let mut replaced = String::new();
    while let Some(start) = find_word(text, word) {
        replaced.extend([&text[..start], with]);
        text = &text[start + word.len()..];
    }
    replaced + text
}

/// Where `word` first stands by itself, and not as part of a longer one or of an email address.
fn find_word(text: &str, word: &str) -> Option<usize> {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || "_@".contains(c);
    let stands_alone = |start: &usize| {
        !text[..*start].ends_with(is_in_word) && !text[start + word.len()..].starts_with(is_in_word)
    };
    let mut starts = text.match_indices(word).map(|(start, _)| start);
    starts.find(stands_alone)
}
