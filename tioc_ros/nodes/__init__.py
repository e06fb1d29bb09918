"""ROS 2 nodes: each converts messages, makes one call and publishes."""
