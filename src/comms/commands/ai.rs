//! Commands about the org's use of models.

use assent_ai::{
    budget,
    budget::{
        SpendTotal, ledger,
        ledger::{Column, Spend},
    },
    prompts,
    prompts::{Prompt, PromptKind},
};
use assent_base::{
    error::{Error, Result},
    text::{clip, one_line},
};
use assent_core::tenancy::Role;

use super::{Context, Response};

const MOST_LISTED: usize = 10;
const LISTED_CHARS: usize = 60;

/// Who spent what is for admins, where nobody else can read it.
pub async fn spend(context: &Context<'_>) -> Result<Response> {
    let store = context.store();
    let member = context.member();
    let org = &member.org;
    let today = member.org.today(store.clock().now());
    let this_month =
        |by: &'static [Column]| ledger::spend(store, org.id, today.first_of_month(), today, by);
    let days = this_month(&[Column::Day]).await?;
    let members = this_month(&[Column::Member]).await?;
    let sum = |rows: &[Spend], column, label: &str| -> SpendTotal {
        rows.iter()
            .filter(|row| row.label(column) == label)
            .map(Spend::total)
            .sum()
    };
    let month = days.iter().map(Spend::total).sum::<SpendTotal>();
    let own = sum(&members, Column::Member, &member.name);
    let mut lines = vec![format!(
        "AI spend in {}: {} today, and {month} this month, of which {own} is yours.",
        org.name,
        sum(&days, Column::Day, &today.to_string())
    )];
    for line in budget::status(store, org).await? {
        lines.push(format!(
            "The {}: {} is spent.",
            line.name(),
            line.progress()
        ));
    }
    if member.role == Role::Admin && context.turn.conversation.direct && !members.is_empty() {
        for (column, rows) in [
            (Column::Member, members),
            (Column::Model, this_month(&[Column::Model]).await?),
        ] {
            lines.push(format!("\nThe most, by {}:", <&str>::from(column)));
            lines.extend(rows.iter().take(MOST_LISTED).map(|row| {
                let label = Some(row.label(column))
                    .filter(|label| !label.is_empty())
                    .unwrap_or("no member");
                format!("• {label}: {}", row.total())
            }));
        }
    }
    Ok(Response::Say(lines.join("\n")))
}

pub async fn prompt(context: &Context<'_>) -> Result<Response> {
    let store = context.store();
    let org = Some(context.member().org.id);
    let prefix = context.turn.prefix();
    let (name, more) = context
        .rest
        .split_once(char::is_whitespace)
        .unwrap_or((context.rest, ""));
    if name.is_empty() {
        let line = |Prompt { name, text, .. }: &Prompt| {
            format!(
                "{prefix}prompt {name}: {}",
                one_line(&clip(text, LISTED_CHARS))
            )
        };
        let lines: Vec<_> = prompts::list(store, org, PromptKind::Saved)
            .await?
            .iter()
            .map(line)
            .collect();
        let none = "There are no saved prompts. Whoever runs assent can save one with `assent \
                    prompt set NAME TEXT`.";
        return Ok(Response::Say(if lines.is_empty() {
            none.to_owned()
        } else {
            lines.join("\n")
        }));
    }
    let missing = || {
        Error::not_found(format!(
            "there is no saved prompt named {name}; {prefix}prompt lists them"
        ))
    };
    let saved = prompts::get(store, org, PromptKind::Saved, name)
        .await?
        .ok_or_else(missing)?;
    Ok(Response::Ask(
        format!("{}\n\n{}", saved.text, more.trim())
            .trim_end()
            .to_owned(),
    ))
}
