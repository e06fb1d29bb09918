"""Learn how a human films basketball, and pan a slower robotic camera the same way."""
