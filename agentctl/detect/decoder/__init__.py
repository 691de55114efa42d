"""Turns a model's output into spans."""
