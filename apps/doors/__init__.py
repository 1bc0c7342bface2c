"""How hosts and programs come in: REST and MCP. Translation only."""
