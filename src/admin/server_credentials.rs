//! Giving an MCP server a new key, at the address that it has.

use assent_base::egress::GivenBy;
use assent_gate::{ToolError, is_secret_name};
use assent_mcp::{
    Catalog, ListedTool, ServerAddress, ToolRules,
    servers::{Server, update_listing},
};

use super::{context::Admin, error::AdminResult, second_person::Outcome, servers};

/// Sets one of the headers that are sent to a server. Its other headers stay, and so does all that
/// admins have decided about its tools.
pub async fn replace_header(
    admin: &Admin<'_>,
    server: &Server,
    (name, value): (String, String),
) -> AdminResult<Outcome<Server>> {
    admin.authorize()?;
    let operators_alone = || {
        let refusal = format!("{} takes its credentials from the operator", server.name);
        ToolError::forbidden(refusal)
    };
    if server.login_id.is_some() {
        return Err(operators_alone().into());
    }
    let ServerAddress::Http {
        url,
        mut headers,
        mut given_by,
    } = server.address(admin.store)?
    else {
        return Err(operators_alone().into());
    };
    let mut others = headers.iter();
    let is_there = others.any(|(other, _)| other.eq_ignore_ascii_case(&name));
    headers.retain(|(other, _)| !other.eq_ignore_ascii_case(&name));
    // Any other header, such as `Host`, could lead elsewhere on the operator's private network.
    let is_credential =
        name.eq_ignore_ascii_case("authorization") || (is_there && is_secret_name(&name));
    if !is_credential && !admin.is_operator() {
        given_by = GivenBy::Tenant;
    }
    headers.push((name, value));
    let address = ServerAddress::Http {
        url,
        headers,
        given_by,
    };
    let listed = servers::list_tools(admin, &address).await?;
    let accepted = Catalog {
        tools: accepted_tools(server),
        instructions: listed.instructions.clone(),
    };
    let name = server.name.clone();
    let added = servers::submit(admin, name, (address, accepted), ToolRules::default()).await?;
    // Whatever is new or has changed then waits to be reviewed, as it would with the old key.
    if let Outcome::Made(made) = &added.result {
        update_listing(admin.store, made.org_id, made.id, &listed).await?;
    }
    Ok(added.result)
}

fn accepted_tools(server: &Server) -> Vec<ListedTool> {
    let accepted = server.offered().filter(|(_, status)| status.is_accepted());
    accepted.map(|(tool, _)| tool.clone()).collect()
}
