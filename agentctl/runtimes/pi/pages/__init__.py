"""pi's commands. Each has a form for the terminal, for RPC clients and for no interface."""
