"""Calls to a KServe v2 detector."""
