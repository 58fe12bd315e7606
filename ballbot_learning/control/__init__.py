"""Tasks and costs, planning, policies, and the law that keeps the robot up."""
