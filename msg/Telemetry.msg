# The robot as seen from the start. Without a header, rqt_plot draws it at its arrival.
float64 time                # s
int32 rollout               # -1 outside a rollout
float64 x                   # m
float64 y                   # m
float64 heading             # rad
float64 speed               # m/s
float64 roll                # rad
float64 pitch               # rad
float64 tilt                # rad
float64 torque_1            # N m
float64 torque_2
float64 torque_3
