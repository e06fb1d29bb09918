# For replay_eval.launch.py, and for `tioc demo --config` or `tioc evaluate --config`. docs/settings.md lists the rest.
/**:
  ros__parameters:
    control:
      rate_hz: 60.0
      delay_s: 0.0  # Declared to the controller, and charged to it in the table.
    # Unset, the limits are the model's; a model trained here gets 20 deg/s and 30 deg/s^2.
    # limits:
    #   max_speed_deg_s: 10.0
    #   max_accel_deg_s2: 15.0
    # The game that is played when no recording is named: the size of the paper's, split in two halves.
    simulate:
      seed: 0
      sequences: 46
      frames: 400
