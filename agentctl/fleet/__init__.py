"""Run `host` on many machines over SSH."""
