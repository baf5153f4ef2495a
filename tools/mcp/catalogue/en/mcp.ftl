## The prompt for a call of a server's tool

run_tool = Run { $tool } on { $server }
run_described_tool = Run { $tool } on { $server }: “{ $about }”
run_unaccepted_tool = Run { $tool } on { $server }, a new or changed tool that no admin has accepted

## Its receipt

server_failed = the MCP server { $server }: { $cause }
tool_gave_no_reason = the tool gave no reason
server_was_removed = the MCP server { $server } was removed

## A login that can no longer be renewed

login_lapsed = its login has lapsed, and `assent mcp login { $server }` renews it
login_lapsed_alert = The tools of the MCP server { $server } have stopped working: its login has lapsed, and `assent mcp login { $server }` renews it.
