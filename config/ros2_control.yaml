# ros2_control controllers for the three topics that the nodes use. Your URDF gives each wheel an
# effort command and a position state, and has a sensor called imu. docs/hardware.md shows how to
# spawn them.
/**/controller_manager:
  ros__parameters:
    update_rate: 200    # Hz; the same as robot.imu.rate
    joint_state_broadcaster: {type: joint_state_broadcaster/JointStateBroadcaster}
    imu: {type: imu_sensor_broadcaster/IMUSensorBroadcaster}
    wheel_torque: {type: forward_command_controller/ForwardCommandController}

# Publishes imu/imu, which is remapped to imu/data.
/**/imu:
  ros__parameters:
    sensor_name: imu
    frame_id: imu_link

# Subscribes to wheel_torque/commands. It has no timeout: it holds the last torque for ever.
/**/wheel_torque:
  ros__parameters:
    joints: [wheel_1, wheel_2, wheel_3]
    interface_name: effort
