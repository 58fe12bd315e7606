"""The topics, and the conversion between ROS messages and plain values."""
