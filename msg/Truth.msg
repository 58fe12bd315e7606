# The simulator's own state, for scoring only.
float64 stamp               # s; of the sensor samples taken in this state
float64[10] state
uint32 falls
