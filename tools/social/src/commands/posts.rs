//! The commands that write, list and change posts.

use assent_base::error::Result;
use assent_core::spell;
use assent_gate::pack::{CommandContext, CommandResponse};
use serde_json::{Value, json};

use super::{
    support::{call, first_word, id_and_rest, read},
    views,
};
use crate::{
    channels, say,
    tools::{
        names,
        read_posts::{PostDetails, PostList},
        results::OffsetTime,
        schedule_post::PostType,
    },
    when::{self, When},
};

const LISTED: usize = 10;
const RECENT: usize = 3;

/// The channels after a leading `to`, and the rest. `None` stands for the org's only channel.
async fn named_channels<'a>(
    context: &CommandContext<'a>,
) -> Result<(Vec<Option<String>>, &'a str)> {
    let mut store = context.store;
    let org = context.caller.org();
    let all = channels::all(&mut store, org).await?;
    let (word, after) = first_word(context.rest);
    let mut has_names = word.eq_ignore_ascii_case("to");
    // A draft's text may come first, and may open with "To our customers".
    if word == "To" && context.name == "draft" && all.len() == 1 {
        let (name, _) = first_word(after);
        has_names = name == "all" || channels::find(&mut store, org, name).await.is_ok();
    }
    if !has_names {
        let [first, _, ..] = &all[..] else {
            return Ok((vec![None], context.rest));
        };
        // The channels are named only where they could be listed.
        let listing = context.chat.read(names::INTEGRATION_LIST, json!({})).await;
        if listing.is_err() {
            return Err(context.wrong_usage());
        }
        let names: Vec<_> = all.iter().map(|channel| channel.typed_name()).collect();
        let reason =
            say::commands::say_where(context.name, &first.typed_name(), spell::list(&names));
        return Err(context.refuse(reason));
    }

    let (mut names, rest) = comma_separated(after);
    if matches!(&names[..], [only] if only.eq_ignore_ascii_case("all")) && !all.is_empty() {
        let enabled = all.iter().filter(|channel| !channel.disabled);
        names = enabled.map(|channel| channel.id.to_string()).collect();
    }
    if names.is_empty() {
        return Err(context.wrong_usage());
    }
    Ok((names.into_iter().map(Some).collect(), rest))
}

/// Splits `a,b, c Hello` into its leading list and the rest.
fn comma_separated(mut text: &str) -> (Vec<String>, &str) {
    let mut names = Vec::new();
    loop {
        let (word, rest) = first_word(text);
        names.extend(
            word.split(',')
                .filter(|name| !name.is_empty())
                .map(str::to_owned),
        );
        if !word.ends_with(',') {
            return (names, rest);
        }
        text = rest;
    }
}

/// The `postsAndComments` of a thread, with the message's pictures on the first item.
async fn thread_items(context: &CommandContext<'_>, text: &str) -> Result<Vec<Value>> {
    let files = context.chat.receive_files().await?;
    if text.is_empty() && files.is_empty() {
        return Err(context.wrong_usage());
    }
    // Phones turn three hyphens into dashes as they are typed.
    let is_divider = |line: &&str| matches!(line.trim(), "---" | "—-" | "—");
    let lines: Vec<_> = text.lines().collect();
    let mut items: Vec<_> = lines
        .split(is_divider)
        .map(|lines| json!({ "content": lines.join("\n") }))
        .collect();
    if let Some(first) = items.first_mut()
        && !files.is_empty()
    {
        first["attachments"] = files.iter().map(|file| file.id.to_string()).collect();
    }
    Ok(items)
}

async fn schedule(
    context: &CommandContext<'_>,
    channels: Vec<Option<String>>,
    post_type: PostType,
    date: Option<&str>,
    text: &str,
) -> Result<CommandResponse> {
    let items = thread_items(context, text).await?;
    let mut entries = Vec::new();
    for channel in channels {
        entries.push(json!({
            "integrationId": channel,
            "type": post_type,
            "date": date,
            "postsAndComments": items,
        }));
    }
    Ok(call(names::SCHEDULE_POST, json!({ "socialPost": entries })))
}

async fn list_posts(context: &CommandContext<'_>, state: &str, limit: usize) -> Result<PostList> {
    let args = json!({ "state": state, "limit": limit });
    read(context, names::LIST_POSTS, args).await
}

async fn get_post(context: &CommandContext<'_>, id: &str) -> Result<PostDetails> {
    read(context, names::GET_POST, json!({ "id": id })).await
}

pub async fn post(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let (channels, rest) = named_channels(context).await?;
    let now = context.store.clock().now();
    let (word, after) = first_word(rest);
    let (date, text) = match when::split(rest, now, context.member().zone()) {
        Some((date, text)) => {
            when::refuse_sequel(rest, text)?;
            (date, text)
        }
        None if word.eq_ignore_ascii_case("next") => {
            // The "next" of "next week" is not the next free slot.
            when::refuse_sequel(rest, rest.trim())?;
            (word, after)
        }
        None => return Err(context.refuse(say::commands::say_when())),
    };
    schedule(context, channels, PostType::Schedule, Some(date), text).await
}

pub async fn draft(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let (channels, rest) = named_channels(context).await?;
    let now = context.store.clock().now();
    let zone = context.member().zone();
    // A draft needs no time, so "Friday deals" and "Now open" are text.
    if let Some((date, text)) = when::split(rest, now, zone)
        && matches!(When::parse(date, now, zone), Ok(When::At(_)))
    {
        when::refuse_sequel(rest, text)?;
        return schedule(context, channels, PostType::Draft, Some(date), text).await;
    }
    schedule(context, channels, PostType::Draft, None, rest).await
}

/// Each item keeps those of its pictures that still exist, unless the message brings new ones.
pub async fn edit(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let (id, text) = id_and_rest(context)?;
    let before = get_post(context, id).await?;
    let mut items = thread_items(context, text).await?;
    for (item, old) in items.iter_mut().zip(&before.posts) {
        if item.get("attachments").is_none() {
            let pictures = old.keepable_attachments();
            item["attachments"] = pictures
                .clone()
                .map(|picture| json!(picture.file))
                .collect();
            item["altTexts"] = pictures.map(|picture| json!(picture.alt)).collect();
        }
    }
    let args = json!({ "id": id, "postsAndComments": items });
    Ok(call(names::EDIT_POST, args))
}

pub async fn move_to(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let (id, typed) = id_and_rest(context)?;
    if typed.is_empty() {
        return Err(context.wrong_usage());
    }
    let (word, after) = first_word(typed);
    let date = if word.eq_ignore_ascii_case("to") {
        after
    } else {
        typed
    };
    let args = json!({ "id": id, "date": date });
    Ok(call(names::RESCHEDULE_POST, args))
}

pub async fn delete(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let (id, rest) = id_and_rest(context)?;
    let live = rest.eq_ignore_ascii_case("live");
    if !live && !rest.is_empty() {
        return Err(context.wrong_usage());
    }
    let args = json!({ "group": id, "live": live });
    Ok(call(names::DELETE_POST, args))
}

pub async fn pasted(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let (id, link) = id_and_rest(context)?;
    Ok(call(names::MARK_PASTED, json!({ "id": id, "url": link })))
}

pub async fn approve(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let (id, date) = id_and_rest(context)?;
    let draft = get_post(context, id).await?;
    let planned = draft.publish_date().and_then(OffsetTime::instant);
    let is_to_come = planned.is_some_and(|planned| planned > context.store.clock().now());
    let date = (!date.is_empty()).then_some(date);
    let schedule = is_to_come || date.is_some();
    let args = json!({ "postId": id, "schedule": schedule, "date": date });
    Ok(call(names::APPROVE_DRAFT, args))
}

pub async fn reject(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let (id, note) = id_and_rest(context)?;
    let args = json!({ "postId": id, "reject": true, "note": note });
    Ok(call(names::APPROVE_DRAFT, args))
}

pub async fn posts(context: &CommandContext<'_>) -> Result<CommandResponse> {
    if !context.rest.is_empty() {
        let post = get_post(context, context.rest).await?;
        return Ok(CommandResponse::Say(context.write(|| views::post(&post))));
    }
    let sections = [
        (say::commands::heading_to_paste(), "to_paste", LISTED),
        (say::commands::heading_scheduled(), "scheduled", LISTED),
        (say::commands::heading_not_sent(), "failed", RECENT),
        (say::commands::heading_published(), "published", RECENT),
    ];
    let mut paragraphs = Vec::new();
    for (heading, state, limit) in sections {
        let list = list_posts(context, state, limit).await?;
        paragraphs.extend(context.write(|| views::posts(heading, &list, |_| true)));
    }
    if paragraphs.is_empty() {
        return Ok(context.say(say::commands::no_posts()));
    }
    paragraphs.push(context.text(say::commands::posts_hint()));
    Ok(CommandResponse::Say(paragraphs.join("\n\n")))
}

pub async fn drafts(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let now = context.store.clock().now();
    let drafts = list_posts(context, "draft", 2 * LISTED).await?;
    let heading = say::commands::heading_drafts();
    let list = context.write(|| views::posts(heading, &drafts, |planned| planned > now));
    let Some(list) = list else {
        return Ok(context.say(say::commands::no_drafts()));
    };
    let hint = context.text(say::commands::drafts_hint());
    Ok(CommandResponse::Say(format!("{list}\n\n{hint}")))
}
