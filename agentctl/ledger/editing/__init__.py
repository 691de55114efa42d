"""Makes one change to `agents.yaml`."""
