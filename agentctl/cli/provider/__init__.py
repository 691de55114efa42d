"""`agentctl provider`."""
