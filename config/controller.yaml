# For controller.launch.py, and for `tioc run --config`. Copy it and change what differs. docs/settings.md lists the rest.
/**:
  ros__parameters:
    control:
      rate_hz: 60.0
      delay_s: 0.0  # From a command to the head's motion.
      input_delay_s: 0.0  # From a picture to its stamp, or to its arrival if it has none.
      stale_after_s: 1.0  # Brake when the players stop coming.
      home_after_s: 10.0  # Pan home when the court stays empty.
    # Unset, the limits are those that the model was trained for.
    # limits:
    #   max_speed_deg_s: 20.0
    #   max_accel_deg_s2: 30.0
    #   min_pan_deg: -60.0
    #   max_pan_deg: 60.0
    topics:
      players: players
      presence: presence
      command: pan/command
      head: pan/joint_states
      joy: joy
      joint: pan
    joystick:
      axis: 0  # The left stick, from side to side.
      hand_back_s: 2.0
