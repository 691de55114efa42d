"""Reads a plain text as fields and tables: names and values, with offsets. It judges no value."""
