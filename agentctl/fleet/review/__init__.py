"""Compares two revisions of the ledger for a reviewer."""
