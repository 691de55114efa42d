"""Paths, errors and atomic writes."""
