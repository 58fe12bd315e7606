# The robot, as the supervisor tells the navigator of it.
float64 time                # s, in the estimate's time, which jumps when another estimator takes over
float64 steady_time         # s, on the supervisor's clock, which never jumps
string obstacle             # what rules driving out, or empty
bool ready                  # a new route may begin
uint32 permit               # changes whenever the operator or a fault ends all driving
uint64 order                # the number of the last one heard
bool driving                # that order is being carried out
float64 departure           # s; of its route
float64[3] home             # phi_x, phi_y and yaw of the room, in the odometry frame
float64[10] state           # in the room's frame
float64[10] reference       # the same, as in Control
