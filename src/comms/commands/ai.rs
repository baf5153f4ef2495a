//! Commands about the org's use of models.

use assent_ai::{
    budget,
    budget::{
        SpendTotal, ledger,
        ledger::{Column, Spend},
    },
    prompts,
    prompts::PromptKind,
};
use assent_base::{
    error::Result,
    text::{clip, one_line},
};
use assent_core::{say, tenancy::Role};
use assent_gate::pack::CommandResponse;

use super::context::BuiltInContext;

const MAX_LISTED: usize = 10;
const LISTED_CHARS: usize = 60;

pub async fn spend(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let member = context.member();
    let org = &member.org;
    let today = org.today(context.store.clock().now());
    let this_month = |by: &'static [Column]| {
        ledger::spend(context.store, org.id, today.first_of_month(), today, by)
    };
    let by_day = this_month(&[Column::Day]).await?;
    let by_member = this_month(&[Column::Member]).await?;
    let summary = say::commands::spend(
        &org.name,
        &total_of(&by_day, Column::Day, &today.to_string()),
        &by_day.iter().map(Spend::total).sum::<SpendTotal>(),
        &total_of(&by_member, Column::Member, &member.name),
    );
    let mut lines = vec![context.text(summary)];
    for cap in budget::status(context.store, org).await? {
        lines.push(
            context.write(|| say::commands::budget_used(&cap.name(), &cap.progress()).into()),
        );
    }
    // Who spent what is for admins, where nobody else can read it.
    if member.role == Role::Admin && context.turn.conversation.direct && !by_member.is_empty() {
        let by_model = this_month(&[Column::Model]).await?;
        lines.push(format!("\n{}", context.text(say::commands::top_members())));
        lines.extend(largest(context, &by_member, Column::Member));
        lines.push(format!("\n{}", context.text(say::commands::top_models())));
        lines.extend(largest(context, &by_model, Column::Model));
    }
    Ok(CommandResponse::Say(lines.join("\n")))
}

fn total_of(rows: &[Spend], column: Column, label: &str) -> SpendTotal {
    let matching = rows.iter().filter(|row| row.label(column) == label);
    matching.map(Spend::total).sum()
}

fn largest(context: &BuiltInContext<'_>, rows: &[Spend], column: Column) -> Vec<String> {
    let line = |row: &Spend| {
        let label = match row.label(column) {
            "" => context.text(say::commands::no_member()),
            label => label.to_owned(),
        };
        context.write(|| format!("• {label}: {}", row.total()))
    };
    rows.iter().take(MAX_LISTED).map(line).collect()
}

/// Sends a saved prompt to the agent, with any further words after it.
pub async fn prompt(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let typed = context.rest;
    let (name, more) = typed.split_once(char::is_whitespace).unwrap_or((typed, ""));
    if name.is_empty() {
        return list_prompts(context).await;
    }
    let org = Some(context.caller.org());
    let Some(saved) = prompts::get(context.store, org, PromptKind::Saved, name).await? else {
        return Err(context.refuse(say::commands::no_such_prompt(name)));
    };
    let text = format!("{}\n\n{}", saved.text, more.trim());
    Ok(CommandResponse::AskAgent(text.trim_end().to_owned()))
}

async fn list_prompts(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let prefix = context.locale.command_prefix;
    let mut lines = Vec::new();
    for saved in prompts::list(context.store, Some(context.caller.org()), PromptKind::Saved).await?
    {
        let start = one_line(&clip(&saved.text, LISTED_CHARS));
        lines.push(format!("{prefix}prompt {}: {start}", saved.name));
    }
    if lines.is_empty() {
        return Ok(context.say(say::commands::no_saved_prompts()));
    }
    Ok(CommandResponse::Say(lines.join("\n")))
}
