"""What the command line and the nodes both call."""
