"""Teach a ball-balancing robot a better manoeuvre from a few rollouts."""
