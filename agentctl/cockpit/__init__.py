"""The web page, its API and the op-relay."""
