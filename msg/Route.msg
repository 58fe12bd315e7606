# A planned motion in the room's frame, sampled at 25 Hz. It is empty where there is none.
float32[] states            # (n + 1) x 10, with the lean from rest
float32[] torques           # n x 3, N m
float64 departure           # s, in the estimate's time; NaN for as soon as it is heard
