"""For each wire format, which fields of a request are protocol, which are prose, and which hold files."""
