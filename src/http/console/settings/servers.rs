//! The org's MCP servers, and the tokens with which other agents reach the org.

use assent_base::text::visible;
use assent_gate::{ToolError, ToolResult};
use assent_mcp::{
    ListedTool, ServerAddress, ToolRules, ToolStatus, probe_stored, servers,
    servers::{Server, ToolCounts, ToolDecision},
};
use url::Url;

use super::{page, tokens};
use crate::{
    admin::{self, Outcome, servers::ServerRequest},
    http::console::{
        form::{Field, capital},
        parts::*,
        request::{PageRequest, PageResult},
    },
    removal,
};

const HERE: &str = "/settings/mcp";
const TAB: &str = "MCP and tokens";

fn path(server: &Server) -> String {
    format!("{HERE}/{}", server.name)
}

/// As it was when it last had to list its tools.
fn health(request: &PageRequest, server: &Server) -> Html {
    match server.down_since {
        Some(since) => titled(
            badge(Tone::Bad, "Down"),
            format!("Since {}", request.time(since)),
        ),
        None => badge(Tone::Good, "Up when last asked"),
    }
}

fn header_field() -> Field {
    Field::typed("password", "header", "Header")
}

fn parse_header(typed: &str) -> ToolResult<(String, String)> {
    let (name, value) = typed
        .split_once(':')
        .ok_or_else(|| ToolError::invalid("write the header as NAME: VALUE"))?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

pub async fn list(request: &PageRequest) -> PageResult {
    let mut rows = Vec::new();
    for server in servers::all(&mut request.store(), request.org().id).await? {
        let ToolCounts {
            unasked,
            ask,
            to_accept,
        } = server.counts();
        rows.push(cells![
            titled(
                link(&path(&server), &server.name),
                server.address(request.store())?.to_string()
            ),
            health(request, &server),
            unasked.to_string(),
            ask.to_string(),
            html![
                (to_accept > 0).then(|| badge(Tone::Warn, format!("{to_accept} to accept"))),
                button_to(&path(&server), "Tools")
            ],
        ]);
    }
    let add = request.form(HERE).primary().fields([
        Field::text("name", "Name")
            .required()
            .hint("Its tools are named NAME__TOOL."),
        Field::typed("url", "address", "Address")
            .required()
            .hint("Its Streamable HTTP endpoint."),
        header_field().hint("Optional, such as Authorization: Bearer …"),
    ]);
    let add = add.more([
        Field::text("only", "Only these tools")
            .hint("Patterns such as get_*, with commas between."),
        Field::text("except", "Except these tools"),
    ]);
    let nothing = empty(
        "No MCP servers",
        "Add one, and the agent can use its tools. Every write still waits for a YES.",
    );
    let tokens = tokens::listed(request, None).await?;
    let body = html![
        card(table(
            &["Server", "Health", "Run unasked", "Ask first", ""],
            rows,
            nothing
        )),
        section(
            "Tokens",
            "Other agents and scripts use these to act for a member.",
            tokens::create_form(request),
            tokens
        ),
    ];
    request.show(
        page(TAB, "MCP servers", "Tools from your own systems.")
            .buttons(add.dialog("Add a server", "Check and add")),
        body,
    )
}

pub async fn add(request: &PageRequest) -> PageResult {
    let input = &request.input;
    let url = input.parsed::<Url>("address")?;
    let url = url.ok_or_else(|| ToolError::invalid("fill in the address"))?;
    let header = input.get("header").map(parse_header).transpose()?;
    let name = input.need("name")?;
    let existing = admin::servers::existing(&request.admin(), name).await?;
    if let Some(server) = &existing {
        let words = format!(
            "A server named {} exists. This would replace its address and its credentials. It \
             keeps its choices of tools, but only at the same address do they go on running \
             unasked.",
            server.name
        );
        if let Some(question) = request.ask_first("Replace", &words) {
            return question;
        }
    }
    let server = ServerRequest {
        name,
        url,
        headers: Vec::from_iter(header),
        rules: ToolRules::new(input.list("only", ','), input.list("except", ',')),
    };
    let added = admin::servers::add(&request.admin(), server).await?;
    let warnings: String = added
        .warnings
        .iter()
        .map(|warning| format!(" Warning: {warning}."))
        .collect();
    match added.result {
        Outcome::Made(server) => {
            let name = &server.name;
            let done = if existing.is_some() {
                "Replaced"
            } else {
                "Added"
            };
            let notice =
                format!("{done} {name}. Look over which of its tools run unasked.{warnings}");
            request.redirect(&path(&server), notice)
        }
        Outcome::Waiting(action) => request.waits_for_second(&action, &warnings),
    }
}

async fn find(request: &PageRequest) -> ToolResult<Server> {
    Ok(servers::named(&mut request.store(), request.org().id, &request.id).await?)
}

pub async fn show(request: &PageRequest) -> PageResult {
    let server = find(request).await?;
    let work = request.waiting_work().await?;
    let form = |verb| request.form(format!("{}/{verb}", path(&server)));
    let rows = server.offered().map(|(tool, status)| {
        let rule = |ruling| {
            form("rule")
                .hidden("tool", &tool.name)
                .hidden("seen", &tool.fingerprint)
                .hidden("ruling", ruling)
        };
        let unasked = format!(
            "{} then runs whenever a model calls it. Allow that only if it changes nothing.",
            tool.name
        );
        let (tone, button) = match status {
            ToolStatus::Unasked => (Tone::Info, rule("write").button("Make it ask")),
            ToolStatus::Asks => (
                Tone::Good,
                rule("read-only").confirm("Run unasked", unasked),
            ),
            ToolStatus::New | ToolStatus::Changed => (
                Tone::Warn,
                rule("accept")
                    .approves()
                    .about(in_full(tool))
                    .dialog("Review", "Accept"),
            ),
        };
        let gate = tool.why_unusable().map_or_else(
            || badge(tone, capital(&status.to_string())),
            |fault| titled(badge(Tone::Bad, "Not offered"), fault),
        );
        cells![
            titled(
                tool.full_name(&server.name),
                visible(tool.description.lines().next().unwrap_or_default())
            ),
            gate,
            button
        ]
    });
    let remove = form("remove").confirm_removal(
        format!("The agent loses {}'s tools.", server.name),
        &work.waiting_on(removal::tools_of_server(&server)),
    );
    let address = server.address(request.store())?;
    let takes_header = matches!(address, ServerAddress::Http { .. }) && server.login_id.is_none();
    let renew = takes_header.then(|| {
        let hint = "Such as Authorization: Bearer …";
        form("credentials")
            .about(note(
                "It keeps its address, its other headers and its choices of tools.",
            ))
            .fields([header_field().required().hint(hint)])
            .dialog("Replace credentials", "Replace")
    });
    let page = page(TAB, &server.name, &format!("`{address}`"));
    let tools = table(
        &["Tool", "Gate", ""],
        rows,
        empty("It offers no tools", "Check it again once it does."),
    );
    request.show(
        page.buttons(html![form("check").button("Check now"), renew, remove]),
        html![
            card(facts([("Health", health(request, &server))])),
            card(tools)
        ],
    )
}

/// All that a model would be told of it.
fn in_full(tool: &ListedTool) -> Html {
    html![
        prose(visible(&tool.description)),
        element("pre", "", visible(&format!("{:#}", tool.schema)))
    ]
}

pub async fn check(request: &PageRequest) -> PageResult {
    let server = find(request).await?;
    let store = request.store();
    let catalog = match probe_stored(store, &server).await {
        Ok(catalog) => catalog,
        Err(fault) => {
            let failure = format!("the server {} is down: {fault}", server.name);
            return request.redirect_failed(&path(&server), &failure);
        }
    };
    servers::update_listing(store, server.org_id, server.id, &catalog).await?;
    request.redirect(
        &path(&server),
        format!("{} is up, and these are its tools now.", server.name),
    )
}

pub async fn replace_credentials(request: &PageRequest) -> PageResult {
    let server = find(request).await?;
    let header = parse_header(request.input.need("header")?)?;
    let admin = request.admin();
    let outcome = admin::server_credentials::replace_header(&admin, &server, header).await?;
    let notice = format!("Replaced the credentials of {}.", server.name);
    request.redirect_after(outcome, &path(&server), notice)
}

pub async fn rule(request: &PageRequest) -> PageResult {
    let server = find(request).await?;
    let tool = request.input.text("tool");
    let fingerprint = request.input.text("seen");
    let ruling = match request.input.text("ruling") {
        "read-only" => ToolDecision::ReadOnly,
        "accept" => ToolDecision::Accept,
        _ => ToolDecision::Write,
    };
    let outcome =
        admin::servers::rule_on_tool(&request.admin(), &server, tool, fingerprint, ruling).await?;
    request.redirect_after(outcome, &path(&server), format!("Saved {tool}."))
}

pub async fn remove(request: &PageRequest) -> PageResult {
    let server = find(request).await?;
    let removals = &request.console.removals;
    let ended = admin::servers::remove(&request.admin(), removals, &server).await?;
    let gone = format!("{} and its tools", server.name);
    request.redirect(HERE, removal::report(gone, &ended))
}
