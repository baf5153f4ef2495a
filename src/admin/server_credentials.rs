//! Giving an MCP server a new key, at the address that it has.

use assent_base::egress::GivenBy;
use assent_gate::ToolError;
use assent_mcp::{ServerAddress, ToolRules, servers::Server};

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
    let count_before = headers.len();
    headers.retain(|(other, _)| !other.eq_ignore_ascii_case(&name));
    // A further header, such as `Host`, could lead elsewhere on the operator's private network.
    let is_credential = headers.len() < count_before || name.eq_ignore_ascii_case("authorization");
    if !is_credential && !admin.is_operator() {
        given_by = GivenBy::Tenant;
    }
    headers.push((name, value));
    let address = ServerAddress::Http {
        url,
        headers,
        given_by,
    };
    let rules = ToolRules::default();
    let added = servers::probe_and_add(admin, server.name.clone(), address, rules).await?;
    Ok(added.result)
}
