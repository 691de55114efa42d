"""Restores a provider's reply, one module for each wire format.

Prose is passed on as it comes. A tool call is held until it is whole, restored, and put to a check.
"""
