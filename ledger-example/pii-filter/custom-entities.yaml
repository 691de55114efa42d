# Names that are hidden from providers whatever the model thinks of them.
version: 1
entities:
  - name: Larkspur Freight GmbH
    aliases: [Larkspur Freight]
  - Project Halyard
