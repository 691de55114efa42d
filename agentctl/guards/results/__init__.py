"""Credentials in a tool's result."""
