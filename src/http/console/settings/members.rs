//! Members, their roles, and the chat accounts that are linked to them.

use assent_base::{clock::spell_duration, text::one_line};
use assent_core::tenancy::{Member, Role, codes, links, links::AccountLink, members};
use assent_gate::{ToolError, ToolResult, pack::Removable};

use super::{bots, page};
use crate::{
    admin::{self, Outcome},
    http::console::{
        form::{Field, capital},
        parts::*,
        request::{Page, PageRequest, PageResult},
    },
    removal,
};

const HERE: &str = "/settings";

fn role_field(role: Role) -> Field {
    let roles = [
        (Role::Viewer, "Viewer: reads"),
        (Role::Member, "Member: also writes"),
        (Role::Admin, "Admin: also manages the org"),
    ];
    Field::select("role", "Role", roles).value(role)
}

pub fn account_name(link: &AccountLink) -> String {
    one_line(
        link.account_name
            .as_deref()
            .unwrap_or(link.account.as_str()),
    )
}

pub async fn list(request: &PageRequest) -> PageResult {
    let mut store = request.store();
    let org = request.org();
    let members = members::all(&mut store, org.id).await?;
    let links = links::list(&mut store, org.id, None).await?;
    let work = request.waiting_work().await?;
    let rows = members.iter().map(|member| {
        let waiting_work = work.waiting_on(Removable::Member(member.id));
        member_row(request, member, &links, &waiting_work)
    });
    let add = request.form("/settings/members").primary().fields([
        Field::text("name", "Name").required(),
        role_field(Role::Member),
    ]);
    let page = page(
        "Members",
        "Members",
        "A person is known by the chat accounts that they link with a connect code.",
    );
    let members = table(&["Name", "Role", "Chat accounts", ""], rows, NOTHING);
    request.show(
        page.buttons(add.dialog("Add a member", "Add")),
        card(members),
    )
}

fn member_row(
    request: &PageRequest,
    member: &Member,
    links: &[AccountLink],
    waiting_work: &[String],
) -> Vec<Html> {
    let form = |verb| request.form(format!("/settings/members/{}/{verb}", member.id));
    let name = &member.name;
    let theirs = links.iter().filter(|link| link.member_id == member.id);
    let accounts = Html::from_iter(theirs.map(|link| {
        block(
            "",
            html![account_name(link), soft(format!(" on {}", link.bot_name))],
        )
    }));
    let unlinked =
        format!("{name}'s chat accounts, unused codes, console sessions and tokens stop working.");
    let buttons = html![
        form("code").button("Connect code"),
        form("role")
            .showing(&member.role)
            .fields([role_field(member.role)])
            .dialog("Change role", "Save"),
        (!accounts.is_empty()).then(|| form("unlink").confirm("Unlink", unlinked)),
        form("remove").confirm_removal(
            format!(
                "{name} leaves {}, with their accounts and tokens.",
                member.org.name
            ),
            waiting_work
        ),
    ];
    let accounts = if accounts.is_empty() {
        soft("Not connected")
    } else {
        accounts
    };
    let role = badge(
        if member.role == Role::Admin {
            Tone::Info
        } else {
            Tone::Plain
        },
        capital(&member.role.to_string()),
    );
    cells![element("strong", "", name), role, accounts, buttons]
}

async fn find(request: &PageRequest) -> ToolResult<Member> {
    let missing = || ToolError::not_found("there is no such member");
    members::get(
        &mut request.store(),
        request.org().id,
        request.id.parse().map_err(|_| missing())?,
    )
    .await?
    .ok_or_else(missing)
}

pub async fn add(request: &PageRequest) -> PageResult {
    let name = request.input.need("name")?;
    let role = request.input.need("role")?.parse()?;
    match admin::members::add(&request.admin(), name, role).await? {
        Outcome::Made(member) => {
            let notice = format!("Added {}. Next, give them a connect code.", member.name);
            request.redirect(HERE, notice)
        }
        Outcome::Waiting(action) => request.waits_for_second(&action, ""),
    }
}

pub async fn set_role(request: &PageRequest) -> PageResult {
    let member = find(request).await?;
    request.require_unchanged(&member.role)?;
    let role = request.input.need("role")?.parse()?;
    let outcome = admin::members::set_role(&request.admin(), member.id, role).await?;
    // An admin who has changed their own role may no longer open this page.
    let next = if member.id == request.member.id {
        "/"
    } else {
        HERE
    };
    let notice = format!("{} now has the role {role}.", member.name);
    request.redirect_after(outcome, next, notice)
}

pub async fn unlink(request: &PageRequest) -> PageResult {
    let member = find(request).await?;
    admin::links::remove_all(&request.admin(), &member).await?;
    request.redirect(HERE, format!("{} is unlinked everywhere.", member.name))
}

pub async fn remove(request: &PageRequest) -> PageResult {
    let member = find(request).await?;
    let ended =
        admin::members::remove(&request.admin(), &request.console.removals, &member).await?;
    request.redirect(HERE, removal::report(&member.name, &ended))
}

pub async fn connect(request: &PageRequest) -> PageResult {
    let member = find(request).await?;
    let page = Page::new(
        format!("A connect code for {}", member.name),
        "Give it to them alone. It is not shown again.",
    );
    request.show(
        page.buttons(button_to(HERE, "Done")),
        card(connect_code(request, &member).await?),
    )
}

/// Makes a code, and shows it with a link and a QR code for each bot that has one.
pub async fn connect_code(request: &PageRequest, member: &Member) -> ToolResult<Html> {
    let bots = bots::serving(request).await?;
    if bots.is_empty() {
        return Err(ToolError::invalid(
            "there is no bot to send a code to yet; an admin adds one under Settings",
        ));
    }
    let Outcome::Made(issued) = admin::codes::issue(&request.admin(), member).await? else {
        let waits = "This code needs a second person's approval, and they have been asked. You \
                     then get it in chat.";
        return Ok(html![
            notice(Tone::Warn, waits),
            block("row", button_to("/approvals", "See what waits"))
        ]);
    };
    let code = issued.code.to_string();

    let ways = bots.iter().map(|bot| {
        let platform = request
            .console
            .platforms
            .iter()
            .find(|platform| platform.name() == bot.platform);
        let deep_link = platform.and_then(|platform| platform.connect_link(&bot.profile.0, &code));
        let open = deep_link.map(|url| html![qr_code(&url), button_to(&url, "Open the chat")]);
        block(
            "way",
            html![
                titled(
                    &bot.profile.0.handle,
                    format!("on {}", bots::platform_title(&bot.platform))
                ),
                open
            ],
        )
    });
    let how = format!(
        "Send it to a bot in a direct chat, or scan a QR code. It links one account to {}, within \
         {}.",
        member.name,
        spell_duration(codes::LIFETIME)
    );
    let is_asked = !request.is_operator()
        && !links::list(&mut request.store(), member.org.id, Some(member.id))
            .await?
            .is_empty();
    let first = is_asked.then(|| {
        note(&format!(
            "{} must then say YES from an account that is linked already.",
            member.name
        ))
    });
    Ok(html![
        block("large", secret(&code)),
        note(&how),
        first,
        block("ways", Html::from_iter(ways))
    ])
}
