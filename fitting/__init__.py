"""Fits the decoder: `python -m fitting`."""
