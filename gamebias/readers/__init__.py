"""Tables and languages from other people's files. Only a torch file imports torch."""
