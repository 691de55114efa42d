"""Calls to the operating system's own programs."""
