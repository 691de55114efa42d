"""Check, render, plan and apply one machine's files, users, units, secrets and weights."""
