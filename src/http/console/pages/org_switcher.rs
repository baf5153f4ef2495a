//! Changing to another of a person's orgs, with no new sign-in link.
//!
//! A session reaches only the members that it could have signed in as: those to which the chat
//! account that asked for its link is linked. The operator may sign in as anyone, and is offered
//! the members who share an account or a name with theirs.

use assent_base::error::Error;
use assent_core::{
    audit,
    delivery::bots,
    tenancy::{Account, Member, identity, links, members, orgs, sign_in},
};
use assent_gate::{ToolError, ToolResult};
use axum::response::{AppendHeaders, IntoResponse};
use secrecy::ExposeSecret;
use serde_json::json;

use crate::http::{
    console::{
        parts::*,
        request::{PageRequest, PageResult},
    },
    session::CookieKind,
};

/// The chat accounts that are known to be those of the person at the browser.
async fn own_accounts(request: &PageRequest) -> ToolResult<Vec<Account>> {
    let mut store = request.store();
    if request.is_operator() {
        let links = links::list(&mut store, request.org().id, Some(request.member.id)).await?;
        return Ok(links.iter().map(|link| link.account()).collect());
    }
    let account = sign_in::account_of(&mut store, &request.session.secret).await?;
    Ok(Vec::from_iter(account))
}

/// The person's members in other orgs, by org.
async fn other_members(request: &PageRequest) -> ToolResult<Vec<Member>> {
    let mut store = request.store();
    let bots = bots::all(&mut store).await?;
    let mut others = Vec::new();
    for account in own_accounts(request).await? {
        let mut linked = identity::identify(&mut store, &account, None)
            .await?
            .members;
        // An org's own bot vouches for nobody in another org.
        let bot = bots.iter().find(|bot| bot.id == account.bot);
        linked.retain(|member| bot.is_some_and(|bot| bot.serves(member.org.id)));
        others.extend(linked);
    }
    if request.is_operator() {
        for org in orgs::all(&mut store).await? {
            match members::named(&mut store, &org, &request.member.name).await {
                Ok(namesake) => others.push(namesake),
                Err(Error::NotFound(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
    }
    others.retain(|member| member.org.id != request.org().id);
    others.sort_by_key(|member| (member.org.name.clone(), member.name.clone()));
    others.dedup_by_key(|member| member.id);
    Ok(others)
}

/// For the account page of someone who is in further orgs.
pub async fn switcher(request: &PageRequest) -> ToolResult<Option<Html>> {
    let others = other_members(request).await?;
    let rows = others.iter().map(|member| {
        let form = request.form("/account/org").hidden("member", member.id);
        cells![
            element("strong", "", &member.org.name),
            format!("{}, {}", member.name, member.role),
            form.button(&format!("Switch to {}", member.org.name))
        ]
    });
    let orgs = table(&["Org", "You are", ""], rows, NOTHING);
    Ok((!others.is_empty()).then(|| section("Your other orgs", "", NOTHING, orgs)))
}

pub async fn switch(request: &PageRequest) -> PageResult {
    let wanted = request.input.need("member")?;
    let others = other_members(request).await?;
    let member = others.iter().find(|it| it.id.to_string() == wanted);
    let member = member.ok_or_else(|| ToolError::not_found("you are in no such org"))?;
    let mut tx = request.store().begin().await?;
    let detail = json!({ "operator": request.is_operator() });
    audit::record(
        &mut tx,
        member.org.id,
        member.into(),
        "console.signed_in",
        detail,
    )
    .await?;
    let opened = sign_in::switch(&mut tx, &request.session.secret, member).await?;
    tx.commit().await?;
    let sessions = &request.console.sessions;
    let secret = opened.secret.expose_secret();
    let cookie = sessions.set_cookie(CookieKind::Session, secret, opened.lifetime);
    let notice = format!("You are now {} in {}.", member.name, member.org.name);
    Ok((AppendHeaders([cookie]), request.redirect("/", notice)?).into_response())
}
