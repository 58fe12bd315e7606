# The supervisor's state.
string phase                # disarmed, balancing, homing, ready, rollout, catching or driving; replay from the player
string waiting_for          # what holds up the run, or why arming is refused
string fault                # latched until reset
bool standby                # the supervisor itself is balancing the robot
uint32 falls
float64[3] home             # phi_x, phi_y and yaw of the start, in the odometry frame
float64 sensor_age          # s since the last IMU sample
float64 loop_delay          # s; the longest latency of a control step since the last status
string conditions           # the drives' strength, the friction and the slope, as observed
builtin_interfaces/Time stamp
bool standby_unfit          # the supervisor has missed samples, and may fail to take over
string[] requests           # the operator's services that would be granted now
bool drivable               # a goal would be accepted
