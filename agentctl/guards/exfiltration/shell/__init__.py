"""What a shell line runs, and where each of its commands can send data."""
