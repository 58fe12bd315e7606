# The estimate at one IMU sample, in the odometry frame.
std_msgs/Header header
float64 time                # s; runs steadily even where the stamps do not
float64[10] state           # roll, pitch, yaw, phi_x, phi_y in rad, each followed by its rate
string fault                # what is wrong with the sensors, or empty
bool usable                 # good enough to balance on
bool settled                # agrees with the sensors

float64[] memory            # all that the estimator remembers: a replay starts from it
float64 arrival             # s; when the IMU sample came, on the estimator's steady clock
float64 joints_stamp        # s; of the last joint sample that it used
uint64 estimator            # differs for each start of the node
