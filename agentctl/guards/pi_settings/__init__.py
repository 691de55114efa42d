"""A person's pi-privacy and pi-redact settings."""
