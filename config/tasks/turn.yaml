# Drive two metres, and arrive facing left.
task: {goal: [2, 1], duration: 6, heading: 1.5708}
