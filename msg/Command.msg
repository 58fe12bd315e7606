# The supervisor's order to one controller. It is repeated until a Control shows its sequence.
uint64 controller
uint64 sequence
uint8 mode                  # as in Control
float64 issued              # s, in the estimate's time; a later one renews a velocity or a route
float64[3] target           # phi_x, phi_y and yaw to drive to
int32 rollout
Policy policy
float64[] velocity          # empty, or forward and left in m/s and turn in rad/s; target is then the room's origin
Route route                 # the same goes for this
