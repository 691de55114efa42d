"""Reads `agents.yaml`, and explains its faults."""
