"""The sections of `agents.yaml`, one module each."""
