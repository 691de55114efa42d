"""What a host has, and the steps from there to what it should have."""
