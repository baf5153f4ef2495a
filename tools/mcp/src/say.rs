//! What the MCP pack says in chat. The words are in `catalogue/en/mcp.ftl`.

use std::fmt::Display;

assent_core::messages! {
    from "mcp.ftl";

    fn run_tool(tool: &str, server: &str);
    fn run_described_tool(tool: &str, server: &str, about: &str);
    fn run_unaccepted_tool(tool: &str, server: &str);
    fn server_failed(server: &str, cause: &dyn Display);
    fn tool_gave_no_reason();
    fn server_was_removed(server: &str);
    fn login_lapsed(server: &str);
    fn login_lapsed_alert(server: &str);
}
