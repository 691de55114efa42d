"""The guards in a running session: questions, remembered answers and records, around the pure verdicts."""
