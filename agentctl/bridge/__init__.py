"""An agent's daemon: its conversations, its turn queue and its control socket."""
