"""What a host should have, as a pure function of the ledger."""
