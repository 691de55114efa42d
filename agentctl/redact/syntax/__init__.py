"""How a value must be written where its placeholder stands: in a shell line, a string, a cell, a pattern.

Each reader takes a text in which `SLOT` stands for the placeholders, and returns one `Place` for each.
"""
