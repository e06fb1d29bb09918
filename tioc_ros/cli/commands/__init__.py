"""One module per command, each with register(). Heavy imports wait until a command runs."""
