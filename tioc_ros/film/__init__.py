"""Making the film from the wide camera's frames: holding them back, and cutting the virtual camera's view."""
