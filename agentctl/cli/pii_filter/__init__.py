"""`agentctl pii-filter`."""
