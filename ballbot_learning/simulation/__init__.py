"""Simulated robots, with their drives and sensors."""
