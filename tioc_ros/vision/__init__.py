"""From pictures to players on the court, and back to a picture."""
