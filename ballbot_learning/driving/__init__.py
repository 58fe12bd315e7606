"""From goals and velocity commands to the supervisor's orders."""
