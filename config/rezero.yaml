# Every setting, at its default. docs/configuration.md gives the meanings and ranges.
# The robot is ETH's Rezero, with the values of leggedrobotics/ocs2; its torque limit is assumed.
robot:
  ball: {mass: 2.65, radius: 0.125, inertia: 0.0166}
  body: {mass: 18.66, center_of_mass: [0, 0, 0.1956], inertia: [1.8, 1.8037, 0.166703]}
  wheels:
    radius: 0.064
    zenith_angle: 0.785398163
    azimuths: [0, 2.0943951023931953, 4.1887902047863905]
    max_torque: 5.0
    friction: 0.8
    inertia: 0
    joints: [wheel_1, wheel_2, wheel_3]
    encoder_scale: [1, 1, 1]
    encoder_wrap: 6.283185307179586
    channels: [0, 1, 2]
    torque_scale: [1, 1, 1]
  drive:
    mode: torque
    stall_torque: null
    free_speed: null
    gain: 1
    motor_gains: [1, 1, 1]
    coulomb_friction: 0
    viscous_friction: 0
    delay: 0
    lag: 0
  imu:
    position: [0, 0, 0.275]    # m, from the ball's centre
    rotation: [0, 0, 0]
    world_frame: enu
    rate: 200
    gyro_scale: 1
    accelerometer_scale: 1
    gyro_bias: [0, 0, 0]
    accelerometer_bias: [0, 0, 0]
  topics: {imu: imu/data, joints: joint_states, command: null, pose: null}

task:
  goal: [3.0, 1.0]    # m, forward and left of where the rollout starts
  duration: 6.0       # s
  heading: 0
  via_points: []
  cost: paper
  weights:
    torque: 1.5
    yaw: 10
    yaw_rate: 1
    tilt: 0
    final_angle: 10
    final_angle_rate: 20
    final_position: 100
    final_velocity: 40
    via_point: 100

planner: {rate: 50, basis_count: null}

learning:
  method: pi2-01
  iterations: 12
  new_rollouts: 4
  reused_rollouts: 4
  noise: 1
  uniform_noise: null
  repeats: 5
  seed: 0

limits:
  tilt: 0.1745    # rad (10 degrees)
  speed: 1.5
  effort: 0.55
  firmness: 1
  room: {x: [-1.5, 5.0], y: [-1.5, 3.0]}    # m, from where the robot is armed
  gap: 0.012
  anchor_distance: 100
  confirm: false

estimator: {use_orientation: true, gravity_time: 3, pose_offset: [0, 0, 0]}

simulator:
  robot: null
  family_member: null
  raw_imu: false
  heading: 0
  habits:
    imu_jitter: 0
    joint_jitter: 0
    refresh: [0, 0, 0]
    split_joints: false
    velocities_only: false
    failed_reads: 0
    lost_samples: 0
    stall: 0
    gyro_spikes: 0
    vibration: [0, 0, 0]
    encoder_counts: null
    ball_spin: 0
    slope: [0, 0]
    rug: 0
    battery: 1
    battery_time: 120
    motor_gains: [1, 1, 1]
    stiction: 0
    cogging: 0
    roller_bumps: 0
    speed_loop: 120
  pose: {rate: 100, delay: 0.03, noise: 0.0005, stamped_on_arrival: false}
  faults: []
