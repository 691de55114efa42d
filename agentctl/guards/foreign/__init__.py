"""Tool calls of clients that have no hooks, read as calls of pi's tools."""
