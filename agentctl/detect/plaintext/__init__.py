"""Decodes a text once for every layer of detection, and maps findings back to the original."""
