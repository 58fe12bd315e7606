# In lock-step, when the simulator's messages arrive. There is one for each IMU sample.
float64[] joint_arrivals    # s; of each joint message since the IMU sample before
float64 arrival             # s; of the IMU sample
