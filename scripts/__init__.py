"""What maintainers run to remake the files that are checked in. It is not installed."""
