//! A person's own chat accounts, time zone, tokens and sessions.

use assent_core::tenancy::{links, members, parse_zone};

use crate::http::console::{
    form::Field,
    parts::*,
    settings::{
        members::{account_name, connect_code},
        tokens,
    },
    visit::{Page, Shown, Visit},
};

pub async fn show(visit: Visit<()>) -> Shown {
    let everywhere = visit
        .form("/sign-out")
        .hidden("everywhere", true)
        .button("Sign out everywhere");
    let buttons = html![everywhere, visit.form("/sign-out").button("Sign out")];
    if visit.session.who.member.is_none() {
        let page = Page::new(
            "Operator",
            "You are signed in as this gateway's operator, and as no org's member.",
        );
        return visit.show(page.buttons(buttons), NOTHING);
    }
    let visit = &visit.by_member()?;
    let member = &visit.member;
    let org = visit.org();
    let links = links::list(&mut visit.store(), org.id, Some(member.id)).await?;
    let rows = links.iter().map(|link| {
        cells![
            account_name(link),
            &link.bot_name,
            short(visit.time(link.linked_at))
        ]
    });
    let unlinked = empty(
        "No chat account is linked",
        "Link one to talk to the bot, and to be asked for approvals.",
    );
    let accounts = table(&["Account", "Bot", "Linked"], rows, unlinked);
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
        section(
            "Chat accounts",
            "",
            visit.form("/account/code").button("Link an account"),
            accounts
        ),
        section(
            "Tokens",
            about_tokens,
            tokens::maker(visit),
            tokens::listed(visit, Some(member.id)).await?
        ),
        card(
            visit
                .form("/account/timezone")
                .fields([zone])
                .inline("Save")
        ),
    ];
    visit.show(
        Page::new(
            &member.name,
            format!("Your role in {} is {}.", org.name, member.role),
        )
        .buttons(buttons),
        body,
    )
}

pub async fn set_timezone(visit: &Visit) -> Shown {
    let zone = visit.input.get("zone").map(parse_zone).transpose()?;
    let mut tx = visit.store().begin().await?;
    members::set_timezone(&mut tx, &visit.member, zone.as_ref()).await?;
    tx.commit().await?;
    visit.done("/account", "Saved.")
}

pub async fn connect(visit: &Visit) -> Shown {
    let page = Page::new("Link a chat account", "").buttons(button_to("/account", "Done"));
    visit.show(page, card(connect_code(visit, &visit.member).await?))
}
