# In lock-step, one node's word to the next that it may act.
float64 time                # s, simulated
uint64[] counts             # messages so far on truth, joint_states, the pose, imu/data, command, state, control and the torques
