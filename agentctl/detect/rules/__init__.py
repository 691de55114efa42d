"""The built-in rules, by family. `agentctl.detect.catalogue` lists them all."""
