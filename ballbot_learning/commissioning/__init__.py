"""The first day: measuring how a new robot is wired and mounted."""
