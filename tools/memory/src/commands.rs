//! `/remember`, `/memory` and `/forget`.

use assent_base::{
    error::Result,
    text::{clip, one_line},
};
use assent_core::tenancy::{Org, Role, name_key};
use assent_gate::{
    Call, firewall, local_time,
    pack::{Command, CommandContext, CommandResponse, WhoMayUse},
    policy,
};
use assent_store::Store;
use serde_json::json;

use crate::{
    add::{self, AddArgs},
    forget::{self, find_forgettable},
    memories::{self, Memory},
    say,
    scope::Scope,
    search,
};

const MAX_LISTED: usize = 20;
/// Past this, a list that would flood the chat shows only how each text starts.
const MAX_LIST_CHARS: usize = 6_000;
const QUOTATION_MARKS: [(char, char); 4] = [('"', '"'), ('“', '”'), ('„', '“'), ('「', '」')];

pub static COMMANDS: &[Command] = &[
    Command {
        name: "remember",
        usage: "[all] TEXT",
        about: say::about_remember,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        works_in_shared_rooms: true,
        run: |context| Box::pin(async { remember(context) }),
    },
    Command {
        name: "memory",
        usage: "[WORDS]",
        about: say::about_memory,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        works_in_shared_rooms: true,
        run: |context| Box::pin(list(context)),
    },
    Command {
        name: "forget",
        usage: "ID",
        about: say::about_forget,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        works_in_shared_rooms: true,
        run: |context| Box::pin(forget(context)),
    },
];

fn remember(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let rest = context.rest;
    let (first, others) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
    let all = name_key(first).trim_end_matches(':') == "all";
    let text = unquoted(if all { others.trim() } else { rest });
    if text.is_empty() {
        return Err(context.wrong_usage());
    }
    if all && context.member().role != Role::Admin {
        return Err(context.refuse(say::all_is_for_admins()));
    }
    let text = text.to_owned();
    Ok(CommandResponse::Call(vec![Call {
        tool: add::NAME.to_owned(),
        args: json!(AddArgs { text, all }),
    }]))
}

/// The text inside one pair of quotation marks that encloses all of it.
fn unquoted(text: &str) -> &str {
    let inside = |(open, close): &(char, char)| {
        let inner = text.strip_prefix(*open)?.strip_suffix(*close)?;
        (!inner.contains(*close)).then_some(inner)
    };
    QUOTATION_MARKS.iter().find_map(inside).unwrap_or(text)
}

async fn list(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let found = search::matching(context.store, context.caller, context.rest).await?;
    if found.is_empty() {
        return Ok(context.say(if context.rest.is_empty() {
            say::nothing_remembered()
        } else {
            say::nothing_matches()
        }));
    }
    let listed = &found[..found.len().min(MAX_LISTED)];
    let chars_each = MAX_LIST_CHARS / listed.len();
    let describe = |memory| describe(context, memory, chars_each);
    let mut paragraphs: Vec<_> = listed.iter().map(describe).collect();
    // An author's words never open the message, where they could pass for a receipt.
    paragraphs.insert(0, context.text(say::remembered_here()));
    if found.len() > listed.len() {
        paragraphs.push(context.text(say::and_more(found.len() - listed.len())));
    }
    paragraphs.push(context.text(say::how_to_forget()));
    Ok(CommandResponse::Say(paragraphs.join("\n\n")))
}

fn describe(context: &CommandContext<'_>, memory: &Memory, max_chars: usize) -> String {
    let member = context.member();
    let whose = match memory.scope {
        Scope::Person(_) => say::your_own(),
        Scope::Room(..) => say::of_this_room(),
        Scope::Org => say::of_the_org(&member.org.name),
    };
    let when = context.write(|| local_time(memory.created_at, member.zone()));
    let text = one_line(&clip(&memory.text, max_chars));
    let author = &memory.author.name;
    context.text(say::listed(&memory.id, &text, whose, author, &when))
}

/// It never shows the text, which may be from another place.
async fn forget(context: &CommandContext<'_>) -> Result<CommandResponse> {
    if context.rest.is_empty() {
        return Err(context.wrong_usage());
    }
    let member = context.member();
    let mut store = context.store;
    let memory = find_forgettable(&mut store, member, context.rest).await?;
    if memory.scope != Scope::Person(member.id) && is_ruled(store, &member.org).await? {
        return Ok(CommandResponse::Call(vec![Call {
            tool: forget::NAME.to_owned(),
            args: json!({ "id": memory.id }),
        }]));
    }
    let mut tx = store.begin().await?;
    memories::remove(&mut tx, member.into(), &memory).await?;
    Ok(context.commit(tx, say::forgotten(&memory.id)))
}

/// Whether a freeze, the firewall or a policy bears on forgetting. The gate must then judge it.
async fn is_ruled(mut store: &Store, org: &Org) -> Result<bool> {
    let rules = firewall::list(&mut store, org.id).await?;
    let policies = policy::list(&mut store, org.id).await?;
    Ok(org.frozen
        || !firewall::permits(&rules, forget::NAME)
        || policies.iter().any(|policy| policy.covers(forget::NAME)))
}
