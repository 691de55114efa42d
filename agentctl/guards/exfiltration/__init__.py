"""The exfiltration gate: where a tool call sends data, and what that data holds."""
