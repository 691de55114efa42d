"""Privacy tiers, attestation and zero-retention routing."""
