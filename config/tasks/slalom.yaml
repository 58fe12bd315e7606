# Pass one post on the left and the next on the right.
task:
  goal: [3, 0]
  duration: 9
  via_points:
    - {time: 3.2, position: [1, 0.4]}
    - {time: 5.8, position: [2, -0.4]}
planner: {basis_count: 22}
