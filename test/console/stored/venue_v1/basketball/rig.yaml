/**:
  ros__parameters:
    head:
      url: onvif://admin@127.0.0.1:4
      reply_timeout_s: 0.4
      command_timeout_s: 0.25
      counts_per_degree: 51.2
      zero_counts: 0.0
      reversed: false
      slow_mode: true
      speeds_deg_s: 0.5 0.7 0.9 1.1 1.3 1.5 1.9 2.3 2.7 3.1 3.5 4.1 4.7 5.3 5.9 6.5
        7.3 8.1 8.9 9.6 10.8 13.2 26.4 60
      accel_deg_s2: 120.0
      delay_s: 0.152
      tilt_counts_per_degree: 51.2
      tilt_zero_counts: 0.0
      tilt_reversed: false
      tilt_speeds_deg_s: 0.5 0.7 0.9 1.1 1.3 1.5 1.9 2.3 2.7 3.1 3.5 4.1 4.7 5.3 5.9
        6.5 7.3 8.1 8.9 9.6
      zoom_counts: 0 3521 6252 8213 9620 10679 11515 12208 12812 13357 13832 14250
        14620 14950 15248 15516 15761 15986 16192 16384
      zoom_fov_deg: 70 38.5907 26.2756 19.8583 15.9439 13.3128 11.4246 10.0042 8.8974
        8.01071 7.28452 6.67892 6.16619 5.7265 5.34531 5.01167 4.71721 4.45541 4.22114
        4.01026
      zoom_speeds: 327.68 491.52 737.28 1064.96 1556.48 2293.76 3276.8 4587.52
      zoom_accel: 32768.0
    video:
      source: rtsp://admin@127.0.0.1:3/main
      points: /tmp/gym/basketball/points.csv
    court:
      sport: basketball
      length_m: 28.65
      width_m: 15.24
    control:
      delay_s: 0.152
    mount:
      x_m: 14.325
      y_m: -9.0
