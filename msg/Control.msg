# One control step: the estimate, as in State, and the response to it.
uint8 OFF = 0
uint8 BALANCE = 1
uint8 DRIVE = 2
uint8 POLICY = 3
uint8 YIELD = 4             # the supervisor has the motors
uint8 SWAY = 5              # the small motions of commissioning

std_msgs/Header header
float64 time
float64[10] state
string fault
bool usable
bool settled

float64[3] torque           # N m at each wheel
uint8 mode
uint64 sequence             # of the command in force
int32 rollout               # -1 outside a rollout
float64 rollout_time        # s

uint64 step                 # counts these messages
float64 waited              # s since the step before; simulated in lock-step
float64 latency             # s from the IMU sample's arrival to the torque; 0 in lock-step
uint64 controller           # differs for each start of the node

float64[3] assist           # N m; the part of a policy's torque that makes up for weak drives
float64[3] drive            # what each wheel's drive is told: N m, duty or rad/s, before torque_scale
float64[10] reference       # the state from which a new route would begin, with its lean from rest
bool anchored               # as in State
float64[2] radii
