"""`agentctl wrap`: run any client behind the gateway."""
