"""Claude Code: its launch, its stream-json mode, its hooks and its forks."""
