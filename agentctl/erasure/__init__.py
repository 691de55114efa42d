"""Removes one person's values from what a host has stored, and deletes what has outlived its retention."""
