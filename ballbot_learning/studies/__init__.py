"""Comparisons of the learning methods over many seeds or robots, without ROS."""
