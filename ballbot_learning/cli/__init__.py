"""The ballbot command, one file a subcommand."""
