//! The tokens with which programs act for a member.

use assent_core::tenancy::{
    MemberId, Role, ToolLimit, tokens,
    tokens::{NewToken, Scope},
};
use assent_gate::{ToolError, ToolResult};
use secrecy::ExposeSecret;

use crate::{
    admin,
    http::console::{
        form::Field,
        parts::*,
        request::{Page, PageRequest, PageResult},
    },
};

/// The button and dialog with which a member makes a token for themselves.
pub fn create_form(request: &PageRequest) -> Html {
    let scopes = [
        (Scope::Read, "Read only, over MCP and A2A", Role::Viewer),
        (
            Scope::Ask,
            "Read, and write after my YES in chat",
            Role::Member,
        ),
        (
            Scope::DirectWrite,
            "Read, and run built-in writes at once",
            Role::Member,
        ),
        (Scope::Api, "The API: all that I can do here", Role::Viewer),
        (Scope::AskRoom, "Only ask and notify rooms", Role::Member),
    ];
    let theirs = scopes
        .into_iter()
        .filter(|(.., least)| request.member.role >= *least);
    let form = request.form("/account/tokens").fields([
        Field::text("name", "Program")
            .required()
            .hint("Prompts name it as the one that asks."),
        Field::select(
            "scope",
            "It may",
            theirs.map(|(scope, label, _)| (scope, label)),
        ),
        Field::select(
            "lifetime",
            "It lasts",
            [("90d", "90 days"), ("7d", "A week"), ("365d", "A year")],
        ),
    ]);
    form.dialog("New token", "Create")
}

/// A table of one member's tokens, or of the whole org's.
pub async fn listed(request: &PageRequest, of: Option<MemberId>) -> ToolResult<Html> {
    let tokens = tokens::list(&mut request.store(), request.org().id, of).await?;
    let rows = tokens.iter().map(|token| {
        let revoke = request.form(format!("/account/tokens/{}/revoke", token.id));
        let revoke = revoke.confirm(
            "Revoke",
            format!("{} is refused from its next request on.", token.name),
        );
        let name = titled(&token.name, format!("acts for {}", token.member));
        let only = token.tools.patterns();
        let only = only.map(|patterns| format!(", only {}", patterns.join(" ")));
        cells![
            name,
            code(format!("{}{}", token.scopes, only.unwrap_or_default())),
            short(request.time(token.expires_at)),
            revoke
        ]
    });
    let nothing = empty(
        "No tokens",
        "Make one to connect another agent or a script.",
    );
    Ok(table(&["Program", "Scopes", "Expires", ""], rows, nothing))
}

pub async fn create(request: &PageRequest) -> PageResult {
    let input = &request.input;
    let lifetime = request
        .input
        .duration("lifetime")?
        .unwrap_or(tokens::DEFAULT_LIFETIME);
    let new = NewToken {
        name: input.need("name")?,
        scopes: input.text("scope").parse()?,
        tools: ToolLimit::default(),
        lifetime,
    };
    let (token, made) = admin::tokens::create(&request.admin(), &request.member, new).await?;
    let url = format!(
        "{}{}",
        request.console.config.base_url()?,
        if token.scopes.has(Scope::Api) || token.scopes.has(Scope::AskRoom) {
            "api/v1/"
        } else {
            "mcp"
        }
    );
    let how = note(&format!("Send it to `{url}` as `Authorization: Bearer …`."));
    let page = Page::new(
        format!("The token for {}", token.name),
        "Copy it now. It is not shown again.",
    );
    request.show(
        page.buttons(button_to("/account", "Done")),
        card(html![secret(made.expose_secret()), how]),
    )
}

pub async fn revoke(request: &PageRequest) -> PageResult {
    let id = request
        .id
        .parse()
        .map_err(|_| ToolError::not_found("there is no such token"))?;
    let token = admin::tokens::revoke(&request.admin(), id).await?;
    let next = if token.member_id == request.member.id {
        "/account"
    } else {
        "/settings/mcp"
    };
    request.redirect(next, format!("Revoked the token for {}.", token.name))
}
