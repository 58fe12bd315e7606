"""The experiment without ROS: supervision, protocol, run folder and studies."""
