# The estimate at one IMU sample, in the odometry frame.
std_msgs/Header header
float64 time                # s; runs steadily even where the stamps do not
float64[10] state           # roll, pitch, yaw, phi_x, phi_y in rad, each followed by its rate
string fault                # what is wrong with the sensors, or empty
bool usable                 # good enough to balance on
bool settled                # agrees with the sensors

float64[] memory            # every 40 ms, all that the estimator remembered before this sample
float64 arrival             # s; when the IMU sample came, on the estimator's steady clock
float64 joints_stamp        # only format 1 fills it; it keeps its place so that those bags decode
uint64 estimator            # differs for each start of the node

float64[] joint_samples     # the stamp and the arrival of each joint sample since the last state
string memory_names         # name:size of each part of the memory, in order
uint32 memory_version       # 0 in format 1

float64[] pose_samples      # as joint_samples, for the outside pose
bool anchored               # an outside pose corrects this state
float64[2] radii            # m; of the ball and of the wheels, as that pose shows them, or 0
