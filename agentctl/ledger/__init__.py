"""The schema of `agents.yaml`, comment-preserving edits and commits."""
