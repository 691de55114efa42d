"""What goes to a provider in place of a file: its redacted text, a painted picture, or a note."""
