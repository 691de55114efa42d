"""Puts a gateway, a detector and the guards together, for an agent, `wrap` or the Python API."""
