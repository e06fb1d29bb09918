"""Every setting, declared once. Flags, ROS parameters and the reference page follow from these."""
