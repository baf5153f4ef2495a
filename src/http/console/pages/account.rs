//! A person's own orgs, chat accounts, time zone, language, tokens and sessions.

use assent_base::language::Language;
use assent_core::tenancy::{Member, links, members, parse_zone};
use assent_gate::{ToolError, ToolResult};

use super::org_switcher;
use crate::admin;
use crate::http::console::{
    form::Field,
    parts::*,
    request::{Page, PageRequest, PageResult},
    settings::{
        members::{account_name, connect_code},
        tokens,
    },
};

pub async fn show(request: PageRequest<()>) -> PageResult {
    let everywhere = request
        .form("/sign-out")
        .hidden("everywhere", true)
        .button("Sign out everywhere");
    let buttons = html![everywhere, request.form("/sign-out").button("Sign out")];
    if request.session.who.member.is_none() {
        let page = Page::new(
            "Operator",
            "You are signed in as this gateway's operator, and as no org's member.",
        );
        return request.show(page.buttons(buttons), NOTHING);
    }
    let request = &request.into_member()?;
    let member = &request.member;
    let org = request.org();
    let accounts = accounts_table(request).await?;
    let switcher = org_switcher::switcher(request).await?;
    let zone = Field::text("zone", "Time zone")
        .maybe(member.timezone.as_ref().and_then(|zone| zone.iana_name()));
    let zone = zone.hint(format!(
        "Left empty, it is {}'s: {}.",
        org.name,
        org.timezone.iana_name().unwrap_or("UTC")
    ));
    let about_tokens = "A token lets a program act for you, over MCP, A2A or the API. It can \
                        never do more than you can.";
    let body = html![
        switcher,
        section(
            "Chat accounts",
            "",
            request.form("/account/code").button("Link an account"),
            accounts
        ),
        section(
            "Tokens",
            about_tokens,
            tokens::create_form(request),
            tokens::listed(request, Some(member.id)).await?
        ),
        card(
            request
                .form("/account/timezone")
                .fields([zone])
                .inline("Save")
        ),
        card(
            request
                .form("/account/language")
                .fields([language_field(member)])
                .inline("Set language")
        ),
    ];
    request.show(
        Page::new(
            &member.name,
            format!("Your role in {} is {}.", org.name, member.role),
        )
        .buttons(buttons),
        body,
    )
}

fn language_field(member: &Member) -> Field {
    let choices = Language::all().map(|language| (language, language.name()));
    let org = &member.org;
    Field::select("language", "Language in chat", choices)
        .or_none(&format!("As {}: {}", org.name, org.language.name()))
        .maybe(member.chosen_language)
        .hint("The console itself is in English.")
}

async fn accounts_table(request: &PageRequest) -> ToolResult<Html> {
    let member = &request.member;
    let org = request.org();
    let links = links::list(&mut request.store(), org.id, Some(member.id)).await?;
    let rows = links.iter().map(|link| {
        cells![
            account_name(link),
            &link.bot_name,
            short(request.time(link.linked_at))
        ]
    });
    let unlinked = empty(
        "No chat account is linked",
        "Link one to talk to the bot, and to be asked for approvals.",
    );
    Ok(table(&["Account", "Bot", "Linked"], rows, unlinked))
}

pub async fn set_timezone(request: &PageRequest) -> PageResult {
    let zone = request.input.get("zone").map(parse_zone).transpose()?;
    let mut tx = request.store().begin().await?;
    members::set_timezone(&mut tx, &request.member, zone.as_ref()).await?;
    tx.commit().await?;
    request.redirect("/account", "Saved.")
}

pub async fn set_language(request: &PageRequest) -> PageResult {
    let language = request.input.get("language").map(str::parse::<Language>);
    let language = language.transpose().map_err(ToolError::invalid)?;
    let mut tx = request.store().begin().await?;
    admin::members::set_own_language_in(&request.admin(), &mut tx, language).await?;
    tx.commit().await?;
    request.redirect("/account", "Saved.")
}

pub async fn connect(request: &PageRequest) -> PageResult {
    let page = Page::new("Link a chat account", "").buttons(button_to("/account", "Done"));
    request.show(page, card(connect_code(request, &request.member).await?))
}
