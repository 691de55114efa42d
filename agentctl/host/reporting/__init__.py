"""`status` and `doctor`: they read a host and change nothing."""
