"""`agentctl agent`."""
