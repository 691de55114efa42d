"""The clients that agentctl knows, one folder each."""
