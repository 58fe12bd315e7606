# u(t, x) = sum_i g_i(t) [1, x] parameters[i]
float64[] parameters        # basis count x 11 x 3, by row; empty for no policy
float64 duration            # s
