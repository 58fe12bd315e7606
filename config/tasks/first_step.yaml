# A first task for a new robot: 0.3 m forward, in a small room.
task: {goal: [0.3, 0], duration: 3}
limits:
  speed: 0.6
  room: {x: [-1, 1.3], y: [-1, 1]}
