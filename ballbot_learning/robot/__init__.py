"""The robot: its parameters, kinematics and dynamics."""
