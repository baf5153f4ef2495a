-- Since when a server has failed to list its tools. It is only shown.
ALTER TABLE mcp_servers ADD COLUMN down_since BIGINT;
