# shellcheck shell=bash
# Installs the reference filesystem MCP server and the Kubernetes one, which the tests start themselves. It needs
# Node 20 or later. Source it with TOOLS (a cache for installs) set.

mcp_version=2026.8.31
mcp_home="$TOOLS/mcp-filesystem-$mcp_version"
export TEST_MCP_FILESYSTEM="$mcp_home/node_modules/.bin/mcp-server-filesystem"

if [ ! -e "$mcp_home/installed" ]; then
    npm install --prefix "$mcp_home" --ignore-scripts --no-audit --no-fund --loglevel error \
        "@modelcontextprotocol/server-filesystem@$mcp_version" &&
        touch "$mcp_home/installed" || return 1
fi

kubernetes_version=0.0.67
kubernetes_home="$TOOLS/kubernetes-mcp-$kubernetes_version"

if [ ! -e "$kubernetes_home/installed" ]; then
    npm install --prefix "$kubernetes_home" --ignore-scripts --no-audit --no-fund --loglevel error \
        "kubernetes-mcp-server@$kubernetes_version" &&
        touch "$kubernetes_home/installed" || return 1
fi
# The program itself. The package's launcher would leave it running when it is killed.
TEST_MCP_KUBERNETES=$(echo "$kubernetes_home"/node_modules/kubernetes-mcp-server-*/bin/*)
export TEST_MCP_KUBERNETES
