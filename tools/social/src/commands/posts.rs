//! Short commands for posts. Each is a call of an ordinary tool.

use assent_base::error::{Error, Result};
use assent_gate::{
    Call,
    pack::{CommandContext, CommandResponse},
};
use serde_json::{Value, json};

use super::views;
use crate::{channels, when, when::When};

const LISTED: usize = 10;
const RECENT: usize = 3;

pub(super) fn call(tool: &str, args: Value) -> Result<CommandResponse> {
    Ok(CommandResponse::Call(vec![Call {
        tool: tool.to_owned(),
        args,
    }]))
}

pub(super) fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

/// An id, and what follows it.
pub(super) fn id_and_rest<'a>(context: &CommandContext<'a>) -> Result<(&'a str, &'a str)> {
    Some(first_word(context.rest))
        .filter(|(id, _)| !id.is_empty())
        .ok_or_else(|| context.wrong_usage())
}

/// The channels after a leading `to`, and the rest. `None` stands for the org's only channel.
async fn named_channels<'a>(
    context: &CommandContext<'a>,
) -> Result<(Vec<Option<String>>, &'a str)> {
    let (word, after) = first_word(context.rest);
    let all = channels::all(&mut { context.store }, context.caller.org()).await?;
    // A draft's text may come first, and may open with "To our customers".
    let is_text = word == "To" && context.name == "draft" && all.len() == 1 && {
        let name = first_word(after).0;
        name != "all"
            && channels::find(&mut { context.store }, context.caller.org(), name)
                .await
                .is_err()
    };
    if is_text || !word.eq_ignore_ascii_case("to") {
        let [first, _, ..] = &all[..] else {
            return Ok((vec![None], context.rest));
        };
        let names = Vec::from_iter(all.iter().map(|it| it.typed_name())).join(", ");
        let prefix = context.locale.command_prefix;
        let example = format!(
            "{prefix}{} to {} tomorrow 9am Hello.",
            context.name,
            first.typed_name()
        );
        return Err(Error::invalid(format!(
            "say where, as in {example} The channels are {names}, or all"
        )));
    }
    let mut names = Vec::new();
    let mut rest = after;
    loop {
        let (word, after) = first_word(rest);
        names.extend(
            word.split(',')
                .filter(|name| !name.is_empty())
                .map(|name| Some(name.to_owned())),
        );
        rest = after;
        if !word.ends_with(',') {
            break;
        }
    }
    if matches!(&names[..], [Some(only)] if only.eq_ignore_ascii_case("all")) && !all.is_empty() {
        names = all
            .iter()
            .filter(|it| !it.disabled)
            .map(|it| Some(it.id.to_string()))
            .collect();
    }
    if names.is_empty() {
        Err(context.wrong_usage())
    } else {
        Ok((names, rest))
    }
}

/// The items of a thread, with the message's pictures on the first.
async fn thread_items(context: &CommandContext<'_>, text: &str) -> Result<Vec<Value>> {
    let attached = context.chat.receive_files().await?;
    if text.is_empty() && attached.is_empty() {
        return Err(context.wrong_usage());
    }
    // Phones turn three hyphens into dashes as they are typed.
    let is_divider = |line: &&str| matches!(line.trim(), "---" | "—-" | "—");
    let lines: Vec<_> = text.lines().collect();
    let mut items: Vec<_> = lines
        .split(is_divider)
        .map(|lines| json!({ "content": lines.join("\n") }))
        .collect();
    if let (Some(first), false) = (items.first_mut(), attached.is_empty()) {
        first["attachments"] = attached.iter().map(|file| file.id.to_string()).collect();
    }
    Ok(items)
}

async fn schedule(
    context: &CommandContext<'_>,
    channels: Vec<Option<String>>,
    kind: &str,
    date: Option<&str>,
    text: &str,
) -> Result<CommandResponse> {
    let items = thread_items(context, text).await?;
    let entry = |channel| json!({ "integrationId": channel, "type": kind, "date": date, "postsAndComments": items });
    call(
        "schedulePostTool",
        json!({ "socialPost": Vec::from_iter(channels.into_iter().map(entry)) }),
    )
}

async fn posts_in(context: &CommandContext<'_>, state: &str, limit: usize) -> Result<Value> {
    context
        .chat
        .read("listPosts", json!({ "state": state, "limit": limit }))
        .await
}

pub async fn post(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let (channels, rest) = named_channels(context).await?;
    let next_free = Some(first_word(rest)).filter(|(word, _)| word.eq_ignore_ascii_case("next"));
    let Some((date, text)) =
        when::split(rest, context.store.clock().now(), context.member().zone()).or(next_free)
    else {
        let prefix = context.locale.command_prefix;
        return Err(Error::invalid(format!(
            "say when, as in {prefix}post tomorrow 9am Hello, or {prefix}post now Hello"
        )));
    };
    // The "next" of "next week" is not the next free slot.
    when::refuse_sequel(
        rest,
        if date.eq_ignore_ascii_case("next") {
            rest.trim()
        } else {
            text
        },
    )?;
    schedule(context, channels, "schedule", Some(date), text).await
}

pub async fn draft(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let (channels, rest) = named_channels(context).await?;
    let now = context.store.clock().now();
    let zone = context.member().zone();
    // A draft needs no time, so "Friday deals" and "Now open" are text.
    match when::split(rest, now, zone)
        .filter(|(date, _)| matches!(When::parse(date, now, zone), Ok(When::At(_))))
    {
        Some((date, text)) => {
            when::refuse_sequel(rest, text)?;
            schedule(context, channels, "draft", Some(date), text).await
        }
        None => schedule(context, channels, "draft", None, rest).await,
    }
}

pub async fn edit(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let (id, text) = id_and_rest(context)?;
    let before = context.chat.read("getPost", json!({ "id": id })).await?;
    let mut items = thread_items(context, text).await?;
    for (item, was) in items
        .iter_mut()
        .zip(views::list(&before["posts"]))
        .filter(|(item, _)| item["attachments"].is_null())
    {
        let each = |key: &str| {
            views::list(&was["attachments"])
                .iter()
                .map(|attachment| attachment[key].clone())
                .collect()
        };
        item["attachments"] = each("file");
        item["altTexts"] = each("alt");
    }
    call("editPost", json!({ "id": id, "postsAndComments": items }))
}

pub async fn move_to(context: &CommandContext<'_>) -> Result<CommandResponse> {
    match id_and_rest(context)? {
        (_, "") => Err(context.wrong_usage()),
        (id, typed) => {
            let date = Some(first_word(typed)).filter(|(word, _)| word.eq_ignore_ascii_case("to"));
            call(
                "reschedulePost",
                json!({ "id": id, "date": date.map_or(typed, |(_, date)| date) }),
            )
        }
    }
}

pub async fn delete(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let (id, rest) = id_and_rest(context)?;
    let live = rest.eq_ignore_ascii_case("live");
    if live || rest.is_empty() {
        call("deletePost", json!({ "group": id, "live": live }))
    } else {
        Err(context.wrong_usage())
    }
}

pub async fn approve(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let (id, date) = id_and_rest(context)?;
    let planned = views::time(
        &context.chat.read("getPost", json!({ "id": id })).await?["posts"][0]["publishDate"],
    );
    let schedule = planned.is_some_and(|planned| planned > context.store.clock().now());
    call(
        "approveDraft",
        json!({ "postId": id, "schedule": schedule, "date": (!date.is_empty()).then_some(date) }),
    )
}

pub async fn reject(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let (id, note) = id_and_rest(context)?;
    call(
        "approveDraft",
        json!({ "postId": id, "reject": true, "note": note }),
    )
}

pub async fn posts(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let prefix = context.locale.command_prefix;
    let mut text = String::new();
    if !context.rest.is_empty() {
        return Ok(CommandResponse::Say(views::post(
            &context
                .chat
                .read("getPost", json!({ "id": context.rest }))
                .await?,
        )));
    }
    for (title, state, limit) in [
        ("Scheduled", "scheduled", LISTED),
        ("Not sent", "failed", RECENT),
        ("Published", "published", RECENT),
    ] {
        text.push_str(&views::posts(
            title,
            &posts_in(context, state, limit).await?,
            |_| true,
        ));
    }
    Ok(CommandResponse::Say(match text.is_empty() {
        true => format!("There are no posts yet. Try {prefix}post tomorrow 9am Hello world"),
        false => format!(
            "{text}{prefix}posts ID shows one. {prefix}edit, {prefix}move and {prefix}delete \
             change it."
        ),
    }))
}

pub async fn drafts(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let prefix = context.locale.command_prefix;
    let now = context.store.clock().now();
    let text = views::posts(
        "Drafts",
        &posts_in(context, "draft", 2 * LISTED).await?,
        |planned| planned > now,
    );
    Ok(CommandResponse::Say(match text.is_empty() {
        true => format!("There are no drafts. {prefix}draft TEXT writes one."),
        false => format!(
            "{text}{prefix}approve ID [WHEN] schedules one, and {prefix}reject ID [NOTE] sends it \
             back."
        ),
    }))
}
