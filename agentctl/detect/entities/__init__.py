"""The operator's own list of names: its source file, its compiled form and the search."""
