"""The tioc command."""
