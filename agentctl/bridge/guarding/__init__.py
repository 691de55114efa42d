"""The guards, joined to the gateway, to pi's extension and to Claude Code's hooks."""
