-- What a server says of how to use its tools.
ALTER TABLE mcp_servers ADD COLUMN instructions TEXT;
