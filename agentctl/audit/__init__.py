"""The record of what went to which provider and who changed what. It holds no personal data."""
