//! The commands for channels, campaigns, comments and figures.

use assent_base::error::Result;
use assent_core::{catalogue::Phrase, jobs::Queue};
use assent_gate::pack::{CommandContext, CommandResponse};
use jiff::ToSpan;
use serde_json::json;

use super::{
    support::{call, id_and_rest, read},
    views,
};
use crate::{
    comments::CommentStatus,
    digest,
    notify::{self, Topic},
    say,
    tools::{analytics_overview::AnalyticsOverview, best_time::BestTimes, names},
};

const INBOX_PAGE: usize = 10;
const DEFAULT_DAYS: u32 = 7;
const MAX_DAYS: u32 = 400;

async fn subscribe(
    context: &CommandContext<'_>,
    topic: Topic,
    on: bool,
    answer: Phrase,
) -> Result<CommandResponse> {
    let mut tx = context.store.begin().await?;
    if on && matches!(topic, Topic::Digest) {
        let (queue, _) = Queue::new(context.store);
        digest::set_timer(&mut tx, &queue, &context.member().org).await?;
    }
    notify::subscribe(&mut tx, context.member(), topic, on).await?;
    Ok(context.commit(tx, answer))
}

pub async fn channels(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let list = read(context, names::INTEGRATION_LIST, json!({})).await?;
    Ok(CommandResponse::Say(
        context.write(|| views::channels(&list)),
    ))
}

pub async fn campaigns(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let id = (!context.rest.is_empty()).then_some(context.rest);
    let args = json!({ "id": id });
    let text = if id.is_some() {
        let dashboard = read(context, names::CAMPAIGN_DASHBOARD, args).await?;
        context.write(|| views::campaign(&dashboard))
    } else {
        let list = read(context, names::CAMPAIGN_DASHBOARD, args).await?;
        context.write(|| views::campaigns(&list, context.locale))
    };
    Ok(CommandResponse::Say(text))
}

pub async fn inbox(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let assignee = match context.rest.to_lowercase().as_str() {
        "" => None,
        "mine" => Some(context.member().id),
        "on" => {
            // Whoever may not read the comments may not ask to be sent them.
            context
                .chat
                .read(names::COMMENTS_INBOX, json!({ "limit": 1 }))
                .await?;
            return subscribe(context, Topic::Inbox, true, say::commands::inbox_on()).await;
        }
        "off" => return subscribe(context, Topic::Inbox, false, say::commands::inbox_off()).await,
        _ => return Err(context.wrong_usage()),
    };
    let status = CommentStatus::NeedsReply;
    let args = json!({ "status": status, "assigneeId": assignee, "limit": INBOX_PAGE });
    let list = read(context, names::COMMENTS_INBOX, args).await?;
    Ok(CommandResponse::Say(
        context.write(|| views::inbox(&list, context.locale)),
    ))
}

pub async fn reply(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let (id, message) = id_and_rest(context)?;
    if message.is_empty() {
        return Err(context.wrong_usage());
    }
    let args = json!({ "commentId": id, "message": message });
    Ok(call(names::COMMENT_REPLY, args))
}

pub async fn done(context: &CommandContext<'_>) -> Result<CommandResponse> {
    id_and_rest(context)?;
    let ids: Vec<_> = context
        .rest
        .split([' ', ',', '\n'])
        .filter(|id| !id.is_empty())
        .collect();
    let args = json!({ "commentIds": ids, "status": CommentStatus::Handled });
    Ok(call(names::COMMENT_MARK, args))
}

pub async fn stats(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let typed = context.rest.to_lowercase();
    if typed == "best" {
        let best: BestTimes = read(context, names::BEST_TIME, json!({})).await?;
        let text = context.write(|| views::best_times(&best));
        return Ok(CommandResponse::SayWithFiles(text, best.files_sent_to_chat));
    }
    let days = if typed.is_empty() {
        DEFAULT_DAYS
    } else {
        let number = typed.trim_end_matches(|c: char| "days ".contains(c));
        let days: u16 = number.parse().map_err(|_| context.wrong_usage())?;
        days.into()
    };
    if !(1..=MAX_DAYS).contains(&days) {
        return Err(context.refuse(say::commands::days_out_of_range(MAX_DAYS)));
    }
    let today = context.member().org.today(context.store.clock().now());
    let first = today.saturating_sub(i64::from(days - 1).days());
    let args = json!({ "from": first, "to": today });
    let overview: AnalyticsOverview = read(context, names::ANALYTICS_OVERVIEW, args).await?;
    let text = context.write(|| views::overview(&overview, days));
    Ok(CommandResponse::SayWithFiles(
        text,
        overview.files_sent_to_chat,
    ))
}

pub async fn digest(context: &CommandContext<'_>) -> Result<CommandResponse> {
    match context.rest.to_lowercase().as_str() {
        "on" => subscribe(context, Topic::Digest, true, say::commands::digest_on()).await,
        "off" => subscribe(context, Topic::Digest, false, say::commands::digest_off()).await,
        _ => Err(context.wrong_usage()),
    }
}
