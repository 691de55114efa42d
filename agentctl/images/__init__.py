"""Reads the text in pictures, and paints over what is found in it."""
