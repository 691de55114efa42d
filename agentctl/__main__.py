"""`python -m agentctl`."""

from agentctl.cli.main import main

main()
