"""The ledger's git repository."""
