"""The `uhpkit` command: one thin module for each subcommand."""
