"""`agentctl host`."""
