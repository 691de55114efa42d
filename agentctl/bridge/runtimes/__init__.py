"""How each runtime is started behind the gateway, and how a turn is driven through it."""
