//! Caps on what the org spends on models, and what it has spent.

use assent_ai::{
    AiSettings, Usd, budget,
    budget::{BudgetStatus, Cap, CapChange, ledger, ledger::Column},
};
use assent_gate::ToolResult;
use jiff::{ToSpan, civil::Date};

use super::{page, providers};
use crate::{
    admin,
    http::console::{
        chart::chart,
        form::{Field, capital},
        input::Input,
        parts::*,
        request::{PageRequest, PageResult, csv},
    },
};

const HERE: &str = "/settings/budgets";
const DAYS: i32 = 30;

/// The first and last of the days that the page reports on, in the org's time zone.
fn reported_days(request: &PageRequest) -> (Date, Date) {
    let today = request.org().today(request.store().clock().now());
    (today.saturating_sub((DAYS - 1).days()), today)
}

/// A cap's name, and a bar that shows how much of it is spent.
pub fn gauge(line: &BudgetStatus) -> Html {
    let name = capital(&line.name());
    let share = 100.0 * f64::from(line.spent) / f64::from(line.limit);
    block(
        "",
        html![
            block("spread", html![&name, soft(line.progress())]),
            meter(share as u32, &name)
        ],
    )
}

/// With no `cap`, they are all empty.
pub fn cap_fields(cap: Option<Cap>) -> [Field; 3] {
    let daily = cap.and_then(|cap| cap.daily);
    let monthly = cap.and_then(|cap| cap.monthly);
    [
        Field::text("daily_cap", "US dollars a day").maybe(daily.map(f64::from)),
        Field::text("monthly_cap", "US dollars a month").maybe(monthly.map(f64::from)),
        Field::typed("number", "alert", "Tell the admins at this percentage")
            .maybe(cap.map(|cap| cap.alert_at))
            .hint(format!(
                "It is {} until you set it.",
                Cap::default().alert_at
            )),
    ]
}

/// Reads the fields of [`cap_fields`] back.
pub fn cap_change(input: &Input) -> ToolResult<CapChange> {
    Ok(CapChange {
        daily: input.parsed("daily_cap")?,
        monthly: input.parsed("monthly_cap")?,
        alert_at: input.parsed("alert")?,
    })
}

pub async fn show(request: &PageRequest) -> PageResult {
    let store = request.store();
    let org = request.org();
    let settings = request.console.ai.settings(org.id).await?;
    let lines = budget::status(store, org).await?;
    let caps = caps_table(request, &lines);
    let refused = settings
        .refused_by_caps()?
        .into_iter()
        .filter(|_| request.console.config.budget.enforce)
        .map(|(provider, model)| {
            notice(
                Tone::Warn,
                html![
                    format!("{model} is refused until it has a price. "),
                    link(&providers::path(provider), "Set its price")
                ],
            )
        });

    let body = html![
        Html::from_iter(refused),
        card(caps),
        card(spend_chart(request).await?),
        block("grid", spend_tables(request).await?),
    ];
    let page = page(
        "Budgets",
        "Budgets",
        "In US dollars, by the org's own days and months.",
    );
    request.show(
        page.buttons(html![
            button_to("/settings/budgets/spend.csv", "Export CSV"),
            cap_form(request, &settings)
        ]),
        body,
    )
}

/// The total, and a bar for each day.
async fn spend_chart(request: &PageRequest) -> ToolResult<Html> {
    let store = request.store();
    let org = request.org();
    let (first, last) = reported_days(request);
    let daily = ledger::spend(store, org.id, first, last, &[Column::Day]).await?;
    let on = |day: Date| {
        let row = daily
            .iter()
            .find(|row| row.label(Column::Day) == day.to_string());
        (
            day,
            row.and_then(|row| row.total().known_cost()).map(f64::from),
        )
    };
    let days: Vec<_> = first.series(1.day()).take(DAYS as usize).map(on).collect();
    let spent: budget::SpendTotal = daily.iter().map(ledger::Spend::total).sum();
    let total = figure(&format!("Spent in {DAYS} days"), spent.to_string(), "");
    let drawn = chart("Spend", &days, false, |dollars| {
        Usd::try_from(dollars).unwrap_or(Usd::ZERO).to_string()
    });

    let has_cost = !daily.is_empty() && spent.known_cost().is_some();
    Ok(html![total, has_cost.then_some(drawn)])
}

/// What each member and each model has cost.
async fn spend_tables(request: &PageRequest) -> ToolResult<Html> {
    let store = request.store();
    let org = request.org();
    let (first, last) = reported_days(request);
    let mut shares = Vec::new();
    for (column, name) in [(Column::Member, "Member"), (Column::Model, "Model")] {
        let spend = ledger::spend(store, org.id, first, last, &[column]).await?;
        let label = |label: &str| {
            if label.is_empty() {
                soft("Nobody's")
            } else {
                label.into()
            }
        };
        let rows = spend.iter().map(|row| {
            cells![
                label(row.label(column)),
                number(row.calls),
                row.total().to_string()
            ]
        });
        shares.extend(
            (!spend.is_empty()).then(|| card(table(&[name, "Calls", "Cost"], rows, NOTHING))),
        );
    }

    Ok(Html::from_iter(shares))
}

fn cap_form(request: &PageRequest, settings: &AiSettings) -> Html {
    let whose = Field::one_of(
        "provider",
        "For",
        settings.providers.iter().map(|it| &it.name),
    )
    .or_none("The whole org");
    let set = request
        .form(HERE)
        .primary()
        .fields([whose])
        .fields(cap_fields(None));
    set.about(prose(
        "A field that you leave empty keeps the value that it has.",
    ))
    .dialog("Set a cap", "Save")
}

fn caps_table(request: &PageRequest, lines: &[BudgetStatus]) -> Html {
    let caps = lines.iter().map(|line| {
        let remove = request
            .form("/settings/budgets/remove")
            .hidden("period", line.period);
        let remove = remove.hidden("provider", line.provider().unwrap_or_default());
        cells![
            gauge(line),
            format!("{}%", line.alert_at),
            remove.confirm("Remove", "Calls are no longer held to this cap.")
        ]
    });
    let nothing = empty(
        "No caps",
        "Set one, and a call that could pass it is refused before it is made.",
    );
    table(&["Cap", "Alert at", ""], caps, nothing)
}

pub async fn set(request: &PageRequest) -> PageResult {
    let provider = request.input.get("provider");
    let change = cap_change(&request.input)?;
    admin::budgets::set_cap(&request.admin(), provider, change).await?;
    request.redirect(HERE, "Saved the cap.")
}

pub async fn remove(request: &PageRequest) -> PageResult {
    let provider = request.input.get("provider");
    let period = request.input.choice("period")?;
    admin::budgets::remove_cap(&request.admin(), provider, Some(period)).await?;
    request.redirect(HERE, "Removed the cap.")
}

pub async fn export(request: &PageRequest) -> PageResult {
    let (first, last) = reported_days(request);
    let by = &ledger::COLUMNS;
    let spend = ledger::spend(request.store(), request.org().id, first, last, by).await?;
    Ok(csv("spend", ledger::as_csv(&spend, by)?.into()))
}
