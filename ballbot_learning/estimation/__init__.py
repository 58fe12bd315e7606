"""From IMU and encoder samples to the state."""
