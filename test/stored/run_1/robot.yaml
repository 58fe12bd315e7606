robot:
  ball: {mass: 2.65, radius: 0.125, inertia: 0.0166}
  body:
    mass: 19.594433406933767
    center_of_mass: [0.0025131823078685897, 0.003053061825976491, 0.19429247805728958]
    inertia: [1.996426718585772, 2.0005304846184204, 0.1682683198348711]
  wheels:
    radius: 0.064
    zenith_angle: 0.785398163
    max_torque: 5.0
    inertia: 0.0
    joints: [wheel_1, wheel_2, wheel_3]
    encoder_scale: [1.0, 1.0, 1.0]
    encoder_wrap: 6.283185307179586
    channels: [0, 1, 2]
    torque_scale: [1.0, 1.0, 1.0]
  drive: {gain: 0.8116162474790197, coulomb_friction: 0.07040818131546103, viscous_friction: 
      0.0012932948489238205, delay: 0.005204497749462511, lag: 0.004991692372243262}
  imu:
    position: [0.0, 0.0, 0.275]
    rotation: [0.0, 0.0, 0.0]
    world_frame: enu
    rate: 100.0
    gyro_scale: 1.0
    accelerometer_scale: 1.0
    gyro_bias: [0.0, 0.0, 0.0]
    accelerometer_bias: [0.0, 0.0, 0.0]
limits:
  tilt: 0.1745
  speed: 1.5
  room:
    x: [-1.5, 5.0]
    y: [-1.5, 3.0]
  gap: 0.012
  torque_mismatch: 0.4
  anchor_distance: 100.0
  confirm: false
estimator: {use_orientation: true, gravity_time: 3.0, velocity_time: 0.01}
simulator:
  robot:
    ball: {mass: 2.65, radius: 0.125, inertia: 0.0166}
    body:
      mass: 18.66
      center_of_mass: [0.0, 0.0, 0.1956]
      inertia: [1.8, 1.8037, 0.166703]
    wheels:
      radius: 0.064
      zenith_angle: 0.785398163
      max_torque: 5.0
      inertia: 0.0
      joints: [wheel_1, wheel_2, wheel_3]
      encoder_scale: [1.0, 1.0, 1.0]
      encoder_wrap: 6.283185307179586
      channels: [0, 1, 2]
      torque_scale: [1.0, 1.0, 1.0]
    drive: {gain: 1.0, coulomb_friction: 0.0, viscous_friction: 0.0, delay: 0.0, lag: 0.0}
    imu:
      position: [0.0, 0.0, 0.275]
      rotation: [0.0, 0.0, 0.0]
      world_frame: enu
      rate: 100.0
      gyro_scale: 1.0
      accelerometer_scale: 1.0
      gyro_bias: [0.0, 0.0, 0.0]
      accelerometer_bias: [0.0, 0.0, 0.0]
  family_member: null
  raw_imu: false
  heading: 0.0
  faults: []
