"""The loopback proxy, and one small codec per provider wire format."""
