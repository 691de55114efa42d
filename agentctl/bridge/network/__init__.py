"""An agent's closed network: a namespace with only loopback, and a proxy for the hosts that are listed."""
