"""The command line: parse, call, print. One file per noun; heavy imports stay inside the commands."""
