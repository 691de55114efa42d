"""The clients that agentctl knows. Each is one folder or file, and one line of `registry`."""
