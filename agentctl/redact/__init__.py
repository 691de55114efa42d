"""The identity map, substitution, stream restoring, withholding and the side-log."""
