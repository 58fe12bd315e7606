# The navigator's order to the supervisor. It lapses after 0.5 s, unless its number is sent again.
uint64 number
uint32 permit               # of the situation that it answers
float64 time                # s; of that situation
float64[] velocity          # empty, or forward and left in m/s and turn in rad/s
Route route
