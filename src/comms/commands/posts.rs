//! Short commands for posts. Each is a call of an ordinary tool.

use assent_base::error::{Error, Result};
use assent_gate::Call;
use assent_social::{channels, when, when::When};
use serde_json::{Value, json};

use super::{Context, Response, views};

const LISTED: usize = 10;
const RECENT: usize = 3;

pub(super) fn call(tool: &str, args: Value) -> Result<Response> {
    Ok(Response::Call(vec![Call {
        tool: tool.to_owned(),
        args,
    }]))
}

pub(super) fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

impl<'a> Context<'a> {
    /// An id, and what follows it.
    pub(super) fn id_and_rest(&self) -> Result<(&'a str, &'a str)> {
        Some(first_word(self.rest))
            .filter(|(id, _)| !id.is_empty())
            .ok_or_else(|| self.usage())
    }

    /// The channels after a leading `to`, and the rest. `None` stands for the org's only channel.
    async fn channels(&self) -> Result<(Vec<Option<String>>, &'a str)> {
        let (word, after) = first_word(self.rest);
        let all = channels::all(&mut self.store(), self.caller.org()).await?;
        // A draft's text may come first, and may open with "To our customers".
        let is_text = word == "To" && self.menu.name == "draft" && all.len() == 1 && {
            let name = first_word(after).0;
            name != "all"
                && channels::find(&mut self.store(), self.caller.org(), name)
                    .await
                    .is_err()
        };
        if is_text || !word.eq_ignore_ascii_case("to") {
            let [first, _, ..] = &all[..] else {
                return Ok((vec![None], self.rest));
            };
            let names = Vec::from_iter(all.iter().map(|it| it.typed_name())).join(", ");
            let prefix = self.turn.prefix();
            let example = format!(
                "{prefix}{} to {} tomorrow 9am Hello.",
                self.menu.name,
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
        if matches!(&names[..], [Some(only)] if only.eq_ignore_ascii_case("all")) && !all.is_empty()
        {
            names = all
                .iter()
                .filter(|it| !it.disabled)
                .map(|it| Some(it.id.to_string()))
                .collect();
        }
        if names.is_empty() {
            Err(self.usage())
        } else {
            Ok((names, rest))
        }
    }

    /// The items of a thread, with the message's pictures on the first.
    async fn items(&self, text: &str) -> Result<Vec<Value>> {
        let (attached, apologies) = self.turn.receive(self.caller, self.attachments).await?;
        if !apologies.is_empty() {
            return Err(Error::invalid(apologies.join(" ")));
        }
        if text.is_empty() && attached.is_empty() {
            return Err(self.usage());
        }
        // Phones turn three hyphens into dashes as they are typed.
        let is_divider = |line: &&str| matches!(line.trim(), "---" | "—-" | "—");
        let lines: Vec<_> = text.lines().collect();
        let mut items: Vec<_> = lines
            .split(is_divider)
            .map(|lines| json!({ "content": lines.join("\n") }))
            .collect();
        if let (Some(first), false) = (items.first_mut(), attached.is_empty()) {
            first["attachments"] = attached
                .iter()
                .map(|attached| attached.file.id.to_string())
                .collect();
        }
        Ok(items)
    }

    async fn schedule(
        &self,
        channels: Vec<Option<String>>,
        kind: &str,
        date: Option<&str>,
        text: &str,
    ) -> Result<Response> {
        let items = self.items(text).await?;
        let entry = |channel| json!({ "integrationId": channel, "type": kind, "date": date, "postsAndComments": items });
        call(
            "schedulePostTool",
            json!({ "socialPost": Vec::from_iter(channels.into_iter().map(entry)) }),
        )
    }

    async fn posts_in(&self, state: &str, limit: usize) -> Result<Value> {
        self.read("listPosts", json!({ "state": state, "limit": limit }))
            .await
    }
}

pub async fn post(context: &Context<'_>) -> Result<Response> {
    let (channels, rest) = context.channels().await?;
    let next_free = Some(first_word(rest)).filter(|(word, _)| word.eq_ignore_ascii_case("next"));
    let Some((date, text)) =
        when::split(rest, context.store().clock().now(), context.member().zone()).or(next_free)
    else {
        let prefix = context.turn.prefix();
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
    context
        .schedule(channels, "schedule", Some(date), text)
        .await
}

pub async fn draft(context: &Context<'_>) -> Result<Response> {
    let (channels, rest) = context.channels().await?;
    let now = context.store().clock().now();
    let zone = context.member().zone();
    // A draft needs no time, so "Friday deals" and "Now open" are text.
    match when::split(rest, now, zone)
        .filter(|(date, _)| matches!(When::parse(date, now, zone), Ok(When::At(_))))
    {
        Some((date, text)) => {
            when::refuse_sequel(rest, text)?;
            context.schedule(channels, "draft", Some(date), text).await
        }
        None => context.schedule(channels, "draft", None, rest).await,
    }
}

pub async fn edit(context: &Context<'_>) -> Result<Response> {
    let (id, text) = context.id_and_rest()?;
    let before = context.read("getPost", json!({ "id": id })).await?;
    let mut items = context.items(text).await?;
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

pub async fn move_to(context: &Context<'_>) -> Result<Response> {
    match context.id_and_rest()? {
        (_, "") => Err(context.usage()),
        (id, typed) => {
            let date = Some(first_word(typed)).filter(|(word, _)| word.eq_ignore_ascii_case("to"));
            call(
                "reschedulePost",
                json!({ "id": id, "date": date.map_or(typed, |(_, date)| date) }),
            )
        }
    }
}

pub async fn delete(context: &Context<'_>) -> Result<Response> {
    let (id, rest) = context.id_and_rest()?;
    let live = rest.eq_ignore_ascii_case("live");
    if live || rest.is_empty() {
        call("deletePost", json!({ "group": id, "live": live }))
    } else {
        Err(context.usage())
    }
}

pub async fn approve(context: &Context<'_>) -> Result<Response> {
    let (id, date) = context.id_and_rest()?;
    let planned = views::time(
        &context.read("getPost", json!({ "id": id })).await?["posts"][0]["publishDate"],
    );
    let schedule = planned.is_some_and(|planned| planned > context.store().clock().now());
    call(
        "approveDraft",
        json!({ "postId": id, "schedule": schedule, "date": (!date.is_empty()).then_some(date) }),
    )
}

pub async fn reject(context: &Context<'_>) -> Result<Response> {
    let (id, note) = context.id_and_rest()?;
    call(
        "approveDraft",
        json!({ "postId": id, "reject": true, "note": note }),
    )
}

pub async fn posts(context: &Context<'_>) -> Result<Response> {
    let prefix = context.turn.prefix();
    let mut text = String::new();
    if !context.rest.is_empty() {
        return Ok(Response::Say(views::post(
            &context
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
            &context.posts_in(state, limit).await?,
            |_| true,
        ));
    }
    Ok(Response::Say(match text.is_empty() {
        true => format!("There are no posts yet. Try {prefix}post tomorrow 9am Hello world"),
        false => format!(
            "{text}{prefix}posts ID shows one. {prefix}edit, {prefix}move and {prefix}delete \
             change it."
        ),
    }))
}

pub async fn drafts(context: &Context<'_>) -> Result<Response> {
    let prefix = context.turn.prefix();
    let now = context.store().clock().now();
    let text = views::posts(
        "Drafts",
        &context.posts_in("draft", 2 * LISTED).await?,
        |planned| planned > now,
    );
    Ok(Response::Say(match text.is_empty() {
        true => format!("There are no drafts. {prefix}draft TEXT writes one."),
        false => format!(
            "{text}{prefix}approve ID [WHEN] schedules one, and {prefix}reject ID [NOTE] sends it \
             back."
        ),
    }))
}
