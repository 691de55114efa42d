"""Run one agent: its runtime, its sessions, its control socket and the pi extension."""
