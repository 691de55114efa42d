"""The ways in which one value can be spelt, for the search in `known`."""
