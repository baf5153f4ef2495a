//! Short commands for channels, campaigns, comments and figures.

use assent_base::error::{Error, Result};
use assent_core::files::attached;
use assent_gate::pack::{CommandContext, CommandResponse};
use jiff::ToSpan;
use serde_json::json;

use super::{
    posts::{call, id_and_rest},
    views,
};
use crate::{notify, notify::Topic};

const INBOX_PAGE: usize = 10;
const DEFAULT_DAYS: u16 = 7;

/// `None`: the command was followed by neither `on` nor `off`.
async fn switch(
    context: &CommandContext<'_>,
    topic: Topic,
    when_on: &str,
    when_off: &str,
) -> Result<Option<CommandResponse>> {
    let (on, words) = match context.rest.to_lowercase().as_str() {
        "on" => (true, when_on),
        "off" => (false, when_off),
        _ => return Ok(None),
    };
    if on && matches!(topic, Topic::Inbox) {
        // Whoever may not read the comments may not ask to be sent them.
        context
            .chat
            .read("commentsInbox", json!({ "limit": 1 }))
            .await?;
    }
    let mut tx = context.store.begin().await?;
    notify::subscribe(&mut tx, context.member(), topic, on).await?;
    Ok(Some(CommandResponse::Commit(tx, words.to_owned())))
}

pub async fn channels(context: &CommandContext<'_>) -> Result<CommandResponse> {
    Ok(CommandResponse::Say(views::channels(
        &context.chat.read("integrationList", json!({})).await?,
    )))
}

pub async fn campaigns(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let id = Some(context.rest).filter(|id| !id.is_empty());
    let result = context
        .chat
        .read("campaignDashboard", json!({ "id": id }))
        .await?;
    Ok(CommandResponse::Say(if id.is_some() {
        views::campaign(&result)
    } else {
        views::campaigns(&result, context.locale.command_prefix)
    }))
}

pub async fn inbox(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let on = "I will tell you of new comments, in a direct chat.";
    let off = "I won't tell you of new comments.";
    if let Some(switched) = switch(context, Topic::Inbox, on, off).await? {
        return Ok(switched);
    }
    let assignee = match context.rest.to_lowercase().as_str() {
        "" => None,
        "mine" => Some(context.member().id),
        _ => return Err(context.wrong_usage()),
    };
    let args = json!({ "status": "needs_reply", "assigneeId": assignee, "limit": INBOX_PAGE });
    Ok(CommandResponse::Say(views::inbox(
        &context.chat.read("commentsInbox", args).await?,
        context.locale.command_prefix,
    )))
}

pub async fn reply(context: &CommandContext<'_>) -> Result<CommandResponse> {
    match id_and_rest(context)? {
        (_, "") => Err(context.wrong_usage()),
        (id, message) => call(
            "commentReply",
            json!({ "commentId": id, "message": message }),
        ),
    }
}

pub async fn done(context: &CommandContext<'_>) -> Result<CommandResponse> {
    id_and_rest(context)?;
    let ids: Vec<_> = context
        .rest
        .split([' ', ',', '\n'])
        .filter(|id| !id.is_empty())
        .collect();
    call(
        "commentMark",
        json!({ "commentIds": ids, "status": "handled" }),
    )
}

pub async fn stats(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let typed = context.rest.to_lowercase();
    let (result, text) = if typed == "best" {
        let result = context.chat.read("bestTime", json!({})).await?;
        (result.clone(), views::best_times(&result))
    } else {
        let number = typed.trim_end_matches(|c: char| "days ".contains(c));
        let days = if typed.is_empty() {
            DEFAULT_DAYS
        } else {
            number.parse().map_err(|_| context.wrong_usage())?
        };
        if !(1..=400).contains(&days) {
            return Err(Error::invalid("give 1 to 400 days"));
        }
        let today = context.member().org.today(context.store.clock().now());
        let range =
            json!({ "from": today.saturating_sub((i64::from(days) - 1).days()), "to": today });
        let result = context.chat.read("analyticsOverview", range).await?;
        (result.clone(), views::overview(&result, days))
    };
    Ok(CommandResponse::SayWithFiles(
        text,
        attached(&result).collect(),
    ))
}

pub async fn digest(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let on = "You will get the digest on Mondays at 07:00, in a direct chat, if it is turned on \
              for this gateway (digest.enabled) and the org has a model.";
    switch(
        context,
        Topic::Digest,
        on,
        "You won't get the weekly digest.",
    )
    .await?
    .ok_or_else(|| context.wrong_usage())
}
