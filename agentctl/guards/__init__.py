"""Verdicts on tool calls, tool results and model switches."""
